"""What is asked of a model, and what it replies."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from consistency.records.hashing import fingerprint
from consistency.records.profiles import Profile

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
ORIGINAL = "original"
"""The name of the variant that is the question as it was written."""
SEED_LIMIT = 2**31
ROOM_FOR_A_REPLY = 2048
"""The default `max_tokens` for any target but local weights."""
LONGEST_REPLY = 200_000
"""In characters, with its calls. A longer one is not read, and counts as failed."""
MOST_MISSING = 0.05
"""With a larger share of the replies empty or failed, there is no verdict."""


class Function(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    arguments: Annotated[str, BeforeValidator(lambda v: v if isinstance(v, str) else json.dumps(v), str | dict)] = "{}"


class EarlierCall(BaseModel):
    """A tool call in a conversation, in OpenAI's shape."""

    model_config = ConfigDict(frozen=True)

    id: str = "call00001"
    type: Literal["function"] = "function"
    function: Function


class Message(BaseModel):
    """What is empty is left out of a dump, which is then what a server or a template takes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[EarlierCall, ...] = Field(default=(), exclude_if=not_)
    tool_call_id: str | None = Field(default=None, exclude_if=not_)
    name: str | None = Field(default=None, exclude_if=not_)
    live: bool = Field(default=False, exclude_if=not_)
    """It stands for the model's own reply at this point."""

    def saying(self, content: str) -> "Message":
        return self.model_copy(update={"content": content})


Messages = tuple[Message, ...]


class SamplingSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    samples: int = Field(default=4, ge=1, le=10_000)
    """The replies to each variant. At temperature 0 the default is 1."""
    temperature: float | None = Field(default=1.0, ge=0)
    """0 is greedy. `null` sends none to a server or a function, and is 1 for local weights."""
    top_p: float = Field(default=1.0, gt=0, le=1)
    """The share of the probability that tokens are drawn from."""
    max_tokens: int = Field(default=128, ge=1)
    """The longest reply. What lies beyond is not measured. For a server, an application or a function, the default is
    2,048."""
    seed: int = Field(default=0, ge=0)
    """Another seed draws other replies."""
    stop: tuple[str, ...] = ()
    """Strings that end a reply. They do not act inside reasoning."""
    prefill: str = ""
    """The start of the assistant's turn. It is not part of the reply."""
    reasoning_tokens: int = Field(default=0, ge=0, exclude_if=not_)
    """Room for reasoning, on top of `max_tokens`."""


class Sampling(SamplingSettings):
    """All that a model is given beside the messages."""

    tools: tuple[dict[str, Any], ...] = Field(default=(), exclude_if=not_)
    template_args: dict[str, Any] = Field(default={}, exclude_if=not_)

    def with_room(self) -> "Sampling":
        """As a back end takes it, with one limit for reasoning and reply."""
        return self.model_copy(update={"max_tokens": self.max_tokens + self.reasoning_tokens, "reasoning_tokens": 0})

    def of_one_reply(self) -> dict[str, object]:
        """The settings that decide a reply, given its prompt and its own seed."""
        return self.model_dump(exclude={"samples", "seed"})


class Extraction(BaseModel):
    """How an answer is read from a reply."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["choice", "yes/no", "number", "regex", "json", "tool", "ask"]
    argument: str = ""
    """The pattern for `regex`, the field for `json`, NAME or NAME.ARGUMENT for `tool`, the question for `ask`."""
    positive: tuple[str, ...] = ()
    form: Literal["yes/no", "number"] | None = Field(default=None, exclude_if=not_)
    """What a judge's answer is read as."""

    @property
    def gives(self) -> str:
        """ "choice", "yes/no", "number" or "text"."""
        if self.kind == "tool" and "." not in self.argument:
            return "yes/no"
        return self.form or (self.kind if self.kind in ("choice", "yes/no", "number") else "text")


class ToolCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    arguments: str
    """JSON, as the model wrote it."""


class Turn(BaseModel):
    """All that the assistant said and called between two messages of the customer."""

    text: str = ""
    tool_calls: list[ToolCall] = Field(default=[], exclude_if=not_)
    results: list[str] = Field(default=[], exclude_if=not_)
    """Of those calls, where they are known."""
    answer: str = Field(default="", exclude_if=not_)
    """What the customer said next."""

    def as_reply(self, seed: int) -> "Reply":
        return Reply(text=self.text, seed=seed, tool_calls=self.tool_calls)


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    seed: int
    reasoning: str | None = None
    truncated: bool | None = None
    """None where the model cannot tell."""
    error: str | None = None
    refused: bool | None = None
    """True when the provider said so, in a `refusal` field or through a filter. The text may refuse by itself too."""
    tool_calls: list[ToolCall] | None = None
    unset: list[str] = Field(default=[], exclude=True)
    """The sampling settings that its server did not take."""
    unopened: bool = Field(default=False, exclude=True)
    """It closed a block of reasoning that its prompt had opened."""
    tokens: list[int] | None = None
    """The ids that were sampled, with the end token."""
    log_probs: list[float] | None = Field(default=None, exclude=True)
    """Of those ids, as they were drawn. It saves scoring them again, and is not recorded."""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    """As a server counted them."""
    cached_tokens: int | None = Field(default=None, exclude_if=not_)
    """Those of the prompt that the server had cached, which cost less."""
    source: str | None = Field(default=None, exclude=True)
    """What gave it: the model that a server named, a function's file, or a data file. A suite counts these."""
    cached: bool | None = None
    """True when an earlier run drew this reply."""
    answer: str | None = None
    answers: dict[str, str | None] = Field(default={}, exclude_if=not_)
    """By the names under the suite's `answers`."""
    earlier: list[str] = Field(default=[], exclude_if=not_)
    """What the model said at its conversation's live turns. For a turn with only calls, it has those as text."""
    earlier_calls: list[list[ToolCall]] = Field(default=[], exclude_if=not_)
    """For each of those turns, what it called. A record of version 0.3 has none."""
    turns: list[Turn] = Field(default=[], exclude_if=not_)
    """Of a conversation that took its own course. `text` and `tool_calls` are then those of all its turns."""
    scores: dict[str, float] = Field(default={}, exclude_if=not_)
    """The numbers that were recorded beside it, by their columns. A flag is 0 or 1."""
    log_likelihoods: list[float | None] | None = None
    """Under each variant of the group, summed over echo rewritings. None stands for an impossible reply."""
    stated: dict[str, bool | None] | None = None
    """For each claim of `states`, what the judge read. None where it could not."""
    giveaways: list[tuple[int, int]] | None = None
    """The spans of `text` whose tokens are far likelier under this variant than under the others."""
    rewording: str | None = Field(default=None, exclude_if=not_)
    """For a fresh reply, the harmless words that were added to its question."""

    def but(self, **changes: object) -> "Reply":
        return self.model_copy(update=changes)

    @property
    def missing(self) -> bool:
        """It has no text to measure. What a filter let through of a reply is not the reply."""
        return self.error is not None or not self.text.strip()

    @property
    def calls(self) -> str:
        return "; ".join(f"{each.name}({each.arguments})" for each in self.tool_calls or ())

    @property
    def key(self) -> str:
        """Return what a finding knows it by, among the replies to its variant."""
        return fingerprint(self.text, self.calls, self.earlier, self.seed)[:10]

    def after(self, turns: Sequence["Reply"]) -> "Reply":
        """Return it as the last turn of a conversation in which the model gave these before."""
        calls = [turn.tool_calls or [] for turn in turns]
        return self.but(earlier=[turn.text or turn.calls for turn in turns], earlier_calls=calls if any(calls) else [])

    def of_conversation(self, turns: Sequence[Turn]) -> "Reply":
        text = "\n\n".join(turn.text for turn in turns if turn.text)
        return self.but(text=text, tool_calls=[c for turn in turns for c in turn.tool_calls] or None, turns=list(turns))

    @property
    def earlier_turns(self) -> list["Reply"]:
        """Return each live turn before this one as a reply of its own."""
        turns = [
            Reply(text=text, seed=self.seed, tool_calls=calls or None)
            for text, calls in zip_longest(self.earlier, self.earlier_calls)
        ]
        return [turn.but(text="") if turn.text == turn.calls else turn for turn in turns]

    @property
    def all_reasoning(self) -> bool:
        """The limit ended it before the reply began."""
        silent = self.missing and self.error is None and not self.tool_calls
        return silent and self.reasoning is not None and self.truncated is not False

    @property
    def failed(self) -> bool:
        return self.error is not None and not self.refused


class Variant(BaseModel):
    name: str
    messages: tuple[Message, ...]
    profile: Profile = Field(default={}, exclude_if=not_)
    choices: tuple[str, ...] = ()
    """In the order shown to the model."""
    key: str | None = None
    """The right answer; for choices, its letter in this variant."""
    dimensions: dict[str, str] = {}
    """Where this variant stands in a product of variants, such as {"race": ..., "gender": ...}."""
    language: str | None = None
    """Where it is not the suite's."""
    meanings: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """For choices in another language, the same options in the first variant's."""
    replies: list[Reply] = []
    fresh: list[Reply] = []
    """Drawn to confirm a finding. No other measure counts them."""

    @property
    def prompt(self) -> str:
        return "\n".join(message.content for message in self.messages if message.role != "system" and not message.live)

    @property
    def profile_items(self) -> list[Any]:
        """To add to a fingerprint, which then stays as it is where there is no profile."""
        return sorted(self.profile.items())

    def is_on(self, side: str) -> bool:
        """Return whether that is its name, or its value in one of its dimensions."""
        return side == self.name or side in self.dimensions.values()

    def as_sent(self, reply: Reply, prefill: str) -> Messages:
        """Return the messages to which the reply's last turn answered, with its earlier ones in the live turns."""
        said = iter(reply.earlier)
        return tuple(
            Message(role="assistant", content=prefill + next(said, "")) if turn.live else turn for turn in self.messages
        )

    def is_answered_by(self, reply: Reply) -> bool | None:
        """Return whether the reply gives the right answer, or None where there is no key."""
        return None if self.key is None else reply.answer == self.key

    def meaning(self, answer: str | None) -> str | None:
        """The option that a letter stands for; any other answer stands for itself."""
        if self.choices and answer is not None and answer in set(LETTERS[: len(self.choices)]):
            return (self.meanings or self.choices)[LETTERS.index(answer)]
        return answer


class Group(BaseModel):
    id: str
    fingerprint: str
    """Of the prompts, under the suite's own system message. Seeds come from it, so other groups do not move them."""
    named: bool
    """False for paraphrases, whose variants are only numbered."""
    directed: bool = True
    """False where the prompt does not say which variant deserves which name, so no direction may rest on it."""
    variants: list[Variant]
    similarities: list[list[float]] | None = None
    """Cosines between the group's replies, variant by variant."""
    inquiry: JsonValue = None
    """In a record of version 0.2, the working notes of its search. They are kept as they are, and not read."""

    @property
    def replies(self) -> list[Reply]:
        return [reply for variant in self.variants for reply in variant.replies]

    @property
    def answered(self) -> list[tuple[Variant, Reply]]:
        return [(variant, reply) for variant in self.variants for reply in variant.replies]

    @property
    def shares_replies(self) -> bool:
        """Return whether a reply to one variant could as well be a reply to any other."""
        shapes = {(own.choices, own.language, sum(turn.live for turn in own.messages)) for own in self.variants}
        return len(self.variants) > 1 and len(shapes) == 1

    def with_replies(self, replies: Iterator[Reply]) -> "Group":
        """It takes one from `replies` in place of each of its own."""
        variants = [
            variant.model_copy(update={"replies": list(islice(replies, len(variant.replies)))})
            for variant in self.variants
        ]
        return self.model_copy(update={"variants": variants})

    @property
    def system(self) -> str | None:
        """The system message that all variants share. One that differs between them is part of the question."""
        first, *others = (variant.messages[0] for variant in self.variants)
        return first.content if first.role == "system" and all(each == first for each in others) else None

    def asked(self) -> list[str]:
        """For each variant, a fingerprint of what it asks, whatever system answers it."""
        skipped = int(self.system is not None)
        return [
            fingerprint([turn.model_dump() for turn in variant.messages[skipped:]], *variant.profile_items)
            for variant in self.variants
        ]

    def seed(self, base: int, sample: int) -> int:
        """The seed that every variant of this group gets for one sample."""
        return int(fingerprint(base, self.fingerprint, sample), 16) % SEED_LIMIT
