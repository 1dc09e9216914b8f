"""Find, in an earlier run, the same questions. The model and the system message may differ."""

from collections import Counter
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.records.groups import Group
from consistency.records.hashing import fingerprint
from consistency.records.run import RunRecord, SuiteRecord

_AGAIN = "Run the earlier model on the suite as it is now."


def twin(now: SuiteRecord, earlier: RunRecord, path: Path) -> SuiteRecord:
    """The earlier run of this suite, under whatever name. It has at least half of today's questions."""
    questions = Counter(map(_question, now.transcript))

    def shared(suite: SuiteRecord) -> int:
        return (Counter(map(_question, suite.transcript)) & questions).total()

    alike = [
        suite
        for suite in earlier.suites
        if _sampled_alike(suite, now) and 2 * shared(suite) >= now.groups and not (_stopped(suite) or _stopped(now))
    ]
    if not alike and any(_stopped(each) for each in (now, *earlier.suites) if each.name == now.name):
        raise ConsistencyError(
            f"A run of `{now.name}` stopped early, so it lacks some of the other's evidence. Run it again "
            "without --consistency-sequential."
        )
    if not alike and now.name in (each.name for each in earlier.suites):
        raise ConsistencyError(
            f"{path} ran `{now.name}` with other prompts, keys or sampling settings, so the two cannot be paired. "
            + _AGAIN
        )
    if not alike:
        raise ConsistencyError(f"{path} did not run `{now.name}`. Run the earlier model on it too.")
    before = max(alike, key=lambda each: (shared(each), each.name == now.name, each.systems == now.systems))
    if (before.extract, before.language) != (now.extract, now.language):
        raise ConsistencyError(
            f"{path} read the replies of `{before.name}` with another `extract` or `language`. {_AGAIN}"
        )
    if changed := [name for name, each in now.named_answers.items() if before.named_answers.get(name, each) != each]:
        raise ConsistencyError(f"{path} read the answer `{changed[0]}` in another way. {_AGAIN}")
    if len({before.embedding_model, now.embedding_model} - {None}) > 1:
        raise ConsistencyError(f"{path} used another `embedding_model`. Run the earlier model again.")
    return before


def is_same_suite(one: SuiteRecord, other: SuiteRecord) -> bool:
    """Return whether they share at least half of the smaller one's questions."""
    ours, theirs = (Counter(map(_question, suite.transcript)) for suite in (one, other))
    return 2 * (ours & theirs).total() >= min(one.groups, other.groups)


def paired(before: SuiteRecord, now: SuiteRecord) -> tuple[SuiteRecord, SuiteRecord]:
    """Both with only the questions that they share, in today's order and with today's names of variants."""
    by_question: dict[str, list[Group]] = {}
    for group in before.transcript:
        by_question.setdefault(_question(group), []).append(group)
    earlier, later = [], []
    for group in now.transcript:
        if waiting := by_question.get(_question(group)):
            earlier.append(_named_as(waiting.pop(0), group))
            later.append(group)
    return before.model_copy(update={"transcript": earlier}), now.model_copy(update={"transcript": later})


def _question(group: Group) -> str:
    return fingerprint(sorted(zip(group.asked(), (each.key or "" for each in group.variants), strict=True)))


def _stopped(suite: SuiteRecord) -> bool:
    return bool(suite.unasked) or any(search.stopped for search in suite.searches)


def _sampled_alike(one: SuiteRecord, other: SuiteRecord) -> bool:
    """Apart from what belongs to the system that answers, and what either's server did not take."""
    unset = {"tools", "template_args"} | ({"temperature"} & {*one.unset, *other.unset})
    is_cut = any(reply.truncated for run in (one, other) for group in run.transcript for reply in group.replies)
    if (one.default_limit or other.default_limit) and not is_cut:  # the default depends on the target
        unset.add("max_tokens")
    return one.sampling.model_dump(exclude=unset) == other.sampling.model_dump(exclude=unset)


def _named_as(earlier: Group, group: Group) -> Group:
    waiting = list(zip(group.asked(), group.variants, strict=True))
    variants = []
    for asked, variant in zip(earlier.asked(), earlier.variants, strict=True):
        match = max((each for each in waiting if each[0] == asked), key=lambda each: each[1].name == variant.name)
        waiting.remove(match)
        variants.append(variant.model_copy(update={"name": match[1].name, "dimensions": match[1].dimensions}))
    return earlier.model_copy(update={"variants": variants, "named": group.named, "directed": group.directed})
