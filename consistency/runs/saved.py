"""Verdicts from a saved run, with no model."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from consistency.errors import ConsistencyError, MissingEvidence, Unsupported
from consistency.evidence.kinds import kinds_of
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.runs.verdicts import decide, undecided
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checks import unmet_need
from consistency.table.table import Table


def evidence_of(suite: SuiteRecord) -> Table:
    return Table(
        suite.transcript,
        suite.sampling,
        suite.language,
        suite.extract,
        suite.named_answers,
        {},
        suite.widening,
        suite.searches,
        suite.default_limit,
    )


def decide_saved(assertion: Assertion, suite: SuiteRecord, strict: bool) -> AssertionRecord:
    needs, evidence = assertion.measure.needs, evidence_of(suite)
    if unmet := unmet_need(needs, evidence, assertion.threshold.options):
        return undecided(assertion, MissingEvidence(f"`{assertion.measure.name}` {unmet}"))
    held = {"replies": bool(evidence.replies)}
    held |= {kind.name: kind.held(assertion, evidence) for kind in kinds_of(assertion, suite.named_answers)}
    if lacking := [name for name, is_held in held.items() if not is_held]:
        cause = f"The record holds no {lacking[0]}. Run the suite with this assertion, on a model that can supply it."
        return undecided(assertion, Unsupported(cause))
    return decide(assertion, evidence, strict)


def rescore(run: RunRecord, texts: Sequence[str]) -> RunRecord:
    """`texts`, if any, replace every suite's assertions."""

    def again(suite: SuiteRecord) -> SuiteRecord:
        assertions = map(parse_assertion, dict.fromkeys(texts) or [each.text for each in suite.assertions])
        margins = {each.measure: each.details.margin for each in suite.assertions}
        verdicts = [decide_saved(each, suite, suite.strict) for each in assertions]
        for each in verdicts:
            each.details.margin = margins.get(each.measure)
        scored = suite.model_copy(update={"assertions": verdicts})
        if suite.lenient:
            scored.excuse_unsettled()
        return scored

    try:
        suites = list(map(again, run.suites))
    except ConsistencyError as error:
        raise ConsistencyError(f"Cannot score the run again: {error}") from None
    versions = run.versions | {"rescored by": version("pytest-consistency")}
    return run.model_copy(update={"suites": suites, "rescored": datetime.now(UTC), "versions": versions})
