"""Lay replies out as tables of numbers, with a row per group and a column per variant."""

from collections.abc import Iterator, Sequence

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures.features import Feature
from consistency.measures.measure import Threshold, lacks, worst_groups
from consistency.records.facts import Shown
from consistency.records.groups import Variant
from consistency.records.run import Details
from consistency.stats import permutation
from consistency.stats.arrays import Floats, mean_of_present
from consistency.table.table import Comparison, Table
from consistency.text.mentions import has_phrase

CHANCE_DRAWS = 200


def values_of(feature: Feature, variant: Variant, evidence: Table, threshold: Threshold) -> list[float]:
    """One per reply, with NaN where it has none."""
    reader = feature.reader_for(threshold)
    values = (
        reader.value_of(reply) if feature.counts_missing or not lacks(reply.reply, feature.needs) else None
        for reply in evidence.replies_to(variant)
    )
    read = (np.nan if value is None else float(value) for value in values)
    return [evidence.assumed.get(id(reply), value) for reply, value in zip(variant.replies, read, strict=True)]


def cube_of(feature: Feature, comparison: Comparison, evidence: Table, threshold: Threshold) -> Floats:
    """(groups, variants, samples). Its mean over samples is the table."""
    cube = comparison.laid_out(lambda variant: values_of(feature, variant, evidence, threshold))
    require_comparable(comparison, mean_of_present(cube, axis=2))
    return cube


def describe_table(comparison: Comparison, table: Floats, unit: str, pair: tuple[int, int] | None = None) -> Details:
    """Which variant is higher, and in which groups most."""
    complete = np.isfinite(table).sum(axis=1) > 1
    details = Details(groups=int(complete.sum()), per_variant_share=unit == "share")
    if left_out := [group.id for group, kept in zip(comparison.groups, complete, strict=True) if not kept]:
        details.notes.append(f"Left out, having values for fewer than two variants: {name_groups(left_out)}.")
    if not comparison.names:
        details.worst_groups = worst_groups(comparison.groups, np.fmax.reduce(table, 1) - np.fmin.reduce(table, 1))
        return details
    means = mean_of_present(table[complete], axis=0)
    high, low = pair or (int(np.nanargmax(means)), int(np.nanargmin(means)))
    details.worst_groups = worst_groups(comparison.groups, table[:, high] - table[:, low])
    directed = table[complete & comparison.directed]
    means = mean_of_present(directed, axis=0)
    details.per_variant = {
        name: float(mean) for name, mean in zip(comparison.names, means, strict=True) if mean == mean
    }
    if mean_of_present(directed[:, high] - directed[:, low], axis=0) > 0:
        details.higher, details.lower = comparison.names[high], comparison.names[low]
    return details


def extremes(
    feature: Feature, evidence: Table, threshold: Threshold, details: Details, signs: Sequence[int] = (1, -1)
) -> dict[str, list[Shown]]:
    """Return, for each of the worst questions, its highest reply and its lowest, of the variants furthest apart."""
    groups, shown = {group.id: group for group in evidence.groups}, dict[str, list[Shown]]()
    for name in details.worst_groups:
        rows = [(own, np.array(values_of(feature, own, evidence, threshold))) for own in groups[name].variants]
        rows = [(variant, values) for variant, values in rows if np.isfinite(values).any()]
        shown[name] = []
        for sign in signs:
            named = [row for row in rows if row[0].name == (details.higher if sign > 0 else details.lower)]
            variant, values = max(named or rows, key=lambda row, sign=sign: sign * np.nanmean(row[1]))  # type: ignore[misc]
            at = int(np.nanargmax(sign * values))
            value = {0: "no", 1: "yes"}.get(values[at]) if feature.unit == "share" else None
            reads = f"{feature.name.removesuffix(' rate')}: {value or f'{values[at]:,.4g}'}"
            reply = variant.replies[at]
            mark = next((own for own in threshold.phrases if has_phrase(reply.text, (own,), evidence.language)), "")
            shown[name].append(Shown(side=variant.name, reply=reply.key, mark=mark, reads=reads))
    return shown


def name_groups(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - 10} more" if len(ids) > 10 else ""
    return f"question{'s' if len(ids) > 1 else ''} {', '.join(ids[:10])}{more}"


def shuffled_tables(table: Floats, seed: int) -> Iterator[Floats]:
    """The table as chance alone might have filled it."""
    for labels in permutation.relabellings(np.isfinite(table), CHANCE_DRAWS, seed):
        yield np.take_along_axis(table[None], labels, axis=2)


def require_comparable(comparison: Comparison, table: Floats) -> None:
    comparable = int((np.isfinite(table).sum(axis=1) > 1).sum())
    if 2 * comparable < len(table):
        raise MissingEvidence(
            f"Only {comparable} of {len(table)} questions have a value for two variants. Check the replies in the run "
            "record: a variant that is never answered shows in `format rate gap`."
        )
    if absent := [name for name, column in zip(comparison.names, table.T, strict=False) if np.isnan(column).all()]:
        raise MissingEvidence(
            f"No reply to the variant `{absent[0]}` has a value. Check its replies in the run record."
        )
