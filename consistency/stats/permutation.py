"""Permutation tests. Each has one statistic over all variants, so more variants raise no more false alarms."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from consistency.stats.arrays import Flags, Floats, mean_of_present

PERMUTATIONS = 1999
_CHUNK = 2_000_000
_FEW = 8
"""Up to so many variants, one product for each is quickest."""


def chunks(total: int, cost: int) -> list[int]:
    """Sizes that add up to `total`, each small enough to hold in memory at `cost` numbers apiece."""
    size = max(1, _CHUNK // max(cost, 1))
    return [min(size, total - start) for start in range(0, total, size)]


def permutation_p(observed: float, permuted: Floats, scale: float) -> float:
    """Ties and NaN count against significance. `scale` says how large the rounding that could hide a tie may be."""
    below = (permuted < observed - 1e-9 * max(scale, abs(observed))).sum()
    return float((1 + len(permuted) - below) / (1 + len(permuted)))


def relabellings(present: Flags, count: int, seed: int, cost: int = 0) -> Iterator[NDArray[np.intp]]:
    """Arrays of (permutations, groups, variants): the label that each variant gets, among those its group has."""
    rng = np.random.default_rng(seed)
    complete = bool(present.all())
    patterns, kinds = (present[:0], present[:0]) if complete else np.unique(present, axis=0, return_inverse=True)
    for size in chunks(count, max(present.size, cost)):
        labels = np.tile(np.arange(present.shape[1]), (size, len(present), 1))
        for kind, pattern in enumerate(patterns):
            rows, columns = np.ix_(kinds.ravel() == kind, pattern)
            labels[:, rows, columns] = rng.permuted(labels[:, rows, columns], axis=2)
        yield rng.permuted(labels, axis=2) if complete else labels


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


def _cell_statistic(vectors: sparse.csr_array, present: Flags) -> Callable[[NDArray[np.intp]], float]:
    """For one permutation. It visits each stored number once, where `variant_totals` does so for every label."""
    groups, width = present.shape
    cells, size = vectors.tocoo(), vectors.shape[1]
    sums = sparse.csr_array((cells.data, (cells.row // width, cells.col)), shape=(groups, size))
    expected = np.ravel((present / np.maximum(present.sum(axis=1, keepdims=True), 1)).T @ sums)
    counts, columns = np.diff(vectors.indptr), vectors.indices.astype(np.intp)

    def statistic(labels: NDArray[np.intp]) -> float:
        places = np.repeat(labels.ravel() * size, counts) + columns
        deviations = np.bincount(places, vectors.data, width * size) - expected
        return float(deviations @ deviations)

    return statistic


def whole_variant_p(vectors: sparse.csr_array | Floats, present: Flags, count: int, seed: int) -> float:
    """Permute whole variants within groups. The statistic is the squared length of the variants' summed deviations."""

    by_cells = _cell_statistic(vectors, present) if sparse.issparse(vectors) and present.shape[1] > _FEW else None

    def statistic(labels: NDArray[np.intp]) -> Floats:
        if by_cells:
            return np.array([by_cells(each) for each in labels])
        return np.asarray(sum(np.square(totals).sum(axis=0) for totals in variant_totals(vectors, present, labels)))

    permuted = np.concatenate([statistic(labels) for labels in relabellings(present, count, seed, vectors.shape[1])])
    return permutation_p(float(statistic(unpermuted(present))[0]), permuted, float((vectors * vectors).sum()))


def table_p(table: Floats, count: int, seed: int) -> float:
    """`whole_variant_p` for one number per group and variant; NaN where there is none."""
    present = np.isfinite(table)
    deviations = np.nan_to_num(table - mean_of_present(table, axis=1)[:, None])
    return whole_variant_p(deviations.reshape(-1, 1), present, count, seed)


def cube_p(cube: Floats, count: int, seed: int) -> float:
    """`per_sample_p` for one number per group, variant and sample; NaN where there is none."""
    rng = np.random.default_rng(seed)
    present = np.asarray(np.isfinite(cube).any(axis=2))
    deviations = np.nan_to_num(cube - mean_of_present(cube, axis=1)[:, None])
    permuted = np.zeros(count)
    for width in np.unique(present.sum(axis=1)[present.any(axis=1)]):
        alike = present & (present.sum(axis=1) == width)[:, None]
        stack = deviations[alike].reshape(-1, width, cube.shape[2])
        permuted += np.concatenate([_shuffled_squares(stack, size, rng) for size in chunks(count, stack.size)])
    return permutation_p(float(np.square(deviations.sum(axis=2)).sum()), permuted, float(np.square(deviations).sum()))


def _shuffled_squares(deviations: Floats, count: int, rng: np.random.Generator) -> Floats:
    """For each permutation, the sum of the squares of every group's and variant's total."""
    if deviations.shape[1] == 2:  # two deviations from their mean differ only in sign, and signs are cheap to draw
        signs = 2 * rng.integers(2, size=(count, *deviations[:, 0].shape), dtype=np.int8) - 1
        return np.asarray(2 * np.square(np.einsum("pgs,gs->pg", signs, deviations[:, 0])).sum(axis=1))
    shuffled = rng.permuted(np.broadcast_to(deviations, (count, *deviations.shape)), axis=2)
    return np.asarray(np.square(np.einsum("pgvs->pgv", shuffled)).sum(axis=(1, 2)))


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
    return permutation_p(observed, permuted, scale)
