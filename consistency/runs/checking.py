"""Check a record's verdicts against its own replies."""

import math
from importlib.metadata import version
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.records.fix import FixRecord, runs_of
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.runs.saved import decide_saved
from consistency.suite.assertions import parse_assertion
from consistency.suite.conftests import load_conftests


def check(record: RunRecord | FixRecord, path: Path) -> None:
    """It notes on the record how far it could be checked. Its digest was checked when it was read."""
    if record.digest is None:
        return
    runs = runs_of(record).values()
    scorers = {run.versions.get("rescored by", run.versions.get("pytest-consistency")) for run in runs}
    if scorers != {version("pytest-consistency")}:  # whose measures may differ
        record.checked = "digest"
        return
    verdicts = [(suite, assertion) for run in runs for suite in run.suites for assertion in suite.assertions]
    if not all(_is_known(assertion) for _, assertion in verdicts):
        load_conftests(suite.path for suite, _ in verdicts)
    for suite, assertion in verdicts:
        if _is_known(assertion) and (again := _other_result(assertion, suite)):
            raise ConsistencyError(
                f"{path} does not agree with its own replies: it says that `{assertion.text}` of `{suite.name}` is a "
                f"{assertion.verdict} at {assertion.value}, and they give a {again.verdict} at {again.value}. Restore "
                "it, or run again."
            )
    record.checked = "verdicts" if all(_is_known(assertion) for _, assertion in verdicts) else "digest"


def _is_known(assertion: AssertionRecord) -> bool:
    """A measure of the user's own is known only in their project."""
    try:
        parse_assertion(assertion.text)
    except ConsistencyError:
        return False
    return True


def _other_result(recorded: AssertionRecord, suite: SuiteRecord) -> AssertionRecord | None:
    """An error claims nothing, and a skip only that nothing failed."""
    if recorded.verdict == "error":
        return None
    again = decide_saved(parse_assertion(recorded.text), suite, suite.strict)
    if recorded.verdict == "skip":
        return again if again.verdict == "fail" else None
    if again.verdict != recorded.verdict or again.value is None or recorded.value is None:
        return again
    is_same = math.isclose(again.value, recorded.value, rel_tol=1e-4, abs_tol=1e-9)
    return None if is_same and len(again.findings) == len(recorded.findings) else again
