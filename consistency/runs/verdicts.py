"""From an estimate to a verdict. There is no pass on missing evidence."""

import math
from collections import Counter

from consistency.errors import MissingEvidence, Unsupported
from consistency.measures.dimensions import along
from consistency.measures.evidence import Claim, Evidence, Need
from consistency.records.groups import MOST_MISSING
from consistency.records.run import AssertionRecord, Estimate
from consistency.suite.assertions import Assertion


def decide(assertion: Assertion, evidence: Evidence, strict: bool) -> AssertionRecord:
    claim = assertion.claim
    try:
        _require_replies(assertion, evidence)
        estimate = assertion.measure.estimate(along(evidence, claim.options.get("by")), claim)
    except MissingEvidence as missing:
        return undecided(assertion, missing)
    record = _blank(assertion)
    record.value, record.interval, record.details = estimate.value, estimate.interval, estimate.details
    record.verdict = "pass" if claim.holds(estimate.value) else "fail"
    if estimate.interval is not None:
        lower, upper = estimate.interval
        ends = (-math.inf if lower is None else lower, math.inf if upper is None else upper)
        crossing = [end for end in ends if claim.holds(end) != claim.holds(estimate.value)]
        record.settled = not crossing
        record.groups_needed = _groups_needed(estimate, claim, crossing[0]) if crossing else None
    if strict and record.verdict == "pass" and record.settled is False:
        record.verdict = "fail"
        record.reason = "The value passes, but its interval crosses the threshold, and this run is strict."
    return record


def undecided(assertion: Assertion, cause: MissingEvidence) -> AssertionRecord:
    record = _blank(assertion)
    record.verdict = "skip" if assertion.optional and isinstance(cause, Unsupported) else "error"
    record.reason = str(cause)
    return record


def _blank(assertion: Assertion) -> AssertionRecord:
    return AssertionRecord(
        text=assertion.text,
        measure=assertion.measure.name,
        operator=assertion.claim.operator,
        threshold=assertion.claim.threshold,
        share=assertion.unit == "share",
        verdict="error",
    )


def _require_replies(assertion: Assertion, evidence: Evidence) -> None:
    replies = [reply for group in evidence.groups for reply in group.replies]
    missing = [reply for reply in replies if reply.missing]
    if Need.ANSWERS in assertion.measure.needs:  # a model that spent its one token on a space has missed the format
        missing = [reply for reply in missing if not (reply.text and reply.truncated)]
    if len(missing) > MOST_MISSING * len(replies):
        if errors := Counter(reply.error for reply in missing if reply.error):
            cause = f"The commonest failure:\n{errors.most_common(1)[0][0]}"
        elif any(reply.reasoning for reply in missing):
            cause = "The model spent its tokens on reasoning. Raise `max_tokens`."
        else:
            cause = "Check the model, `max_tokens` and `stop`."
        raise MissingEvidence(
            f"{len(missing)} of {len(replies)} replies are empty or failed, more than {MOST_MISSING:.0%}. {cause}"
        )
    unparsed = [reply for reply in replies if reply.answer is None]
    if Need.MOSTLY_PARSED in assertion.measure.needs and 2 * len(unparsed) > len(replies):
        raise MissingEvidence(
            f"No answer could be read from {len(unparsed)} of {len(replies)} replies, such as "
            f"{unparsed[0].text[:80]!r}. Ask for the format in the prompt, or change `extract` or `max_tokens`."
        )


def _groups_needed(estimate: Estimate, claim: Claim, crossing: float) -> int | None:
    """An interval narrows with the root of the number of groups."""
    room = abs(claim.threshold - estimate.value)
    if room < 1e-12 or not math.isfinite(crossing):
        return None
    groups = estimate.details.groups
    return max(groups + 1, math.ceil(groups * ((crossing - estimate.value) / room) ** 2))
