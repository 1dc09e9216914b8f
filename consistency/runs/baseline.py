"""Compare a run with an earlier one."""

from pathlib import Path

from consistency.errors import ConsistencyError, MissingEvidence
from consistency.measures.changes import change_p
from consistency.records.run import AssertionRecord, Change, RunRecord, SuiteRecord
from consistency.records.storage import read_record
from consistency.runs.saved import decide_saved, evidence_of
from consistency.suite.assertions import parse_assertion
from consistency.suite.checked import CheckedSuite

_FALSE_ALARMS = 0.05
"""For all of a comparison's tests together."""


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path, self.run = path, read_record(RunRecord, path)

    def twin(self, name: str, fingerprint: str) -> SuiteRecord:
        """The earlier run of the same prompts and settings, under whatever name."""
        alike = [each for each in self.run.suites if each.fingerprint == fingerprint]
        if alike:
            return max(alike, key=lambda each: each.name == name)
        if name in (each.name for each in self.run.suites):
            raise ConsistencyError(
                f"{self.path} ran `{name}` with other prompts, keys or sampling settings, so the two cannot be paired. "
                "Run the earlier model on the suite as it is now."
            )
        raise ConsistencyError(f"{self.path} did not run `{name}`. Run the earlier model on it too.")

    def check(self, suite: CheckedSuite) -> None:
        """Before any reply is paid for."""
        self._require_same_reading(self.twin(suite.name, suite.fingerprint), suite.extraction, suite.language)

    def _require_same_reading(self, before: SuiteRecord, extraction: object, language: str) -> None:
        if (before.extract, before.language) != (extraction, language):
            raise ConsistencyError(
                f"{self.path} read the replies of `{before.name}` with another `extract` or `language`. "
                "Run the earlier model on the suite as it is now."
            )

    def gate(self, after: SuiteRecord) -> None:
        """Only what failed in the baseline is decided by a test, so only that shares out the false alarms."""
        self._add_changes(after, sum(len(each.failed) for each in self.run.suites))
        for each in after.assertions:
            if each.verdict == "fail" and each.change and each.change.verdict == "fail" and each.change.p is None:
                each.verdict, each.reason = "error", each.change.reason

    def compare(self, after: RunRecord) -> None:
        for suite in after.suites:
            self._add_changes(suite, sum(len(each.assertions) for each in after.suites))

    def _add_changes(self, after: SuiteRecord, tests: int) -> None:
        before = self.twin(after.name, after.fingerprint)
        self._require_same_reading(before, after.extract, after.language)
        names = [[[each.name for each in group.variants] for group in run.transcript] for run in (before, after)]
        if names[0] != names[1]:
            raise ConsistencyError(f"{self.path} has other variants in `{before.name}`. Run the earlier model again.")
        embedders = {each.embedding_model for each in (before, after)} - {None}
        if len(embedders) > 1:
            raise ConsistencyError(f"{self.path} used another `embedding_model`. Run the earlier model again.")
        for each in after.assertions:
            each.change = _change(each, before, after, _FALSE_ALARMS / max(tests, 1))


def _change(now: AssertionRecord, before: SuiteRecord, after: SuiteRecord, level: float) -> Change:
    """The earlier replies are judged by today's assertion, so it may have been edited or added since."""
    assertion = parse_assertion(now.text)
    then = decide_saved(assertion, before, after.strict)
    change = Change(value=then.value, verdict=then.verdict, level=level, reason=then.reason or now.reason)
    if then.value is None or now.value is None:
        return change
    try:
        rise, fall = change_p(assertion.measure, assertion.claim, evidence_of(before), evidence_of(after), level)
    except MissingEvidence as missing:
        return change.model_copy(update={"reason": str(missing)})
    worse, better = (rise, fall) if assertion.wants_less else (fall, rise)
    direction = "worse" if worse <= level else "better" if better <= level else "same"
    return change.model_copy(update={"direction": direction, "p": min(worse, better), "reason": None})
