"""The smallest gap that a test would have found in four runs of five."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from consistency.stats.arrays import Floats

POWER = 0.8
_TRIALS, _MOST_QUESTIONS = 200, 400


def critical_value(level: float) -> float:
    """Return that of a single normal statistic, two-sided."""
    return float(-special.ndtri(level / 2))


def smallest_gap_in_means(differences: Floats, level: float) -> float:
    """Return it for a paired test at this level, from each question's difference between two variants."""
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return float((critical_value(level) + special.ndtri(POWER)) * error)


def smallest_gap_in_rates(samples: Sequence[Sequence[int]], critical: float, by_reply: bool) -> float | None:
    """Return it for the statistic of `many.py`, by simulation, or None if even all against none would be missed.

    `samples` has each question's numbers of replies. The first variant is told something less often than the others,
    in every question. The two rates lie on either side of a half, where a gap is hardest to see. `by_reply` is whether
    single replies are shuffled, and not whole variants.
    """
    rng, width = np.random.default_rng(0), max(map(len, samples))
    counts = np.array([[*own, *[0] * (width - len(own))] for own in samples[:_MOST_QUESTIONS]])
    repeats, variants = len(samples) / len(counts), (counts > 0).sum(axis=1)
    for points in range(1, 101):
        rates = np.where(np.arange(width) == 0, 100 - points, 100 + points) / 200
        told = rng.binomial(counts, rates, (_TRIALS, *counts.shape))
        if by_reply:
            total, first = counts.sum(axis=1), counts[:, 0]
            share = told.sum(axis=2) / total
            sums, variances = told[..., 0] - first * share, first * (total - first) / (total - 1) * share * (1 - share)
        else:
            means = told / np.maximum(counts, 1)
            deviations = (means - (means.sum(axis=2) / variants)[..., None]) * (counts > 0)
            sums, variances = deviations[..., 0], np.square(deviations).sum(axis=2) / variants
        statistics = np.abs(sums.sum(axis=1)) * np.sqrt(repeats / np.maximum(variances.sum(axis=1), 1e-12))
        if (statistics >= critical - 1e-6).mean() >= POWER:
            return points / 100
    return None
