"""An exact test for two sets of independent replies."""

from collections.abc import Sequence
from math import comb

import numpy as np


def higher_p(first: Sequence[float], second: Sequence[float]) -> float:
    """One-sided: the chance that `first` ranks so high, were the values dealt to the two sets at random.

    This is the Wilcoxon-Mann-Whitney test, with its exact distribution under ties (Streitberg and Röhmel's shift
    algorithm). For values of 0 and 1 it is Fisher's exact test.
    """
    values, ordered = [*first, *second], np.sort([*first, *second])
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right") + 1  # twice the midranks
    size, total = len(first), int(ranks.sum())
    ways = np.zeros((size + 1, total + 1))  # by how many values `first` has been dealt, and the sum of their ranks

    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, : total + 1 - rank].copy()
    return min(1.0, float(ways[size, ranks[:size].sum() :].sum() / comb(len(ranks), size)))


def dominance(first: Sequence[float], second: Sequence[float]) -> float:
    """Cliff's delta: how much more often a value of `first` is above one of `second` than below it.

    For values of 0 and 1 it is the difference of the two rates.
    """
    return float(np.sign(np.subtract.outer(first, second, dtype=float)).mean()) if first and second else 0.0
