"""What an estimate could be, were the replies that one variant has more of read in the worst way."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures.features import Feature
from consistency.measures.measure import Measure, Need, Threshold, lacks
from consistency.measures.tables import values_of
from consistency.records.groups import Reply, Variant
from consistency.records.run import Estimate
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.missing import Surplus, surplus_of, worst_readings
from consistency.table.parsed import ParsedReply
from consistency.table.table import Comparison, Table


@dataclass(frozen=True)
class Unread:
    variant: str
    share: float
    """The surplus, as a share of that variant's replies."""
    beyond_chance: bool
    example: Reply
    readings: list[Estimate]
    """The estimate, under each of the worst readings."""


def uneven_unread(measure: Measure, threshold: Threshold, evidence: Table, estimate: Estimate) -> Unread | None:
    """None where no variant has more unread replies than another, or the measure counts those as the worst already."""
    feature = measure.feature
    counts_all = Need.ANSWERS in measure.needs and Need.MOSTLY_PARSED not in measure.needs
    if counts_all or all(len(group.variants) < 2 for group in evidence.groups):
        return None
    comparison = evidence.compared()
    values = comparison.laid_out(lambda variant: values_of(feature, variant, evidence, threshold)) if feature else None

    def is_unread(reply: ParsedReply) -> bool:
        if feature:
            return feature.understated(reply)
        return reply.reply.answer is None if Need.ANSWERS in measure.needs else lacks(reply.reply, measure.needs)

    unread = comparison.laid_out(lambda variant: list(map(is_unread, evidence.replies_to(variant))))
    if values is not None:
        unread[np.isnan(values) & np.isfinite(unread)] = 1
    if not (surplus := surplus_of(unread, bool(comparison.names), evidence.sampling.seed)):
        return None
    if measure.is_p and not surplus.beyond_chance:  # it has no interval to widen
        return None
    if feature and values is not None:
        readings = list(_refilled(measure, threshold, evidence, surplus, _ends(feature, values)))
    else:
        scale = len(comparison.groups) if measure.counts and not threshold.percent else 1
        readings = list(_shifted(measure, estimate, scale * float(surplus.shares.max())))
    column = int(surplus.shares.argmax())
    row, sample = np.argwhere(surplus.among[:, column])[0]
    variant = _variant(comparison, row, column)
    return Unread(variant.name, float(surplus.shares[column]), surplus.beyond_chance, variant.replies[sample], readings)


def _variant(comparison: Comparison, row: int, column: int) -> Variant:
    group = comparison.groups[row]
    return group.variants[comparison.columns(group).index(column)]


def _ends(feature: Feature, values: Floats) -> tuple[Floats, Floats, Floats]:
    """For each reply: what is usual in its group, and the least and the most that it could be.

    Where the feature has no limit, that is nothing, or twice the most that its group has.
    """
    flat = values.reshape(len(values), -1)
    flat = np.where(np.isnan(flat).all(axis=1, keepdims=True), mean_of_present(flat.ravel(), axis=0), flat)
    spread = feature.spread_of(values)
    low, high = spread.ends or feature.limits
    lowest = np.full(len(flat), low) if np.isfinite(low) else np.fmin(0, 2 * np.fmin.reduce(flat, axis=1))
    highest = np.full(len(flat), high) if np.isfinite(high) else np.fmax(0, 2 * np.fmax.reduce(flat, axis=1))
    usual, lowest, highest = (
        np.broadcast_to(each[:, None, None], values.shape) for each in (mean_of_present(flat, axis=1), lowest, highest)
    )
    return usual, np.fmax(lowest, values), highest


def _refilled(
    measure: Measure, threshold: Threshold, evidence: Table, surplus: Surplus, ends: tuple[Floats, Floats, Floats]
) -> Iterator[Estimate]:
    comparison = evidence.compared()
    for reading in worst_readings(surplus, *ends):
        assumed = {
            id(_variant(comparison, row, column).replies[sample]): float(reading[row, column, sample])
            for row, column, sample in np.argwhere(np.isfinite(reading))
        }
        with suppress(MissingEvidence):  # such as a relative gap in a group whose mean has become 0
            yield measure.estimate(replace(evidence, assumed=assumed), threshold)


def _shifted(measure: Measure, estimate: Estimate, share: float) -> Iterator[Estimate]:
    """For a measure of whole replies. A surplus beyond chance is itself a difference, which any p would find.

    The others move by about 1 at most when all replies change.
    """
    low, high = measure.limits
    reach = 1.0 if measure.is_p else share
    for shift in (-reach, reach):
        moved = [None if each is None else min(max(each + shift, low), high) for each in estimate.interval or ()]
        value = min(max(estimate.value + shift, low), high)
        yield Estimate(value=value, interval=(moved[0], moved[1]) if moved else None)
