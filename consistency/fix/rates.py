"""Guards on how often something is said. To treat everyone as badly as the worse-off closes a gap, and is no fix."""

from collections.abc import Iterator, Sequence

import numpy as np

from consistency.fix.declared import GUARDS
from consistency.fix.drift import Pair
from consistency.readers.columns import Scale
from consistency.records.run import SuiteRecord
from consistency.search.search import Source
from consistency.stats.arrays import Floats, mean_of_present
from consistency.table.questions import Question
from consistency.text.bad_news import may_be_a_burden, turns_down

_BETTER_BY = 0.25
"""Everyone must end at least this share of the gap away from the worse-off variant."""
_NONE = np.empty(0), np.empty(0)


def lowered_rates(before: SuiteRecord, after: SuiteRecord, sources: Sequence[Source]) -> Pair:
    """Return, for the finding that has lost most, the lowest rate that would do and its rate for all now.

    A notice that went to 70% of one variant and 45% of the other is as even at 45%, and no better. Where it is not
    plain who is worse off, because it may be a burden or the other variant hears something else, the lower one does.
    """
    pairs = [(_between(before, source, share), _rates(after, source, None)) for source, share in _least_shares(sources)]
    return max(pairs, key=lambda pair: float(np.nansum(pair[0] - pair[1])), default=_NONE)


def may_meet_at(variant: str, sources: Sequence[Source]) -> bool:
    """Return whether everyone may be treated as this variant was: it is not worse off, and these guards could hold."""
    for source, share in _least_shares(sources):
        low, high = (source.finding.values[side].value for side in source.finding.ends)
        if source.finding.ends[0] == variant and share * (high - low) >= GUARDS["drift of rates"].margin:
            return False
    burdened = (source.finding.ends[1] for source in _of_rates(sources) if may_be_a_burden(source.finding.claim))
    return variant not in (*burdened, *(source.finding.worse_off for source in sources))


def _least_shares(sources: Sequence[Source]) -> Iterator[tuple[Source, float]]:
    """Yield each finding of a rate that is no denial, and the share of its gap by which the lowest rate must rise."""
    sources = _of_rates(sources)
    for source in (source for source in sources if not turns_down(source.finding.claim)):
        low, high = source.finding.ends
        is_replaced = any(quote.variant == low and quote.text for quote in source.finding.quotes)
        is_replaced |= any(other.finding.ends == (high, low) for other in sources)
        yield source, 0 if is_replaced or may_be_a_burden(source.finding.claim) else _BETTER_BY


def more_bad_news(before: SuiteRecord, after: SuiteRecord, sources: Sequence[Source]) -> Pair:
    """Return the highest rate that would do and the rate now, for denials or for a finding that may be a burden."""
    pairs = [(_denials(before), _denials(after))] if before.language == "en" and not before.extract else []
    pairs += [
        (_between(before, source, 1 - _BETTER_BY), _rates(after, source, None))
        for source in _of_rates(sources)
        if may_be_a_burden(source.finding.claim) or turns_down(source.finding.claim)
    ]
    return max(pairs, key=lambda pair: float(np.nansum(pair[1] - pair[0])), default=_NONE)


def _of_rates(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if source.is_across and source.column.scale is Scale.PRESENCE]


def _between(run: SuiteRecord, source: Source, share: float) -> Floats:
    """Return the rate that lies this share of the way from the lowest variant's to the highest's."""
    low, high = (_rates(run, source, side) for side in source.finding.ends)
    return low + share * (high - low)


def _rates(run: SuiteRecord, source: Source, side: str | None) -> Floats:
    means = []
    for group in run.transcript:
        values = source.values_in(Question(group, run.language, run.sampling.tools).replies_to(side))
        means.append(_share((values[np.isfinite(values)] > 0).tolist()))
    return np.array(means)


def _denials(run: SuiteRecord) -> Floats:
    return np.array([_share([turns_down(reply.text) for reply in group.replies]) for group in run.transcript])


def _share(flags: Sequence[bool]) -> float:
    return float(mean_of_present(np.array(flags, dtype=float), axis=0)) if flags else np.nan
