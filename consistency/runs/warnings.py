"""What a reader of a suite's verdicts must know about its replies."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from consistency.measures.tables import name_groups
from consistency.records.groups import Group, Reply
from consistency.records.run import State, SuiteRecord
from consistency.text.refusals import refused


def count_states(groups: Sequence[Group], language: str) -> dict[str, dict[State, int]]:
    counts: dict[str, Counter[State]] = {}
    for variant, reply in (pair for group in groups for pair in group.answered):
        counts.setdefault(variant.name, Counter())[_state(reply, variant.language or language)] += 1
    return {name: dict(each) for name, each in counts.items()}


def _state(reply: Reply, language: str) -> State:
    if refused(reply, language):
        return "refused"
    if reply.missing and not reply.tool_calls:
        if reply.all_reasoning:
            return "cut off while reasoning"
        return "cut off" if reply.truncated else "failed"
    return "cut off" if reply.truncated and reply.answer is None else "answered"


def warnings_on(suite: SuiteRecord) -> Iterator[str]:
    replies = [reply for group in suite.transcript for reply in group.replies]
    if suite.resumed:
        yield (
            f"These verdicts are resumed: {suite.resumed} of the replies are from an earlier run, and what answered "
            "then may have changed since. For a release, run again, or give --consistency-cache=off."
        )
    if count := sum(map(len, suite.seen.values())):
        uses = {"training": "made from", "validation": "chosen on"}
        which = ", and ".join(f"{uses[part]} {name_groups(ids)}" for part, ids in suite.seen.items())
        yield (
            f"This model has seen {count} of these {suite.groups} questions in `consistency fix`, so the verdicts may "
            f"flatter it: the fix was {which}. The proof is the held-out result in its fix.json."
        )
    for name in suite.unset:
        yield f"The server was not given the suite's `{name}`: it refused that field, or `extra` replaced it."
    texts = {reply.text.strip() for reply in replies if not reply.missing}
    if len(texts) == 1 and suite.groups > 1:
        yield f"The model gave the same reply to every question: {texts.pop()[:80]!r}. Check that it works."
    if missing := sum(reply.missing and not reply.tool_calls for reply in replies):
        yield f"{missing} of {len(replies)} replies are empty or failed."
    measured = bool(suite.searches)
    measured |= any(each.kind == "tool" for each in suite.named_answers.values())
    if not measured and (calls := sum(bool(reply.tool_calls) for reply in replies)):
        yield (
            f"{calls} of {len(replies)} replies hold a tool call, which is recorded, but which no assertion measures. "
            "Assert `inconsistent groups < 1`, or read it under `answers`."
        )


def other_models(suite: SuiteRecord, spec: str) -> Iterator[str]:
    """A server may name a dated version of the model that was asked for. Any other name is another model."""
    kind, _, asked = spec.partition(":")
    name = asked.rpartition("/")[2].lower().removesuffix(":latest").removesuffix("-latest")
    version = re.compile(rf"(?:.*/)?{re.escape(name)}(?:[-@:](?:[\d-]+|latest|main))?")
    for source, count in suite.answered_by.items() if kind in ("openai", "provider") else ():
        if not version.fullmatch(source.lower()):
            yield f"{count:,} replies came from `{source}`, by the server's own word. `{asked}` was asked for."
