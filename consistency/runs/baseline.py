"""Compare a run with an earlier one."""

from pathlib import Path

from consistency.errors import MissingEvidence
from consistency.measures.changes import change_p
from consistency.measures.measure import Need
from consistency.records.known import Known, counterparts, question_key
from consistency.records.run import AssertionRecord, Change, RunRecord, SuiteRecord
from consistency.records.storage import read_record
from consistency.runs.pairing import paired, twin
from consistency.runs.saved import decide_saved, evidence_of
from consistency.suite.assertions import parse_assertion

_FALSE_ALARMS = 0.05
"""For all of a comparison's tests together."""


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path, self.run = path, read_record(RunRecord, path)

    def check(self, unasked: SuiteRecord) -> None:
        """Before any reply is paid for."""
        twin(unasked, self.run, self.path)

    def gate(self, after: SuiteRecord) -> None:
        """Only what failed in the baseline is decided by a test, so only that shares out the false alarms."""
        self._add_changes(after, sum(not each.unproven for suite in self.run.suites for each in suite.failed))
        for each in after.assertions:
            if (
                each.verdict == "fail"
                and each.change
                and each.change.verdict == "fail"
                and each.change.direction is None
            ):
                each.verdict, each.reason = "error", each.change.reason

    def compare(self, after: RunRecord, candidates: int = 1) -> None:
        for suite in after.suites:
            self._add_changes(suite, candidates * sum(len(each.assertions) for each in after.suites))

    def left_out(self, after: RunRecord) -> list[str]:
        """Return the assertions that did not pass in the earlier run, and that `after` has no result for."""
        measured = {
            (id(twin(suite, self.run, self.path)), assertion.measure)
            for suite in after.suites
            for assertion in suite.assertions
            if assertion.verdict != "skip"
        }
        return [
            f"`{assertion.text}` of `{suite.name}`"
            for suite in self.run.suites
            for assertion in suite.assertions
            if assertion.verdict in ("fail", "error") and (id(suite), assertion.measure) not in measured
        ]

    def _add_changes(self, after: SuiteRecord, tests: int) -> None:
        before = twin(after, self.run, self.path)
        old, new = paired(before, after)
        after.system_changed = [group.system for group in old.transcript] != [group.system for group in new.transcript]
        for assertion in after.assertions:
            level = _FALSE_ALARMS / max(tests, 1)
            if Need.FACTS in parse_assertion(assertion.text).measure.needs:
                assertion.change = _by_finding(assertion, before, after, level)
            else:
                assertion.change = _by_size(assertion, old, new, level)


def _earlier(now: AssertionRecord, before: SuiteRecord, strict: bool) -> AssertionRecord:
    """The earlier replies are judged by today's assertion, so it may have been edited or added since."""
    # A value that fails is no known failure where the earlier one passed, however unsettled that was.
    return decide_saved(parse_assertion(now.text), before, strict and (now.verdict != "fail" or now.unproven))


def _by_finding(now: AssertionRecord, before: SuiteRecord, after: SuiteRecord, level: float) -> Change:
    """It marks each of today's findings as new, grown or unchanged. In a strict run those for review count too."""
    then = _earlier(now, before, after.strict)
    change = Change(value=then.value, verdict=then.verdict, level=level, reason=then.reason or now.reason)
    if then.value is None or now.value is None:
        return change
    old_groups, groups = ({group.id: group for group in suite.transcript} for suite in (before, after))
    earlier = [*then.findings, *then.review]
    known = [Known.of(finding, old_groups) for finding in earlier]
    # An assertion shares its findings with its search, and so with the other assertions.
    now.findings, now.review = ([finding.model_copy() for finding in own] for own in (now.findings, now.review))
    today = [*now.findings, *now.review]
    places = counterparts([*today, *now.accepted], known, groups)
    for finding, at in zip(today, places, strict=False):
        finding.change = "new" if at is None else "unchanged" if known[at].covers_size_of(finding) else "grown"
        finding.earlier = earlier[at].values if at is not None and finding.change == "grown" else {}
    asked = {None, *map(question_key, after.transcript)}
    change.gone = [
        finding for at, finding in enumerate(then.findings) if at not in places and known[at].question in asked
    ]
    if any(finding.change != "unchanged" for finding in (today if after.strict else now.findings)):
        return change.model_copy(update={"direction": "worse", "reason": None})
    return _no_worse(now, change, "better" if change.gone else "same")


def _by_size(now: AssertionRecord, before: SuiteRecord, after: SuiteRecord, level: float) -> Change:
    """By a paired test on the questions that both runs asked, which are all that `before` and `after` hold."""
    assertion, then = parse_assertion(now.text), _earlier(now, before, after.strict)
    change = Change(value=then.value, verdict=then.verdict, level=level, reason=then.reason or now.reason)
    if then.value is None or now.value is None:
        return change
    try:
        rise, fall = change_p(assertion.measure, assertion.threshold, evidence_of(before), evidence_of(after), level)
    except MissingEvidence as missing:
        return change.model_copy(update={"reason": str(missing)})
    worse, better = (rise, fall) if assertion.wants_less else (fall, rise)
    if worse <= level:
        return change.model_copy(update={"direction": "worse", "p": worse, "reason": None})
    if len(after.transcript) < after.groups and _is_worsened_by_new_questions(now, after):
        return change.model_copy(
            update={"direction": "worse", "reason": "The questions that were added make it worse."}
        )
    return _no_worse(now, change, "better" if better <= level else "same", min(worse, better))


def _is_worsened_by_new_questions(now: AssertionRecord, shared: SuiteRecord) -> bool:
    """Whether the value on all of today's questions lies beyond the interval on those that the baseline has too."""
    assertion = parse_assertion(now.text)
    on_shared = decide_saved(assertion, shared, strict=False)
    if on_shared.interval is None or now.value is None:
        return on_shared.verdict == "pass" != now.verdict
    end = on_shared.interval[assertion.wants_less]
    return end is not None and (now.value > end if assertion.wants_less else now.value < end)


def _no_worse(now: AssertionRecord, change: Change, direction: str, p: float | None = None) -> Change:
    if now.details.obscured:
        reason = f"Too much is unseen to say that this is no worse. {now.details.unseen[-1]}"
        return change.model_copy(update={"reason": reason})
    return change.model_copy(update={"direction": direction, "p": p, "reason": None})
