"""Exact permutation tests on scores of -1, 0 and 1, for two sets of independent replies."""

from collections.abc import Sequence
from math import comb

import numpy as np

from consistency.stats.arrays import Floats

Scores = Sequence[int]


def _null(first: Scores, second: Scores) -> Floats:
    """The chance of each sum of `first`, from -len(first) up, were the scores dealt to the two sets at random."""
    size, scores = len(first), [*first, *second]
    low, none, high = map(scores.count, (-1, 0, 1))
    ways = np.zeros(2 * size + 1)
    for highs in range(min(high, size) + 1):
        for lows in range(min(low, size - highs) + 1):
            ways[size + highs - lows] += comb(high, highs) * comb(low, lows) * comb(none, size - highs - lows)
    return ways / comb(len(scores), size)


def higher_p(strata: Sequence[tuple[Scores, Scores]]) -> float:
    """One-sided: that the first sets score so high, with scores dealt within each stratum.

    For one stratum of two distinct scores this is Fisher's exact test.
    """
    null, observed = np.ones(1), 0
    for first, second in strata:
        null, observed = np.convolve(null, _null(first, second)), observed + len(first) + sum(first)
    return min(1.0, float(null[observed:].sum()))


def smallest_p(first: int, second: int) -> float:
    """For sets of these sizes."""
    return 1 / comb(first + second, first)
