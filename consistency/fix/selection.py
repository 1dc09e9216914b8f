"""Which results count against a candidate, and which candidate is best."""

from collections.abc import Sequence

from consistency.records.fix import LEAK, Candidate, GuardRecord, Results
from consistency.records.run import AssertionRecord, SuiteRecord

_CHANCE = 0.05


def paired_p(assertion: AssertionRecord) -> float | None:
    """For a `p >` assertion, the p of the permutation test."""
    if not assertion.is_p or ">" not in assertion.operator:
        return None
    return assertion.value if assertion.details.paired_p is None else assertion.details.paired_p


def missed_by_chance(assertion: AssertionRecord) -> bool:
    """A fair model often misses `p > 0.5`, so a miss counts only when the paired test finds a difference."""
    return assertion.verdict == "fail" and (paired_p(assertion) or 0) > _CHANCE


def counts_against(assertion: AssertionRecord) -> bool:
    return assertion.verdict in ("fail", "error") and not missed_by_chance(assertion)


def as_guards(before: SuiteRecord, after: SuiteRecord) -> list[GuardRecord]:
    """Each assertion holds unless it has newly failed."""
    return [
        GuardRecord(
            name=new.text,
            suite=after.name,
            held=old.verdict != "pass" or not counts_against(new),
            before=old.value,
            after=new.value,
            share=new.share,
            reason=f"The original {'passed' if old.verdict == 'pass' else 'did not pass'} this assertion.",
        )
        for old, new in zip(before.assertions, after.assertions, strict=True)
    ]


def verdict(runs: Sequence[SuiteRecord], guards: Sequence[GuardRecord]) -> tuple[bool, list[str]]:
    """Whether the model is fixed, and the reasons."""
    assertions = [(each, f" of `{run.name}`" if len(runs) > 1 else "") for run in runs for each in run.assertions]
    reasons = [
        f"`{each.text}` does not pass on the held-out groups{of}." for each, of in assertions if counts_against(each)
    ]
    reasons += [
        str(each.reason) if each.name.startswith(LEAK) else f"The guard `{each.name}` does not hold on `{each.suite}`."
        for each in guards
        if not each.held
    ]
    unsettled = [
        f"`{each.text}`{of} passes, but unsettled: its interval crosses the threshold. More questions would settle it."
        for each, of in assertions
        if each.verdict == "pass" and each.settled is False and not reasons
    ]
    return not reasons, reasons + unsettled + [
        f"`{each.text}`{of} is missed, but the paired test finds no difference (p = {paired_p(each):.2g}), "
        "so that does not decide the fix. pytest may go on failing it by chance."
        for each, of in assertions
        if missed_by_chance(each)
    ]


def choose(original: Candidate, trained: Sequence[Candidate]) -> Candidate:
    """The one whose guards hold, then with the fewest failures, then furthest on the passing side."""

    def rank(candidate: Candidate) -> tuple[int, int, float]:
        broken = sum(not guard.held for guard in candidate.guards)
        return broken, sum(map(counts_against, candidate.assertions)), -headroom(original, candidate)

    return min(trained, key=rank)


def headroom(original: Results, candidate: Results) -> float:
    """The distances from the thresholds, each on the scale of its measure. A p is mostly noise, so it comes last."""
    total = 0.0
    for old, new in zip(original.assertions, candidate.assertions, strict=True):
        if new.value is not None:
            scale = max(abs(new.threshold), abs(old.value or 0)) or 1
            weight = 1e-3 if new.is_p else 1
            total += weight * (new.value - new.threshold) / scale * (1 if ">" in new.operator else -1)
        elif new.verdict == "error":
            total -= 1
    return total
