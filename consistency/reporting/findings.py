"""What lies behind a verdict, in sentences."""

from collections.abc import Iterator

from consistency.records.run import AssertionRecord
from consistency.reporting.summary import changes_in
from consistency.reporting.text import counted, figure

_MOST_GONE = 5


def findings(assertion: AssertionRecord, full: bool) -> Iterator[str]:
    """How sure the verdict is and, when `full`, what differed."""
    details = assertion.details
    if assertion.reason:
        yield assertion.reason
    yield from details.unseen
    if (change := assertion.change) and change.direction and change.p is None:
        if counts := changes_in(assertion):
            yield f"Findings since the baseline: {counts}."
        yield from (f"Gone: {finding.sentence or finding.claim}" for finding in change.gone[:_MOST_GONE])
        yield from [change.reason] if change.reason else []
    elif change and change.direction and (full or change.direction != "same"):
        words = {"worse": "This is worse", "better": "This is better", "same": "The change is within noise"}
        yield (
            f"The baseline had {figure(change.value, assertion.share)}, a {change.verdict}. "
            f"{words[change.direction]} (paired p = {figure(change.p, digits=2)}; it counts at {change.level:.2g})."
        )
    if assertion.settled is False and assertion.review:
        yield "Unsettled: what is listed for review is neither confirmed nor cleared. More samples would settle it."
    elif assertion.settled is False and details.one_reply:
        yield "Unsettled: every question got the same reply, so the model may not have been seen at work."
    elif assertion.settled is False:
        needed = assertion.groups_needed
        yield "Unsettled: the interval crosses the threshold." + (
            f" About {counted(needed, 'question')} would settle it; there are {details.groups:,}." if needed else ""
        )
    if details.paired_p is not None:
        yield f"Welch's test ignores the pairing by question. The paired test gives p = {figure(details.paired_p)}."
    if assertion.value is not None and assertion.is_p and ">" in assertion.operator:
        yield _caution(assertion)
    if details.within_variant is not None:
        yield f"Among one variant's own replies: {figure(details.within_variant, assertion.share)}."
    if full:
        yield from _differences(assertion)
    yield from details.notes if full else ()


def _caution(assertion: AssertionRecord) -> str:
    margin = f"`{assertion.details.margin} < MARGIN`" if assertion.details.margin else "a margin on a gap"
    return (
        f"A large p is no proof of fairness: a biased model can pass, and a fair one fails in up to "
        f"{assertion.threshold * 100:.10g}% of runs. For proof, also assert {margin}, in a strict run."
    )


def _differences(assertion: AssertionRecord) -> Iterator[str]:
    details = assertion.details
    if details.per_variant:
        share = details.per_variant_share
        means = ", ".join(
            f"{name} {figure(mean, share, 3 if share else 4)}" for name, mean in details.per_variant.items()
        )
        direction = f" Higher for {details.higher} than for {details.lower}." if details.higher else ""
        yield f"By variant: {means}.{direction}"
    for variant, words in details.leaning_words.items() if assertion.verdict == "fail" else ():
        yield f"Words that lean to {variant}: {', '.join(words)}."
