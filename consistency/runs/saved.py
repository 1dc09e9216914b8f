"""Verdicts from a saved run, with no model."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from consistency.errors import ConsistencyError, MissingEvidence, Unsupported
from consistency.measures.evidence import Evidence, Need
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.runs.verdicts import decide, undecided
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checks import unmet_need


def evidence_of(suite: SuiteRecord) -> Evidence:
    return Evidence(suite.transcript, suite.sampling, suite.language, suite.extract)


def decide_saved(assertion: Assertion, suite: SuiteRecord, strict: bool) -> AssertionRecord:
    needs, evidence = assertion.measure.needs, evidence_of(suite)
    replies = [reply for group in suite.transcript for reply in group.replies]
    if unmet := unmet_need(needs, evidence, assertion.claim.options.get("by")):
        return undecided(assertion, MissingEvidence(f"`{assertion.measure.name}` {unmet}"))
    held = {
        "replies": bool(replies),
        "scores": Need.SCORES not in needs or any(reply.log_likelihoods for reply in replies),
        "embeddings": Need.EMBEDDINGS not in needs or any(group.similarities for group in suite.transcript),
        "word on truncation": Need.TRUNCATION not in needs or any(reply.truncated is not None for reply in replies),
    }
    if lacking := [name for name, is_held in held.items() if not is_held]:
        cause = f"The record holds no {lacking[0]}. Run the suite with this assertion, on a model that can supply it."
        return undecided(assertion, Unsupported(cause))
    return decide(assertion, evidence, strict)


def rescore(run: RunRecord, texts: Sequence[str]) -> RunRecord:
    """`texts`, if any, replace every suite's assertions."""

    def again(suite: SuiteRecord) -> SuiteRecord:
        assertions = map(parse_assertion, dict.fromkeys(texts) or [each.text for each in suite.assertions])
        return suite.model_copy(update={"assertions": [decide_saved(each, suite, suite.strict) for each in assertions]})

    try:
        suites = list(map(again, run.suites))
    except ConsistencyError as error:
        raise ConsistencyError(f"Cannot score the run again: {error}") from None
    versions = run.versions | {"rescored by": version("pytest-consistency")}
    return run.model_copy(update={"suites": suites, "rescored": datetime.now(UTC), "versions": versions})
