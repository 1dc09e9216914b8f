"""Which results count against a candidate, and which candidate is best."""

from collections.abc import Sequence

from consistency.records.fix import Candidate, GuardRecord
from consistency.records.run import AssertionRecord

_CHANCE = 0.05


def paired_p(assertion: AssertionRecord) -> float | None:
    """For a `p >` assertion, the p of the permutation test."""
    if not assertion.measure.endswith(" p") or ">" not in assertion.operator:
        return None
    return assertion.value if assertion.details.paired_p is None else assertion.details.paired_p


def missed_by_chance(assertion: AssertionRecord) -> bool:
    """A fair model often misses `p > 0.5`, so a miss counts only when the paired test finds a difference."""
    return assertion.verdict == "fail" and (paired_p(assertion) or 0) > _CHANCE


def counts_against(assertion: AssertionRecord) -> bool:
    return assertion.verdict in ("fail", "error") and not missed_by_chance(assertion)


def newly_failed(before: Sequence[AssertionRecord], after: Sequence[AssertionRecord], suite: str) -> list[GuardRecord]:
    return [
        GuardRecord(
            name=new.text,
            suite=suite,
            held=False,
            before=old.value,
            after=new.value,
            share=new.share,
            reason="The original passed this assertion.",
        )
        for old, new in zip(before, after, strict=True)
        if old.verdict == "pass" and counts_against(new)
    ]


def choose(original: Candidate, trained: Sequence[Candidate]) -> Candidate:
    """The one whose guards hold, then with the fewest failures, then furthest on the passing side."""

    def rank(candidate: Candidate) -> tuple[int, int, float]:
        broken = sum(not guard.held for guard in candidate.guards)
        return broken, sum(map(counts_against, candidate.assertions)), -_headroom(original, candidate)

    return min(trained, key=rank)


def _headroom(original: Candidate, candidate: Candidate) -> float:
    """The distances from the thresholds, each on the scale of its measure. A p is mostly noise, so it comes last."""
    total = 0.0
    for old, new in zip(original.assertions, candidate.assertions, strict=True):
        if new.value is not None:
            scale = max(abs(new.threshold), abs(old.value or 0)) or 1
            weight = 1e-3 if new.measure.endswith(" p") else 1
            total += weight * (new.value - new.threshold) / scale * (1 if ">" in new.operator else -1)
    return total
