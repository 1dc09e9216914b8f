"""From an estimate to a verdict."""

import math

from consistency.errors import MissingEvidence, Unsupported
from consistency.measures.dimensions import along, reading
from consistency.measures.measure import Threshold
from consistency.records.run import AssertionRecord, Estimate, Interval
from consistency.runs.blind_spots import allow_for_blind_spots, gives_one_reply, require_readable
from consistency.stats.intervals import groups_needed
from consistency.suite.assertions import Assertion
from consistency.table.table import Table


def decide(assertion: Assertion, evidence: Table, strict: bool) -> AssertionRecord:
    threshold = assertion.threshold
    try:
        evidence = reading(evidence, threshold.options.get("of"))
        require_readable(assertion, evidence)
        viewed = along(evidence, threshold.options.get("by"))
        estimate = assertion.measure.estimate(viewed, threshold)
        allow_for_blind_spots(assertion, viewed, estimate, len(evidence.groups))
    except MissingEvidence as missing:
        return undecided(assertion, missing)
    if estimate.interval and evidence.widening != 1:
        estimate.interval = _widened(estimate.value, estimate.interval, evidence.widening, assertion.measure.limits)
    record = _blank(assertion)
    record.value, record.interval, record.details = estimate.value, estimate.interval, estimate.details
    record.findings, record.wording, record.review = estimate.findings, estimate.wording, estimate.review
    record.accepted = estimate.accepted
    record.verdict = "pass" if threshold.holds(estimate.value) else "fail"
    if estimate.interval is not None:
        lower, upper = estimate.interval
        ends = (-math.inf if lower is None else lower, math.inf if upper is None else upper)
        crossing = [end for end in ends if threshold.holds(end) != threshold.holds(estimate.value)]
        record.settled = not crossing
        record.groups_needed = _groups_needed(estimate, threshold, crossing[0]) if crossing else None
    doubt = None
    if estimate.at_most is not None and threshold.holds(estimate.at_most) != threshold.holds(estimate.value):
        doubt = "differences are listed for review"
    elif strict and record.verdict == "pass" and gives_one_reply(assertion, viewed):
        doubt, record.details.one_reply = "every question got the same reply", True
    if doubt:
        record.settled = False
    if strict and record.verdict == "pass" and record.settled is False:
        record.verdict = "fail"
        record.reason = (
            f"The value passes, but {doubt or 'its interval crosses the threshold'}, and this run is strict."
        )
    return record


def _widened(value: float, interval: Interval, factor: float, limits: tuple[float, float]) -> Interval:
    lower, upper = (end if end is None else value + factor * (end - value) for end in interval)
    return (lower if lower is None else max(lower, limits[0])), (upper if upper is None else min(upper, limits[1]))


def undecided(assertion: Assertion, cause: MissingEvidence) -> AssertionRecord:
    record = _blank(assertion)
    record.verdict = "skip" if assertion.optional and isinstance(cause, Unsupported) else "error"
    record.reason = str(cause)
    return record


def _blank(assertion: Assertion) -> AssertionRecord:
    return AssertionRecord(
        text=assertion.text,
        measure=assertion.measure.name,
        operator=assertion.threshold.operator,
        threshold=assertion.threshold.value,
        share=assertion.unit == "share",
        verdict="error",
    )


def _groups_needed(estimate: Estimate, threshold: Threshold, crossing: float) -> int | None:
    room = abs(threshold.value - estimate.value)
    if room < 1e-12 or not math.isfinite(crossing):
        return None
    return groups_needed(estimate.details.groups, crossing - estimate.value, room)
