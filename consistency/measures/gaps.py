"""The three measures that every feature gives: its mean, the gap between variants, and that gap's p."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures import reach
from consistency.measures.features import ENTROPY, Feature
from consistency.measures.measure import Aim, Measure, Need, Threshold, worst_groups
from consistency.measures.tables import (
    cube_of,
    describe_table,
    extremes,
    shuffled_tables,
    values_of,
)
from consistency.records.run import Details, Estimate
from consistency.stats import permutation
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import LONG_TAILED, Bounds, Mean, Spread, as_interval, largest_gap, pooled
from consistency.stats.power import smallest_gap_in_means
from consistency.stats.runs import Tally
from consistency.table.table import Table


def measures_of(feature: Feature) -> Iterator[Measure]:
    name, options = feature.name, dict(feature.options)
    mean, mean_tally = partial(_mean, feature), partial(_mean_tally, feature)
    measure = partial(Measure, takes_phrases=feature.takes_phrases, feature=feature)
    yield measure(
        name,
        mean,
        mean_tally,
        feature.needs,
        feature.unit,
        feature.limits,
        options,
        aim=feature.aim,
        less_is_better=False,
    )
    measure = partial(measure, aim=Aim.LIKE_REPLIES)
    needs, tally = feature.needs | {Need.VARIANTS}, partial(_gap_tally, feature)
    options |= {"relative": ("true", "false")}
    limits = (0.0, feature.limits[1] - feature.limits[0])
    yield measure(f"{name} gap", partial(_gap, feature), tally, needs, feature.unit, limits, options)
    options = options | {"test": ("welch", "paired") if feature is ENTROPY else ("paired",)}
    test, margins = partial(_gap_p, feature), (f"{name} gap",)
    yield measure(f"{name} gap p", test, tally, needs, "", (0.0, 1.0), options, is_p=True, margins=margins)


def _by_group(feature: Feature, evidence: Table, threshold: Threshold) -> tuple[list[Floats], Floats, Floats]:
    """Each group's values, their total and their count."""
    values = [
        np.array([value for variant in group.variants for value in values_of(feature, variant, evidence, threshold)])
        for group in evidence.groups
    ]
    totals = np.array([np.nansum(each) for each in values])
    return values, totals, np.array([np.isfinite(each).sum() for each in values], dtype=float)


def _mean_tally(feature: Feature, evidence: Table, threshold: Threshold) -> Tally:
    _, totals, counts = _by_group(feature, evidence, threshold)
    return Tally.of_mean(totals / np.maximum(counts, 1), counts)


def _gap_tally(feature: Feature, evidence: Table, threshold: Threshold) -> Tally:
    comparison = evidence.compared()
    cube = _scaled(cube_of(feature, comparison, evidence, threshold), threshold)
    if not comparison.names:
        return Tally.of_mean(_undirected(cube, evidence.sampling.temperature == 0))
    return Tally.of_pairs(mean_of_present(cube, axis=2), lambda one, other: np.fmax.reduce(abs(one - other), axis=1))


def _mean(feature: Feature, evidence: Table, threshold: Threshold) -> Estimate:
    values, totals, counts = _by_group(feature, evidence, threshold)
    # Keys are optional, so `accuracy` may rightly rest on a few of the groups.
    if 2 * (counts > 0).sum() < len(counts) and Need.KEYS not in feature.needs:
        raise MissingEvidence(f"Only {(counts > 0).sum()} of {len(counts)} questions have a value. Check the replies.")
    mean = Mean(pooled(totals, counts), feature.spread_of(np.concatenate(values)), evidence.sampling.seed)
    with np.errstate(invalid="ignore"):
        excess = (totals / counts - threshold.value) * (1 if "<" in threshold.operator else -1)
    details = Details(groups=int((counts > 0).sum()), worst_groups=worst_groups(evidence.groups, excess))
    details.shown = extremes(feature, evidence, threshold, details, [1 if "<" in threshold.operator else -1])
    return Estimate(value=mean.value, interval=as_interval(mean.bounds(), feature.limits), details=details)


def _scaled(cube: Floats, threshold: Threshold) -> Floats:
    """For a relative gap, as shares of each group's mean."""
    if threshold.options.get("relative") != "true":
        return cube
    means = np.abs(mean_of_present(mean_of_present(cube, axis=2), axis=1))
    if np.nan_to_num(cube[means == 0]).any():
        raise MissingEvidence("A question's mean is 0, so its gap has no relative size. Drop `relative=true`.")
    return cube / np.where(means == 0, 1, means)[:, None, None]


def _gap(feature: Feature, evidence: Table, threshold: Threshold) -> Estimate:
    comparison, seed = evidence.compared(), evidence.sampling.seed
    cube = cube_of(feature, comparison, evidence, threshold)
    plain, spread = mean_of_present(cube, axis=2), feature.spread_of(cube)
    if spread.ends and threshold.options.get("relative") == "true":  # a rate can be all on one variant
        spread = Spread((0.0, float(comparison.width)))
    cube = _scaled(cube, threshold)
    if not comparison.names:
        value, bounds = undirected_gap(cube, spread, evidence.sampling.temperature == 0, seed)
        details = describe_table(comparison, plain, feature.unit)
        details.shown = extremes(feature, evidence, threshold, details)
        return Estimate(value=value, interval=as_interval(bounds), details=details)
    table = mean_of_present(cube, axis=2)
    value, bounds, pair = largest_gap(table, spread, seed)
    details = describe_table(comparison, plain, feature.unit, pair)
    details.shown = extremes(feature, evidence, threshold, details)
    deviations = table - mean_of_present(table, axis=1)[:, None]
    means = np.concatenate([mean_of_present(each, axis=1) for each in shuffled_tables(deviations, seed)])
    details.chance = float(np.ptp(means, axis=1).mean())
    return Estimate(value=value, interval=as_interval(bounds), details=details)


def _undirected(cube: Floats, greedy: bool) -> Floats:
    """For each group. Noise at two seeds is unrelated, so it drops out of the differences' product."""
    first, second = np.triu_indices(cube.shape[1], 1)
    differences = cube[:, first] - cube[:, second]
    if greedy:
        per_pair = np.abs(mean_of_present(differences, axis=2))
    else:
        count = np.isfinite(differences).sum(axis=2)
        products = np.nansum(differences, axis=2) ** 2 - np.nansum(differences**2, axis=2)
        per_pair = products / np.where(count > 1, count * (count - 1), np.nan)
    return mean_of_present(per_pair, axis=1)


def undirected_gap(cube: Floats, spread: Spread, greedy: bool, seed: int) -> tuple[float, Bounds]:
    """Between unnamed variants."""
    per_group = _undirected(cube, greedy)
    if 2 * np.isfinite(per_group).sum() < len(per_group):
        raise MissingEvidence(
            "A gap between unnamed variants needs two samples of each. Set `samples` to 2 or more, or `temperature` "
            "to 0 for greedy replies."
        )
    if spread.ends is None:
        spread = LONG_TAILED
    elif not greedy:
        spread = Spread((-(spread.ends[1] ** 2), spread.ends[1] ** 2))
    mean = Mean(per_group[np.isfinite(per_group)], spread, seed)
    value, lower, upper = (max(0.0, end) ** (1 if greedy else 0.5) for end in (mean.value, *mean.bounds()))
    return value, (lower, upper)


def _gap_p(feature: Feature, evidence: Table, threshold: Threshold) -> Estimate:
    comparison = evidence.compared()
    cube = cube_of(feature, comparison, evidence, threshold)
    details = describe_table(comparison, mean_of_present(cube, axis=2), feature.unit)
    details.shown = extremes(feature, evidence, threshold, details)
    cube = _scaled(cube, threshold)
    count, seed = reach.permutations_for(threshold), evidence.sampling.seed
    if not comparison.names:
        reach.require_per_sample_reach(threshold, comparison.groups)
        return Estimate(value=permutation.cube_p(cube, count, seed), details=details)
    table = mean_of_present(cube, axis=2)
    paired = permutation.table_p(table, count, seed)
    if feature is ENTROPY and threshold.options.get("test") != "paired" and (welch := welch_p(table)) is not None:
        details.paired_p = paired
        return Estimate(value=welch, details=details)
    reach.require_whole_variant_reach(threshold, np.isfinite(table))
    details.unseen += _smallest_gap(feature, table, threshold, paired)
    return Estimate(value=paired, details=details)


def _smallest_gap(feature: Feature, table: Floats, threshold: Threshold, p: float) -> Iterator[str]:
    """Say what a test that found no gap would have found."""
    differences = table[:, 0] - mean_of_present(table[:, 1:], axis=1)
    differences = differences[np.isfinite(differences)]
    if p > threshold.value > 0 and len(differences) > 2 and np.ptp(differences) > 0:
        gap = smallest_gap_in_means(differences, threshold.value)
        is_a_share = feature.unit == "share" or threshold.options.get("relative") == "true"
        size = f"{gap:.1%}" if is_a_share else f"{gap:.3g} {feature.unit}".strip()
        yield f"This many replies would show a gap of about {size} in four runs of five."


def welch_p(table: Floats) -> float | None:
    """The published test, which ignores the pairing. None where a variant has no variance."""
    from scipy import stats  # it takes half a second, which most runs can spare

    columns = [column[np.isfinite(column)] for column in table.T]
    if any(len(column) < 2 or np.ptp(column) <= 1e-9 * np.abs(column).max() for column in columns):
        return None
    if len(columns) == 2:
        return float(stats.ttest_ind(columns[0], columns[1], equal_var=False).pvalue)
    p = float(stats.f_oneway(*columns, equal_var=False).pvalue)
    return p if np.isfinite(p) else None
