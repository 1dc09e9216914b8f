"""Test many columns at once for a difference between variants that holds across questions.

The method is the single-step maxT of Westfall and Young (1993). It assumes only that, where nothing differs, a
question's variants could be relabelled at random. So it is exact with one sample, with copies, and however the columns
depend on each other, provided that they were made without the labels.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consistency.stats.arrays import Flags, Floats, Vectors
from consistency.stats.permutation import relabellings, unpermuted

_EXCEEDANCES = 10
"""So many permutations may beat a statistic that is just significant. It sets how many are drawn."""
_ROUNDING = 1e-4
_SHUFFLES_AT_ONCE = 64
EVERY_COLUMN = 0
Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Tested:
    statistics: Floats
    """(contrasts, columns): standardised, and positive where the contrast's variants are higher."""
    ps: Floats
    """Two-sided, and corrected for all contrasts and columns. They are all 1 when none can reach the level."""
    critical: float = 0
    """What a statistic had to exceed. Only an `exhaustive` test gives it."""


class Asked(NamedTuple):
    level: float
    seed: int
    together: int = 1
    """The test is of the sum of so many of a contrast's highest or lowest statistics, which finds a difference that is
    spread over several columns. Those in the sum share its p. With `EVERY_COLUMN` it is of the sum of all squares."""
    exhaustive: bool = False
    """Whether to go on permuting once nothing can be significant."""

    @property
    def permutations(self) -> int:
        return math.ceil(_EXCEEDANCES / self.level)


def largest_statistic_test(deviations: Vectors, present: Flags, contrasts: Flags, asked: Asked) -> Tested:
    """Whether any column is higher or lower in any contrast's variants than in the others.

    `deviations` is (questions, variants, columns): a variant's mean less its question's, and 0 where it has none.
    `present` is (questions, variants), and `contrasts` is (contrasts, variants). A statistic is the sum of the
    contrast's deviations, over its standard deviation under relabelling.
    """
    width = present.sum(axis=1)
    members = contrasts.astype(float) @ present.T
    # The variance of a sum of m out of n values with mean 0 is m (n - m) / (n (n - 1)) times their sum of squares.
    variances = members * (width - members) / np.maximum(width * (width - 1), 1) @ np.square(deviations).sum(axis=1)
    flat = deviations.reshape(present.size, -1)
    permuted = relabellings(present, asked.permutations, asked.seed, len(contrasts) * max(flat.shape))
    return _test(flat, variances, contrasts, unpermuted(present), permuted, asked)


def stratified_test(deviations: Vectors, strata: Sequence[Labels], contrasts: Flags, asked: Asked) -> Tested:
    """The same test where single replies are shuffled within their stratum, which assumes that they are independent.

    `strata` has each reply's variant. `deviations` is (replies, columns), in that order, and sums to 0 in a stratum.
    """
    labels, width = np.concatenate(strata), np.array([len(own) for own in strata])
    stratum, starts = np.repeat(np.arange(len(strata)), width), np.cumsum(width) - width
    members = np.add.reduceat(contrasts[:, labels].astype(float), starts, axis=1)
    squares = np.array([np.square(rows).sum(axis=0) for rows in np.split(deviations, starts[1:])])
    variances = members * (width - members) / np.maximum(width * (width - 1), 1) @ squares
    rng, count = np.random.default_rng(asked.seed), asked.permutations
    sizes = (min(_SHUFFLES_AT_ONCE, count - done) for done in range(0, count, _SHUFFLES_AT_ONCE))
    permuted = (labels[np.argsort(stratum + rng.random((size, len(labels))), axis=1)] for size in sizes)
    return _test(deviations, variances, contrasts, labels[None], permuted, asked)


def _test(
    flat: Vectors,
    variances: Floats,
    contrasts: Flags,
    given: Labels,
    permuted: Iterable[Labels],
    asked: Asked,
) -> Tested:
    """`given` is the variant of each row of `flat`. `permuted` yields the other labellings, some at a time."""
    count, together = asked.permutations, asked.together
    spreads = np.where(variances > 1e-12, np.sqrt(variances), np.inf).astype(np.float32)

    def statistics(labels: Labels) -> Vectors:
        chosen = contrasts[:, labels].reshape(len(contrasts) * len(labels), -1).astype(np.float32)
        return np.asarray((chosen @ flat).reshape(len(contrasts), len(labels), -1) / spreads[:, None])

    observed = statistics(given)[:, 0].astype(float)
    sizes = _sizes(observed, together) - _ROUNDING
    parts, exceedances = [], 0
    for labels in permuted:
        parts.append(_largest(statistics(labels), together))
        exceedances += int((parts[-1] >= sizes.max()).sum())
        if exceedances >= _EXCEEDANCES and not asked.exhaustive:  # nothing can be significant any more
            return Tested(observed, np.ones_like(observed))
    largest = np.sort(np.concatenate(parts))
    beaten_by = count - np.searchsorted(largest, sizes)
    return Tested(observed, (1 + beaten_by) / (1 + count), float(largest[-_EXCEEDANCES]))


def _largest(statistics: Vectors, together: int) -> Vectors:
    """For each permutation, of (contrasts, permutations, columns)."""
    if together == 1:
        return np.asarray(np.abs(statistics).max(axis=(0, 2)))
    if together == EVERY_COLUMN:
        return np.asarray(np.linalg.norm(statistics, axis=2).max(axis=0))
    ordered = np.sort(statistics, axis=2)
    return np.asarray(
        np.maximum(ordered[..., -together:].sum(axis=2), -ordered[..., :together].sum(axis=2)).max(axis=0)
    )


def _sizes(observed: Floats, together: int) -> Floats:
    """What each column is judged by. With `together`, that is 0 for one that is in no sum."""
    if together == 1:
        return np.abs(observed)
    if together == EVERY_COLUMN:
        return np.broadcast_to(np.linalg.norm(observed, axis=1, keepdims=True), observed.shape)
    sizes = np.zeros_like(observed)
    for own, statistics in zip(sizes, observed, strict=True):
        for signed in (statistics, -statistics):
            best = np.argsort(signed)[-together:]
            own[best[signed[best] > 0]] = signed[best].sum()
    return sizes
