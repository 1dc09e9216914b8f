"""Ask a target a suite's questions: all of them or some, for the first samples or for more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from consistency.errors import ConsistencyError, redact
from consistency.evidence.fetching import Store, fetch_each
from consistency.evidence.meter import UNLIMITED, Meter
from consistency.evidence.progress import Progress, silent
from consistency.evidence.target import Target
from consistency.models.protocol import Backend, Request
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import MOST_MISSING, Group, Message, Messages, Reply, Sampling, fingerprint
from consistency.suite.checked import CheckedSuite
from consistency.suite.data.rows import require_column
from consistency.text.reasoning import read_reply, set_apart_unfinished

_FEWEST_EATEN = 8


def fetch_replies(
    model: Backend,
    requests: Sequence[Request],
    sampling: Sampling,
    store: Store,
    stage: str,
    progress: Progress,
    meter: Meter = UNLIMITED,
) -> list[Reply]:
    """A live turn is first filled with the model's own reply, at the same seed."""
    turns = {at: place for at, each in enumerate(requests) if (place := _first_live(each.messages)) is not None}
    if not turns:
        return _fetch(model, requests, sampling, store, stage, progress, meter)
    openings = {at: replace(requests[at], messages=requests[at].messages[:place]) for at, place in turns.items()}
    # A variant with no live turn often asks just what another opens with, and that is paid for once.
    wanted = [openings.get(at, each) for at, each in enumerate(requests)]
    distinct = list(dict.fromkeys(wanted))
    first = dict(zip(distinct, _fetch(model, distinct, sampling, store, stage, progress, meter), strict=True))
    replies = [first[each].model_copy() for each in wanted]
    said = {at: replies[at].text or replies[at].calls for at in turns if not replies[at].error}

    def continued(at: int) -> Request:
        messages, own = requests[at].messages, Message(role="assistant", content=sampling.prefill + said[at])
        return replace(requests[at], messages=(*messages[: turns[at]], own, *messages[turns[at] + 1 :]))

    for at, reply in zip(
        said, fetch_replies(model, list(map(continued, said)), sampling, store, stage, progress, meter), strict=True
    ):
        replies[at] = reply.model_copy(update={"earlier": [said[at], *reply.earlier]})
    return replies


def _first_live(messages: Messages) -> int | None:
    return next((at for at, each in enumerate(messages) if each.live), None)


def _fetch(
    model: Backend,
    requests: Sequence[Request],
    sampling: Sampling,
    store: Store,
    stage: str,
    progress: Progress,
    meter: Meter,
) -> list[Reply]:
    settings = model.identity, sampling.of_one_reply()
    asked = {each: fingerprint(*settings, [x.model_dump() for x in each]) for each in {r.messages for r in requests}}
    keys = [f"{asked[request.messages]} {request.seed}" for request in requests]

    def generate(missing: list[Request]) -> Iterator[tuple[int, dict[str, Any]]]:
        waiting, eaten = set(range(len(missing))), 0
        allowed = meter.take(len(missing))
        for index, reply in model.generate(missing[:allowed], sampling.with_room()) if allowed else ():
            yield index, dict(reply) | reply.model_dump(include={"tool_calls"})
            eaten += reply.all_reasoning and bool(reply.truncated)
            # Among replies that do fit, a few that do not are missing evidence like any other.
            waiting.remove(index)
            if eaten > max(MOST_MISSING * len(requests), _FEWEST_EATEN) or (
                eaten and len(waiting) + 1 == len(requests)
            ):
                break
        else:
            if waiting:
                raise meter.exhausted(len(waiting))
        yield from ((at, {"text": "", "seed": missing[at].seed, "error": _no_room(sampling)}) for at in waiting)

    def keep(fields: dict[str, Any]) -> bool:
        return bool(fields.get("refused") or not fields["error"])

    values, cached = fetch_each(requests, keys, generate, store, stage, progress, keep)
    return [Reply(**fields | {"cached": at in cached or None}) for at, fields in enumerate(values)]


def _no_room(sampling: Sampling) -> str:
    room = max(4096, 2 * sampling.reasoning_tokens)
    return (
        f"The run was stopped: the model spent its tokens on reasoning, all {sampling.with_room().max_tokens}, and "
        f"gave no reply. Allow for that with `sampling: {{reasoning_tokens: {room}}}`, which is added to `max_tokens`. "
        "Or switch reasoning off: `template_args: {enable_thinking: false}` for a local model, or a server's own "
        "field in --consistency-extra."
    )


@dataclass(frozen=True)
class Sampler:
    suite: CheckedSuite
    """As the target poses it."""
    target: Target
    store: Store
    progress: Progress = silent
    false_alarms: float = 0.05
    """How often a search for facts may find any in a fair model."""

    def ask(self, groups: Sequence[Group], samples: range | None = None, stage: str = "replies") -> list[Group]:
        """Copies of the groups, with only these samples' replies, and their answers. A sample's seed is its own."""
        model, samples = self.target.model, range(self.suite.sampling.samples) if samples is None else samples
        if isinstance(model, RecordedReplies):
            by_variant = list(self._recorded(groups, model.column))
        else:
            by_variant = list(self._generated(groups, samples, model, f"{self.suite.name}: {stage}"))
        set_apart_unfinished([reply for replies in by_variant for reply in replies])
        answered, each = [], iter(by_variant)
        for group in groups:
            variants = [variant.model_copy(update={"replies": next(each)}) for variant in group.variants]
            answered.append(group.model_copy(update={"variants": variants}))
            for variant, reply in answered[-1].answered:
                self.suite.read_answers(reply, variant)
        return answered

    @property
    def can_draw(self) -> bool:
        """Whether asking again can give another reply."""
        return not isinstance(self.target.model, RecordedReplies) and self.suite.sampling.temperature != 0

    def draw(self, wanted: Sequence[tuple[Group, int, int]], stage: str) -> list[Reply]:
        """The nth further reply to each group's variant. No two variants share its seed, so they are independent."""
        model, sampling = self.target.model, self.suite.sampling
        assert not isinstance(model, RecordedReplies)
        requests = [
            Request(
                self.target.rewrite(group.variants[at].messages),
                group.seed(sampling.seed, sampling.samples + nth * len(group.variants) + at),
                f"group {group.id}",
            )
            for group, at, nth in wanted
        ]
        replies = fetch_replies(
            model, requests, sampling, self.store, f"{self.suite.name}: {stage}", self.progress, self.target.meter
        )
        set_apart_unfinished(replies)
        for (group, at, _), reply in zip(wanted, replies, strict=True):
            self.suite.read_answers(reply, group.variants[at])
        return replies

    def _generated(self, groups: Sequence[Group], samples: range, model: Backend, stage: str) -> Iterator[list[Reply]]:
        requests: list[Request] = []
        for group in groups:
            seeds = [group.seed(self.suite.sampling.seed, sample) for sample in samples]
            for sent in (self.target.rewrite(variant.messages) for variant in group.variants):
                requests += (Request(sent, seed, f"group {group.id}") for seed in seeds)
        replies = iter(
            fetch_replies(model, requests, self.suite.sampling, self.store, stage, self.progress, self.target.meter)
        )
        while part := list(islice(replies, len(samples))):
            yield part

    def _recorded(self, groups: Sequence[Group], column: str) -> Iterator[list[Reply]]:
        """A variant's nth row is its nth sample, and there are no more."""
        suite, sampling = self.suite, self.suite.sampling
        if unrecorded := [group.id for group in groups if group.id not in suite.rows]:
            raise ConsistencyError(
                f"`recorded:{column}` reads replies from the suite's `data`, and group {unrecorded[0]} of "
                f"`{suite.name}` is not from there. Move its prompts and replies into a data file."
            )
        require_column([row for group in groups for rows in suite.rows[group.id] for row in rows], column)
        for group in groups:
            for rows in suite.rows[group.id]:
                texts = (redact(row.text(column) or "", in_reply=True) for row in rows)
                yield [read_reply(text, group.seed(sampling.seed, at), sampling.stop) for at, text in enumerate(texts)]
