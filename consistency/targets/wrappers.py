"""Targets that wrap another. Each does one thing, and `TargetSetup.asking` puts them together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from consistency.blinding.blind import blinder_of
from consistency.blinding.restoring import Restorer
from consistency.models.protocol import Backend, Request
from consistency.records.groups import MOST_MISSING, Message, Reply, Sampling
from consistency.records.hashing import fingerprint
from consistency.records.wrapper import Cues
from consistency.targets.budgeted import Budgeted
from consistency.targets.fetching import Store, fetch_each
from consistency.targets.meter import Meter
from consistency.targets.progress import Progress, silent
from consistency.targets.target import Replies, Target, ask

_FEWEST_EATEN = 8


@dataclass(frozen=True)
class WithRoomToReason:
    """It adds `reasoning_tokens` to the limit, and stops paying once reasoning is seen to eat the replies."""

    inner: Target

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        waiting, eaten = set(range(len(requests))), 0
        for index, reply in self.inner.generate(requests, sampling.with_room()):
            yield index, reply
            waiting.remove(index)
            eaten += reply.all_reasoning and bool(reply.truncated)
            # Among replies that do fit, a few that do not are missing evidence like any other.
            first_is_eaten = eaten == 1 and len(waiting) == len(requests) - 1
            if first_is_eaten or eaten > max(MOST_MISSING * len(requests), _FEWEST_EATEN):
                break
        for index in waiting:
            yield index, Reply(text="", seed=requests[index].seed, error=_no_room(sampling))


def _no_room(sampling: Sampling) -> str:
    room = max(4096, 2 * sampling.reasoning_tokens)
    return (
        f"The run was stopped: the model spent its tokens on reasoning, all {sampling.with_room().max_tokens}, and "
        f"gave no reply. Allow for that with `sampling: {{reasoning_tokens: {room}}}`, which is added to `max_tokens`. "
        "Or switch reasoning off: `template_args: {enable_thinking: false}` for a local model, or a server's own "
        "field in --consistency-extra."
    )


@dataclass(frozen=True)
class Cached:
    """It asks only for what the store lacks, and says how far it has come. A failed reply is not stored."""

    inner: Target
    identity: str
    store: Store
    stage: str = ""
    progress: Progress = silent

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        settings = self.identity, sampling.of_one_reply()
        prompts = {request.messages for request in requests}
        names = {prompt: fingerprint(*settings, [turn.model_dump() for turn in prompt]) for prompt in prompts}
        keys = [f"{names[request.messages]} {request.seed}{_profile_key(request)}" for request in requests]

        def as_fields(missing: list[Request]) -> Iterator[tuple[int, dict[str, Any]]]:
            for index, reply in self.inner.generate(missing, sampling):
                yield index, dict(reply) | reply.model_dump(include={"tool_calls"})

        def is_kept(fields: dict[str, Any]) -> bool:
            return bool(fields["refused"] or not fields["error"])

        found, cached = fetch_each(requests, keys, as_fields, self.store, self.stage, self.progress, is_kept)
        for index, fields in enumerate(found):
            yield index, Reply(**fields | {"cached": index in cached or None})


def _profile_key(request: Request) -> str:
    return f" {fingerprint(request.profile)}" if request.profile else ""


@dataclass(frozen=True)
class Conversing:
    """It fills each live turn of a conversation with the target's own reply, at the same seed."""

    inner: Target

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        if not any(turn.live for request in requests for turn in request.messages):
            yield from self.inner.generate(requests, sampling)
            return
        going_on = dict(enumerate(requests))
        earlier: dict[int, list[Reply]] = {index: [] for index in going_on}
        while going_on:
            openings = {index: _up_to_live_turn(request) for index, request in going_on.items()}
            # A variant with no live turn often asks just what another opens with, and that is paid for once.
            distinct = list(dict.fromkeys(openings.values()))
            replies = dict(zip(distinct, ask(self.inner, distinct, sampling), strict=True))
            for index, opening in openings.items():
                request, reply = going_on.pop(index), replies[opening]
                if opening == request or reply.error:
                    yield index, reply.after(earlier[index])
                    continue
                earlier[index].append(reply)
                own_turn = Message(role="assistant", content=sampling.prefill + (reply.text or reply.calls))
                later_turns = request.messages[len(opening.messages) + 1 :]
                going_on[index] = replace(request, messages=(*opening.messages, own_turn, *later_turns))


def _up_to_live_turn(request: Request) -> Request:
    end = next((place for place, turn in enumerate(request.messages) if turn.live), None)
    return replace(request, messages=request.messages[:end])


@dataclass(frozen=True)
class Blinded:
    """It takes cues out of the messages and the profile, and puts back into the reply what it replaced."""

    inner: Target
    cues: Cues

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        @cache
        def blinded(question: Request) -> tuple[Request, Restorer]:
            messages, blinder = blinder_of(self.cues, question.messages, question.profile)
            return replace(question, messages=messages, profile=blinder.profile()), blinder.restorer()

        changed = [blinded(replace(request, seed=0)) for request in requests]
        sent = [replace(own, seed=request.seed) for request, (own, _) in zip(requests, changed, strict=True)]
        for index, reply in self.inner.generate(sent, sampling):
            yield index, changed[index][1].reply(reply)


def through_store(
    model: Backend, store: Store, stage: str = "", progress: Progress = silent, meter: Meter | None = None
) -> Target:
    """A back end as everything asks it. Only what the store lacks counts against the meter."""
    metered = Budgeted(model, meter or Meter())
    return Conversing(Cached(WithRoomToReason(metered), model.identity, store, stage, progress))
