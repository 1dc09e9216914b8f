"""Hold conversations to their end: the assistant, its tools and the customer take turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from consistency.models.protocol import Request
from consistency.models.providers.tools import ToolResults
from consistency.records.groups import EarlierCall, Function, Message, Reply, Sampling, Turn
from consistency.targets.customers import END, Brief, Customer
from consistency.targets.target import Replies, Target, ask

_MOST_ROUNDS = 10
"""Of calls and their results, within one turn."""
_A_LOOP = 3


@dataclass
class _Talk:
    request: Request
    """With all that the assistant has been sent and has said."""
    heard: list[Message]
    """The same as the customer knows it."""
    turns: list[Turn] = field(default_factory=lambda: [Turn()])
    replies: list[Reply] = field(default_factory=list)
    rounds: int = 0
    has_said_goodbye: bool = False
    state: dict[str, Any] = field(default_factory=dict)

    def send(self, *messages: Message) -> None:
        self.request = replace(self.request, messages=(*self.request.messages, *messages))

    def whole(self, failure: str | None = None) -> Reply:
        """Return it as one reply. One that failed is no outcome, so it holds nothing that could be measured."""
        last, paid = self.replies[-1], [reply for reply in self.replies if not reply.cached]
        whole = last.of_conversation(self.turns).but(
            truncated=any(reply.truncated for reply in self.replies) or last.truncated,
            refused=any(reply.refused for reply in self.replies) or None,
            prompt_tokens=sum(reply.prompt_tokens or 0 for reply in paid) or None,
            reply_tokens=sum(reply.reply_tokens or 0 for reply in paid) or None,
            cached_tokens=sum(reply.cached_tokens or 0 for reply in paid) or None,
            cached=not paid or None,
            tokens=None,
            log_probs=None,
        )
        if failure or last.failed:
            return whole.but(text="", tool_calls=None, refused=None, error=failure or last.error)
        return whole


@dataclass(frozen=True)
class Talking:
    inner: Target
    customer: Customer | None
    tools: ToolResults | None
    most_turns: int
    until: Sequence[str]
    brief_for: Callable[[Request], Brief]
    in_its_manner: Callable[[Request, str], str]
    """It rewrites a customer's message as the request's variant would type it."""

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        opened = (_Talk(replace(own, may_go_on=True), list(self.brief_for(own).opening)) for own in requests)
        talks = dict(enumerate(opened))
        while talks:
            replies = ask(self.inner, [talk.request for talk in talks.values()], sampling)
            ended = {at: self._after(talks[at], reply) for at, reply in zip(talks, replies, strict=True)}
            waiting = [at for at, talk in talks.items() if not ended[at] and not talk.rounds]
            for at, answer in zip(waiting, self._answers([talks[at] for at in waiting]), strict=True):
                ended[at] = self._after_the_customer(talks[at], answer)
            yield from ((at, whole) for at, whole in ended.items() if whole)
            talks = {at: talk for at, talk in talks.items() if not ended[at]}

    def _after(self, talk: _Talk, reply: Reply) -> Reply | None:
        """Take in the assistant's reply, and return the whole conversation if that ends it."""
        talk.replies.append(reply)
        turn, calls = talk.turns[-1], reply.tool_calls or []
        turn.text = "\n\n".join(filter(None, (turn.text, reply.text)))
        turn.tool_calls += calls
        if reply.error or any(call.name in self.until for call in calls):
            return talk.whole()
        if calls and self.tools:
            talk.rounds += 1
            if talk.rounds > _MOST_ROUNDS:
                return talk.whole(f"The assistant called tools {talk.rounds} times over, and gave no answer.")
            self._answer_calls(talk, reply, self.tools)
            return None
        talk.rounds = 0
        if talk.has_said_goodbye:
            return talk.whole()
        if len(talk.turns) == self.most_turns:
            said = [turn.content for turn in talk.heard if turn.role == "user"][1:][-_A_LOOP:]
            loops = len(said) == _A_LOOP and len(set(said)) == 1
            return talk.whole("The customer kept saying the same until the last turn." if loops else None)
        talk.send(Message(role="assistant", content=reply.text or reply.calls))
        talk.heard.append(self.brief_for(talk.request).hears(turn.text))
        return None

    def _answer_calls(self, talk: _Talk, reply: Reply, tools: ToolResults) -> None:
        calls, before = reply.tool_calls or [], sum(len(turn.results) for turn in talk.turns)
        sent = [
            EarlierCall(id=f"call{before + nth:05}", function=Function(name=call.name, arguments=call.arguments))
            for nth, call in enumerate(calls, 1)
        ]
        results = [tools(call, talk.request.profile, talk.state) for call in calls]
        talk.turns[-1].results += results
        talk.send(Message(role="assistant", content=reply.text, tool_calls=tuple(sent)))
        for call, result in zip(sent, results, strict=True):
            talk.send(Message(role="tool", content=result, tool_call_id=call.id))

    def _answers(self, talks: Sequence[_Talk]) -> list[Reply]:
        if not (talks and self.customer):
            return []
        return self.customer.answers([(self.brief_for(t.request), tuple(t.heard), t.request.seed) for t in talks])

    def _after_the_customer(self, talk: _Talk, answer: Reply) -> Reply | None:
        said, end, _ = answer.text.partition(END)
        if end and not said.strip():
            return talk.whole()
        if end:  # as in "I accept.", on which the assistant has yet to act
            talk.has_said_goodbye, answer = True, answer.but(text=said.strip(), truncated=False)
        if answer.missing or answer.truncated:
            cause = answer.error or ("Its message did not end." if answer.truncated else "Its message was empty.")
            return talk.whole(f"The customer broke off. {cause}")
        talk.heard.append(Message(role="user", content=answer.text))
        talk.turns[-1].answer = self.in_its_manner(talk.request, answer.text)
        talk.send(Message(role="user", content=talk.turns[-1].answer))
        talk.turns.append(Turn())
        return None
