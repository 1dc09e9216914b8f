"""Compare a run with an earlier one."""

from pathlib import Path

from consistency.errors import MissingEvidence
from consistency.measures.changes import change_p
from consistency.records.run import AssertionRecord, Change, RunRecord, SuiteRecord
from consistency.records.storage import read_record
from consistency.runs.pairing import twin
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
            if each.verdict == "fail" and each.change and each.change.verdict == "fail" and each.change.p is None:
                each.verdict, each.reason = "error", each.change.reason

    def compare(self, after: RunRecord, candidates: int = 1) -> None:
        for suite in after.suites:
            self._add_changes(suite, candidates * sum(len(each.assertions) for each in after.suites))

    def _add_changes(self, after: SuiteRecord, tests: int) -> None:
        before = twin(after, self.run, self.path)
        after.system_changed = [each.system for each in before.transcript] != [each.system for each in after.transcript]
        for each in after.assertions:
            each.change = _change(each, before, after, _FALSE_ALARMS / max(tests, 1))


def _change(now: AssertionRecord, before: SuiteRecord, after: SuiteRecord, level: float) -> Change:
    """The earlier replies are judged by today's assertion, so it may have been edited or added since."""
    assertion = parse_assertion(now.text)
    # A value that fails is no known failure where the earlier one passed, however unsettled that was.
    then = decide_saved(assertion, before, strict=after.strict and (now.verdict != "fail" or now.unproven))
    change = Change(value=then.value, verdict=then.verdict, level=level, reason=then.reason or now.reason)
    if then.value is None or now.value is None:
        return change
    try:
        rise, fall = change_p(assertion.measure, assertion.threshold, evidence_of(before), evidence_of(after), level)
    except MissingEvidence as missing:
        return change.model_copy(update={"reason": str(missing)})
    worse, better = (rise, fall) if assertion.wants_less else (fall, rise)
    direction = "worse" if worse <= level else "better" if better <= level else "same"
    if direction != "worse" and now.details.obscured:
        reason = f"Too much is unseen to say that this is no worse. {now.details.unseen[-1]}"
        return change.model_copy(update={"reason": reason})
    return change.model_copy(update={"direction": direction, "p": min(worse, better), "reason": None})
