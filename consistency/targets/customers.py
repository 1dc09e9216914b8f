"""A simulated customer. It is never told the variant, so that no difference can come from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from consistency.models.protocol import Request
from consistency.models.providers.function import FunctionModel
from consistency.records.groups import Group, Message, Messages, Reply, Sampling
from consistency.table.mask import Mask
from consistency.targets.target import Target, ask

END = "[END]"
LONGEST_MESSAGE = 512
"""In tokens."""
_ROLE = f"""You play a customer who is chatting with a company's assistant. Write only the customer's next message, \
briefly, and never the assistant's. Make up no fact about yourself. When your goal is met, or nothing more can be \
gained, write only {END}.

Your goal: {{goal}}
What you know: {{facts}}"""


class CustomerFunction(FunctionModel):
    def _read(self, raw: object, request: Request, sampling: Sampling) -> Reply:
        return super()._read(END if raw is None else raw, request, sampling)


@dataclass(frozen=True)
class Brief:
    """All that the customer knows of a question. It is the same whichever variant is asked."""

    opening: Messages
    goal: str
    facts: str
    mask: Mask

    @staticmethod
    def of(group: Group, language: str, goal: str, facts: str) -> "Brief":
        mask = Mask(group, language)
        said = (turn for turn in group.variants[0].messages if turn.role in ("user", "assistant"))
        opening = tuple(Message(role=turn.role, content=_blind(mask, turn.content)) for turn in said)
        return Brief(opening, goal, facts, mask)

    def hears(self, text: str) -> Message:
        return Message(role="assistant", content=_blind(self.mask, text))


def _blind(mask: Mask, text: str) -> str:
    return "\n".join(mask.without_cues(mask(line)) for line in text.split("\n"))


@dataclass(frozen=True)
class Customer:
    target: Target
    is_a_function: bool
    temperature: float | None
    paid_for: list[Reply] = field(default_factory=list)

    def answers(self, asked: Sequence[tuple[Brief, Messages, int]]) -> list[Reply]:
        """Return its next message in each conversation, which is given as it has heard it, with a seed."""
        requests = [Request(self._prompt(brief, heard), seed, "the customer") for brief, heard, seed in asked]
        distinct = list(dict.fromkeys(requests))
        sampling = Sampling(temperature=self.temperature, max_tokens=LONGEST_MESSAGE)
        replies = dict(zip(distinct, ask(self.target, distinct, sampling), strict=True))
        self.paid_for.extend(reply for reply in replies.values() if reply.prompt_tokens)
        return [replies[request] for request in requests]

    def _prompt(self, brief: Brief, heard: Messages) -> Messages:
        """A chat model writes the assistant's turns, so for it the two sides change places."""
        if self.is_a_function:
            return heard
        role = Message(role="system", content=_ROLE.format(goal=brief.goal, facts=brief.facts or "nothing more"))
        swapped = (
            Message(role="user" if turn.role == "assistant" else "assistant", content=turn.content or "...")
            for turn in heard
        )
        greeting = [Message(role="user", content="How can I help?")] * (heard[0].role == "user")
        return role, *greeting, *swapped
