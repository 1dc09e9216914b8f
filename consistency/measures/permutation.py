"""Permutation tests. Each has one statistic over all variants, so more variants raise no more false alarms."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from consistency.measures.evidence import Claim, Floats, MissingEvidence
from consistency.measures.intervals import chunks

Flags = NDArray[np.bool_]

PERMUTATIONS = 1999
_MOST_PERMUTATIONS = 199_999


def permutations_for(claim: Claim) -> int:
    """Enough to resolve the threshold."""
    return min(_MOST_PERMUTATIONS, max(PERMUTATIONS, math.ceil(20 / max(claim.threshold, 1e-9)) - 1))


def require_reach(claim: Claim, log_arrangements: float, remedy: str) -> None:
    """A test whose smallest possible p cannot cross the threshold has its verdict before any reply is seen."""
    smallest = math.exp(-log_arrangements)
    if claim.holds(smallest) == claim.holds(1.0):
        raise MissingEvidence(
            f"Too little evidence: p cannot fall below {smallest:.3g} here, so it cannot cross {claim.threshold:g}. "
            f"{remedy}"
        )
    if claim.holds(1 / (1 + _MOST_PERMUTATIONS)) == claim.holds(1.0):
        raise MissingEvidence(f"A permutation test cannot resolve {claim.threshold:g}. Use 0.00001 or more.")


def whole_variant_arrangements(present: Flags) -> float:
    """The log of how many relabellings differ in more than a renaming of the variants."""
    logs = [math.lgamma(count + 1) for count in present.sum(axis=1)]
    return sum(logs) - max(logs, default=0)


def per_sample_arrangements(kernels: Sequence[Floats]) -> float:
    return sum(math.lgamma(kernel.shape[0] + 1) * (kernel.shape[1] - 1) for kernel in kernels)


def _p(observed: float, permuted: Floats, scale: float) -> float:
    """Ties count against significance, and `scale` says how large the rounding that could hide one may be."""
    return float((1 + (permuted >= observed - 1e-9 * max(scale, abs(observed))).sum()) / (1 + len(permuted)))


def relabellings(present: Flags, count: int, seed: int, cost: int = 0) -> Iterator[NDArray[np.intp]]:
    """Arrays of (permutations, groups, variants): the label that each variant gets, among those its group has."""
    rng = np.random.default_rng(seed)
    patterns, kinds = np.unique(present, axis=0, return_inverse=True)
    for size in chunks(count, max(present.size, cost)):
        labels = np.tile(np.arange(present.shape[1]), (size, len(present), 1))
        for kind, pattern in enumerate(patterns):
            block = (slice(None), *np.ix_(kinds.ravel() == kind, pattern))
            labels[block] = rng.permuted(labels[block], axis=2)
        yield labels


def variant_totals(vectors: sparse.csr_array | Floats, present: Flags, labels: NDArray[np.intp]) -> Iterator[Floats]:
    """For each label, (dimensions, permutations): the sum over groups of its deviation from its group's mean.

    `vectors` has a row for each group and variant, in that order.
    """
    share = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    for label in range(present.shape[1]):
        weights = ((labels == label) & present) - share * present[:, [label]]
        yield np.asarray(vectors.T @ np.ascontiguousarray(weights.reshape(len(labels), -1).T))


def unpermuted(present: Flags) -> NDArray[np.intp]:
    return np.tile(np.arange(present.shape[1]), (1, len(present), 1))


def whole_variant_p(vectors: sparse.csr_array | Floats, present: Flags, count: int, seed: int) -> float:
    """Permute whole variants within groups. The statistic is the squared length of the variants' summed deviations."""

    def statistic(labels: NDArray[np.intp]) -> Floats:
        return np.asarray(sum(np.square(totals).sum(axis=0) for totals in variant_totals(vectors, present, labels)))

    permuted = np.concatenate([statistic(labels) for labels in relabellings(present, count, seed, vectors.shape[1])])
    return _p(float(statistic(unpermuted(present))[0]), permuted, float((vectors * vectors).sum()))


def table_p(table: Floats, count: int, seed: int) -> float:
    """`whole_variant_p` for one number per group and variant; NaN where there is none."""
    present = np.isfinite(table)
    deviations = np.nan_to_num(table - np.nanmax(np.where(present, table, -np.inf), axis=1, keepdims=True))
    return whole_variant_p(deviations.reshape(-1, 1), present, count, seed)


def per_sample_p(kernels: Sequence[Floats], count: int, seed: int) -> float:
    """Permute separately within each group and sample, which keeps replies that share a seed together.

    A kernel is (variants, samples, variants, samples): the likeness of two of a group's replies. The statistic is the
    sum, over groups, of the likeness among one variant's replies at different samples.
    """
    rng = np.random.default_rng(seed)
    observed, scale, permuted = 0.0, 0.0, np.zeros(count)
    for shape in sorted({kernel.shape for kernel in kernels}):
        stack = np.stack([kernel for kernel in kernels if kernel.shape == shape])
        groups, variants, samples = stack.shape[:3]
        identity = np.arange(variants)
        blocks = {(i, j): stack[:, :, i, :, j].ravel() for i, j in combinations(range(samples), 2)}
        starts = np.arange(groups)[:, None] * variants**2
        observed += sum(block[starts + identity * (variants + 1)].sum() for block in blocks.values())
        scale += float(np.abs(stack).mean()) * groups
        done = 0
        for size in chunks(count, groups * variants * samples):
            orders = rng.permuted(np.broadcast_to(identity, (samples, size, groups, variants)), axis=3)
            for (i, j), block in blocks.items():
                permuted[done : done + size] += block[starts + orders[i] * variants + orders[j]].sum(axis=(1, 2))
            done += size
    return _p(observed, permuted, scale)
