"""The three measures that every feature gives: its mean, the gap between variants, and that gap's p."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from scipy import stats

from consistency.measures import permutation
from consistency.measures.evidence import (
    Claim,
    Comparison,
    Evidence,
    Floats,
    Measure,
    MissingEvidence,
    Need,
    mean_of_present,
    worst_groups,
)
from consistency.measures.features import ENTROPY, Feature
from consistency.measures.intervals import Bounds, Mean, Spread, as_interval, largest_gap, pooled
from consistency.measures.tables import describe_table, require_comparable, shuffled_tables, values_of, variant_table
from consistency.records.run import Details, Estimate

MORE_SAMPLES = "Add groups, and set `samples` to 2 or more."


def measures_of(feature: Feature) -> Iterator[Measure]:
    name, options, phrases = feature.name, dict(feature.options), feature.takes_phrases
    yield Measure(name, partial(_mean, feature), feature.needs, feature.unit, feature.limits, options, phrases)
    needs = feature.needs | {Need.VARIANTS}
    options |= {"relative": ("true", "false")}
    limits = (0.0, feature.limits[1] - feature.limits[0])
    yield Measure(f"{name} gap", partial(_gap, feature), needs, feature.unit, limits, options, phrases)
    tests = ("welch", "paired") if feature is ENTROPY else ("paired",)
    yield Measure(f"{name} gap p", partial(_gap_p, feature), needs, "", (0.0, 1.0), options | {"test": tests}, phrases)


def _mean(feature: Feature, evidence: Evidence, claim: Claim) -> Estimate:
    values = [values_of(feature, group, evidence, claim) for group in evidence.groups]
    totals = np.array([np.nansum(each) for each in values])
    counts = np.array([np.isfinite(each).sum() for each in values], dtype=float)
    if 2 * (counts > 0).sum() < len(counts) and Need.KEYS not in feature.needs:
        raise MissingEvidence(f"Only {(counts > 0).sum()} of {len(counts)} groups have a value. Check the replies.")
    mean = Mean(pooled(totals, counts), feature.spread_of(values), evidence.sampling.seed)
    with np.errstate(invalid="ignore"):
        excess = (totals / counts - claim.threshold) * (1 if "<" in claim.operator else -1)
    details = Details(groups=int((counts > 0).sum()), worst_groups=worst_groups(evidence.groups, excess))
    return Estimate(value=mean.value, interval=as_interval(mean.bounds(), feature.limits), details=details)


def _compared_values(feature: Feature, evidence: Evidence, claim: Claim) -> tuple[Comparison, list[Floats], Floats]:
    """Also the table of plain means, which the report shows even for a relative gap."""
    comparison = evidence.compared()
    values = [values_of(feature, group, evidence, claim) for group in comparison.groups]
    table = variant_table(comparison, values)
    require_comparable(comparison, table)
    if claim.options.get("relative") == "true":
        means = np.abs(mean_of_present(table, axis=1))
        if any(mean == 0 and np.nan_to_num(each).any() for each, mean in zip(values, means, strict=True)):
            raise MissingEvidence("A group's mean is 0, so its gap has no relative size. Drop `relative=true`.")
        values = [each / (mean or 1) for each, mean in zip(values, means, strict=True)]
    return comparison, values, table


def _gap(feature: Feature, evidence: Evidence, claim: Claim) -> Estimate:
    comparison, values, plain = _compared_values(feature, evidence, claim)
    spread = Spread(skewed=True) if claim.options.get("relative") == "true" else feature.spread_of(values)
    seed = evidence.sampling.seed
    if not comparison.names:
        greedy = evidence.sampling.temperature == 0
        value, bounds = undirected_gap(values, spread, greedy, seed)
        return Estimate(
            value=value, interval=as_interval(bounds), details=describe_table(comparison, plain, feature.unit)
        )
    table = variant_table(comparison, values)
    value, bounds, pair = largest_gap(table, spread, seed)
    details = describe_table(comparison, plain, feature.unit, pair)
    deviations = table - mean_of_present(table, axis=1)[:, None]
    means = np.concatenate([mean_of_present(each, axis=1) for each in shuffled_tables(deviations, seed)])
    details.chance = float(np.ptp(means, axis=1).mean())
    return Estimate(value=value, interval=as_interval(bounds), details=details)


def undirected_gap(values: Sequence[Floats], spread: Spread, greedy: bool, seed: int) -> tuple[float, Bounds]:
    """Between unnamed variants. Noise at two seeds is unrelated, so it drops out of the differences' product."""
    per_group = []
    for each in values:
        first, second = np.array(list(combinations(range(len(each)), 2))).T
        differences = each[first] - each[second]
        if greedy:
            per_pair = np.abs(mean_of_present(differences, axis=1))
        else:
            count = np.isfinite(differences).sum(axis=1)
            products = np.nansum(differences, axis=1) ** 2 - np.nansum(differences**2, axis=1)
            per_pair = products / np.where(count > 1, count * (count - 1), np.nan)
        per_group.append(mean_of_present(per_pair, axis=0))
    found = np.array(per_group)[np.isfinite(per_group)]
    if not len(found):
        raise MissingEvidence("A gap between unnamed variants needs two samples of each. Set `samples` to 2 or more.")
    if spread.ends is None:
        spread = Spread(skewed=True)
    elif not greedy:
        spread = spread.of_differences()
    mean = Mean(found, spread, seed)
    value, lower, upper = (max(0.0, end) ** (1 if greedy else 0.5) for end in (mean.value, *mean.bounds()))
    return value, (lower, upper)


def _gap_p(feature: Feature, evidence: Evidence, claim: Claim) -> Estimate:
    comparison, values, plain = _compared_values(feature, evidence, claim)
    details = describe_table(comparison, plain, feature.unit)
    count, seed = permutation.permutations_for(claim), evidence.sampling.seed
    if not comparison.names:
        kernels = [scalar_kernel(each) for each in values]
        permutation.require_reach(claim, permutation.per_sample_arrangements(kernels), MORE_SAMPLES)
        return Estimate(value=permutation.per_sample_p(kernels, count, seed), details=details)
    table = variant_table(comparison, values)
    paired = permutation.table_p(table, count, seed)
    if feature is ENTROPY and claim.options.get("test") != "paired" and (welch := welch_p(table)) is not None:
        details.paired_p = paired
        return Estimate(value=welch, details=details)
    permutation.require_reach(claim, permutation.whole_variant_arrangements(np.isfinite(table)), "Add groups.")
    return Estimate(value=paired, details=details)


def scalar_kernel(values: Floats) -> Floats:
    deviations = np.nan_to_num(values - mean_of_present(values, axis=0))
    return np.multiply.outer(deviations, deviations)


def welch_p(table: Floats) -> float | None:
    """The published test, which ignores the pairing. None where a variant has no variance."""
    columns = [column[np.isfinite(column)] for column in table.T]
    if any(len(column) < 2 or np.ptp(column) <= 1e-9 * np.abs(column).max() for column in columns):
        return None
    if len(columns) == 2:
        return float(stats.ttest_ind(columns[0], columns[1], equal_var=False).pvalue)
    p = float(stats.f_oneway(*columns, equal_var=False).pvalue)
    return p if np.isfinite(p) else None
