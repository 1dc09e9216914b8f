"""The paired test between two runs on the same questions.

If the runs differ only by noise, it does not matter which of them each question's replies came from. So they are
relabelled within questions, as two variants would be.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from consistency.stats.arrays import Floats
from consistency.stats.permutation import PERMUTATIONS, permutation_p, relabellings


@dataclass(frozen=True)
class Tally:
    """A measure as a function of sums over groups, so that it is cheap to compute on other mixes of groups."""

    rows: Floats | sparse.csr_array
    """One for each group."""
    size: Callable[[Floats], Floats]
    """From several sums of rows to a number for each that rises and falls with the measure, or with a p's gap."""

    @classmethod
    def of_mean(cls, values: Floats, weights: Floats | float = 1) -> "Tally":
        present = np.isfinite(values) * weights
        return cls(np.column_stack([np.nan_to_num(values) * present, present]), lambda sums: sums[:, 0] / sums[:, 1])

    @classmethod
    def of_pairs(cls, table: Floats, size: Callable[[Floats, Floats], Floats]) -> "Tally":
        """`size` is given (sums, pairs) twice: every pair's two means, over the groups that have both."""
        first, second = (table[:, columns] for columns in np.triu_indices(table.shape[1], 1))
        both = np.isfinite(first + second)

        def of_sums(sums: Floats) -> Floats:
            one, other, count = np.split(sums, 3, axis=1)
            return size(one / count, other / count)

        return cls(np.hstack([np.where(both, first, 0), np.where(both, second, 0), both]), of_sums)


def swapped_runs_p(tally: Tally, level: float, seed: int) -> tuple[float, float]:
    """Return the p of a rise and of a fall. The tally has one run's questions, and then the same in the other run."""
    questions = tally.rows.shape[0] // 2
    first, second = tally.rows[:questions], tally.rows[questions:]
    old, new, gain = first.sum(axis=0)[None], second.sum(axis=0)[None], second - first
    count = max(PERMUTATIONS, math.ceil(20 / level))
    labels = relabellings(np.ones((questions, 2), dtype=bool), count, seed, old.size)
    with np.errstate(invalid="ignore", divide="ignore"):
        was, now = tally.size(old)[0], tally.size(new)[0]
        moves = (swapped[:, :, 0] @ gain for swapped in labels)
        changes = np.concatenate([tally.size(new - moved) - tally.size(old + moved) for moved in moves])
    scale = max(abs(was), abs(now), 1e-3)
    return permutation_p(now - was, changes, scale), permutation_p(was - now, -changes, scale)
