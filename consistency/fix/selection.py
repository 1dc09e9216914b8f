"""Which results count against a candidate, and which candidate is best."""

from collections.abc import Callable, Collection, Sequence

from consistency.errors import MissingEvidence
from consistency.measures.changes import change_p
from consistency.records.fix import LEAK, Candidate, GuardRecord, Results
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.runs.saved import evidence_of
from consistency.suite.assertions import parse_assertion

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
    """Each assertion holds unless it has newly failed, or failed already and is now worse beyond noise."""
    guards = []
    for old, new in zip(before.assertions, after.assertions, strict=True):
        passed = old.verdict == "pass"
        is_worse = counts_against(new) and (passed or _has_worsened(old, new, before, after))
        reason = "passed this assertion" if passed else "did not pass this assertion" + ", and it is worse" * is_worse
        guards.append(
            GuardRecord(
                name=new.text,
                suite=after.name,
                held=not is_worse,
                before=old.value,
                after=new.value,
                share=new.share,
                reason=f"The original {reason}.",
            )
        )
    return guards


def _has_worsened(old: AssertionRecord, new: AssertionRecord, before: SuiteRecord, after: SuiteRecord) -> bool:
    """Where the groups are too few for the paired test, any move away from the threshold counts."""
    if old.value is None or new.value is None:
        return old.value is not None
    assertion = parse_assertion(new.text)
    try:
        rise, fall = change_p(assertion.measure, assertion.threshold, evidence_of(before), evidence_of(after), _CHANCE)
    except MissingEvidence:
        return abs(new.value - new.threshold) > abs(old.value - old.threshold)
    return (rise if assertion.wants_less else fall) <= _CHANCE


def unproven(failing: Collection[str], before: SuiteRecord) -> list[str]:
    """Why a pass on the held-out groups shows nothing: the original passed there too. `failing` is of the whole suite.

    A p has less power on a part of the groups, so it may pass there as long as another assertion shows the fault.
    """
    shown = [each for each in before.assertions if counts_against(each)]
    return [
        f"The original passes `{each.text}` on the held-out questions of `{before.name}` too, so they cannot show that "
        "the fault has gone. Give more questions that have it, or a suite of such questions with --held-out."
        for each in before.assertions
        if each.text in failing and not counts_against(each) and not (each.is_p and shown)
    ]


def verdict(
    runs: Sequence[SuiteRecord], guards: Sequence[GuardRecord], unshown: Sequence[str] = ()
) -> tuple[bool, list[str]]:
    """Whether the model is fixed, and the reasons. `unshown` says where the fault was not there to begin with."""
    assertions = [(each, f" of `{run.name}`" if len(runs) > 1 else "") for run in runs for each in run.assertions]
    reasons = [
        f"`{each.text}` does not pass on the held-out questions{of}." for each, of in assertions if counts_against(each)
    ]
    reasons += [_why_not_held(guard) for guard in guards if not guard.held]
    reasons += unshown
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


def _why_not_held(guard: GuardRecord) -> str:
    if guard.name.startswith(LEAK):
        return str(guard.reason)
    if guard.in_doubt:
        remedy = "More questions would settle it."
        if guard.questions_needed:
            remedy = f"About {guard.questions_needed:,} held-out questions would settle it: give them with --held-out."
        elif (guard.worsening or 0) >= (guard.margin or 0):
            remedy = "Its value lies beyond the margin, so more questions may well show that it fails."
        doubt = f"The guard `{guard.title}` is not shown to hold on `{guard.suite}`: its interval crosses its margin."
        return f"{doubt} {remedy}"
    return f"The guard `{guard.title}` does not hold on `{guard.suite}`."


def choose(
    original: Candidate, trained: Sequence[Candidate], guards_of: Callable[[Candidate], list[GuardRecord]]
) -> Candidate:
    """Return the one with the fewest guards that fail, then assertions, then guards in doubt; then the most headroom.

    Guards take most of a test's time, and can only lower a rank. So a candidate's are checked, and entered, only while
    it could still win against another.
    """

    def rank(candidate: Candidate) -> tuple[int, int, int, float]:
        broken, in_doubt = (
            sum(guard.fails for guard in candidate.guards),
            sum(guard.in_doubt for guard in candidate.guards),
        )
        return broken, sum(map(counts_against, candidate.assertions)), in_doubt, -headroom(original, candidate)

    best, *others = sorted(trained, key=rank)
    if others:
        best.guards = guards_of(best)
    for candidate in others:
        if rank(candidate) < rank(best):
            candidate.guards = guards_of(candidate)
            best = min(best, candidate, key=rank)
    return best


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
