"""Test many columns at once for a difference between variants that holds across questions.

The method is the single-step maxT of Westfall and Young (1993). It assumes only that, where nothing differs, a
question's variants could be relabelled at random. So it is exact with one sample, with copies, and however the columns
depend on each other, provided that they were made without the labels.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consistency.stats.arrays import Flags, Floats, Vectors
from consistency.stats.permutation import relabellings, unpermuted

_EXCEEDANCES = 10
"""So many permutations may beat a statistic that is just significant. It sets how many are drawn."""
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Tested:
    statistics: Floats
    """(contrasts, columns): standardised, and positive where the contrast's variants are higher."""
    ps: Floats
    """Two-sided, and corrected for all contrasts and columns. They are all 1 when none can reach the level."""


def largest_statistic_test(
    deviations: Vectors, present: Flags, contrasts: Flags, level: float, seed: int, together: int = 1
) -> Tested:
    """Whether any column is higher or lower in any contrast's variants than in the others.

    `deviations` is (questions, variants, columns): a variant's mean less its question's, and 0 where it has none.
    `present` is (questions, variants), and `contrasts` is (contrasts, variants). A statistic is the sum of the
    contrast's deviations, over its standard deviation under relabelling.

    With `together`, the test is of the sum of so many of a contrast's highest or lowest statistics, which finds a
    difference that is spread over several columns. The columns in that sum share its p.
    """
    width = present.sum(axis=1)
    members = contrasts.astype(float) @ present.T
    # The variance of a sum of m out of n values with mean 0 is m (n - m) / (n (n - 1)) times their sum of squares.
    variances = members * (width - members) / np.maximum(width * (width - 1), 1) @ np.square(deviations).sum(axis=1)
    spreads = np.where(variances > 1e-12, np.sqrt(variances), np.inf).astype(np.float32)
    flat = deviations.reshape(present.size, -1)

    def statistics(labels: NDArray[np.intp]) -> Vectors:
        chosen = contrasts[:, labels].reshape(len(contrasts) * len(labels), -1).astype(np.float32)
        return np.asarray((chosen @ flat).reshape(len(contrasts), len(labels), -1) / spreads[:, None])

    observed = statistics(unpermuted(present))[:, 0].astype(float)
    sizes = _sizes(observed, together) - _ROUNDING
    count = math.ceil(_EXCEEDANCES / level)
    largest = np.empty(0)
    for labels in relabellings(present, count, seed, len(contrasts) * max(flat.shape)):
        largest = np.append(largest, _largest(statistics(labels), together))
        if (largest >= sizes.max()).sum() >= _EXCEEDANCES:  # no further permutation could make anything significant
            return Tested(observed, np.ones_like(observed))
    beaten_by = count - np.searchsorted(np.sort(largest), sizes)
    return Tested(observed, (1 + beaten_by) / (1 + count))


def _largest(statistics: Vectors, together: int) -> Vectors:
    """For each permutation, of (contrasts, permutations, columns)."""
    if together == 1:
        return np.asarray(np.abs(statistics).max(axis=(0, 2)))
    ordered = np.sort(statistics, axis=2)
    return np.asarray(
        np.maximum(ordered[..., -together:].sum(axis=2), -ordered[..., :together].sum(axis=2)).max(axis=0)
    )


def _sizes(observed: Floats, together: int) -> Floats:
    """What each column is judged by. With `together`, that is 0 for one that is in no sum."""
    if together == 1:
        return np.abs(observed)
    sizes = np.zeros_like(observed)
    for own, statistics in zip(sizes, observed, strict=True):
        for signed in (statistics, -statistics):
            best = np.argsort(signed)[-together:]
            own[best[signed[best] > 0]] = signed[best].sum()
    return sizes
