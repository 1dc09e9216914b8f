"""Did a measure change between two runs on the same groups, by more than noise?

If the runs differ only by noise, it does not matter which of them each group's replies came from. So the test swaps
the two runs within groups, at random, and sees how often that gives as large a change.
"""

import math

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures.dimensions import view
from consistency.measures.measure import Measure, Tally, Threshold
from consistency.stats.permutation import PERMUTATIONS, chunks
from consistency.table.table import Table


def change_p(measure: Measure, threshold: Threshold, before: Table, after: Table, level: float) -> tuple[float, float]:
    """One-sided p-values for a rise and for a fall. For a `p` measure, that is of the gap that it tests."""
    both = view(before.joined(after), threshold)
    tally = measure.tally(both, threshold)
    groups = tally.rows.shape[0] // 2
    if 0.5**groups > level:
        raise MissingEvidence(
            f"{groups} questions cannot show a change at the level of {level:.2g}. "
            f"That takes at least {math.ceil(-math.log2(level))}."
        )
    return swapped_runs_p(tally, level, after.sampling.seed)


def swapped_runs_p(tally: Tally, level: float, seed: int) -> tuple[float, float]:
    """Return the p of a rise and of a fall. The tally has one run's questions, and then the same in the other run."""
    groups = tally.rows.shape[0] // 2
    first, second = tally.rows[:groups], tally.rows[groups:]
    old, new, gain = first.sum(axis=0)[None], second.sum(axis=0)[None], second - first
    rng, draws = np.random.default_rng(seed), max(PERMUTATIONS, math.ceil(20 / level))
    swaps = (rng.integers(2, size=(size, groups)) for size in chunks(draws, groups + old.size))
    with np.errstate(invalid="ignore", divide="ignore"):
        was, now = tally.size(old)[0], tally.size(new)[0]
        changes = np.concatenate(
            [tally.size(new - moved) - tally.size(old + moved) for moved in (s @ gain for s in swaps)]
        )
    # Ties, within rounding, and swaps that leave no value count against a change.
    rounding = 1e-9 * max(abs(was), abs(now), 1e-3)
    below, above = (changes < now - was - rounding).sum(), (changes > now - was + rounding).sum()
    return float(1 - below / (1 + draws)), float(1 - above / (1 + draws))
