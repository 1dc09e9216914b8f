"""90% intervals over groups. Every function takes one value, or one row, per group."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np
from scipy import special

from consistency.errors import MissingEvidence
from consistency.stats.arrays import Floats

TAIL = 0.05
Bounds = tuple[float, float]

_RESAMPLES = 1999
# With more groups than this, skew no longer moves a bound enough to be worth the memory.
_MOST_RESAMPLED = 2000


@dataclass(frozen=True)
class Spread:
    """How the values of a measure are spread, which decides how its interval is taken."""

    ends: Bounds | None = None
    """For a rate: a pseudo-group stands at each end, so that identical values do not give a zero width."""
    unseen: Bounds | None = None
    """For skewed values: the bootstrap-t, widened below and above by this many more groups like the most extreme.

    A resample cannot hold a tail that the sample missed. benchmarks/calibration.py measures what the sizes achieve.
    """

    def of_differences(self) -> "Spread":
        return Spread((self.ends[0] - self.ends[1], self.ends[1] - self.ends[0])) if self.ends else self


RATE = Spread(ends=(0.0, 1.0))
SKEWED = Spread(unseen=(0.5, 0.5))
LONG_TAILED = Spread(unseen=(0.0, 3.0))


class Mean:
    """The mean of one value per group, and its one-sided bounds."""

    def __init__(self, values: Floats, spread: Spread, seed: int = 0) -> None:
        self.value = float(values.mean())
        self._ends = spread.ends or (-np.inf, np.inf)
        values = np.append(values, spread.ends or ())
        self._centre, self._count = float(values.mean()), len(values)
        self.error = float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.inf
        resample = spread.unseen and 0 < self.error < np.inf and len(values) <= _MOST_RESAMPLED
        extreme = float(np.abs(values - self._centre).max()) / len(values)
        self._below, self._above = (extreme * groups for groups in spread.unseen or (0, 0))
        self._pivots = _bootstrap_pivots((values - self._centre) / values.std(ddof=1), seed) if resample else None

    def lower(self, tail: float = TAIL) -> float:
        return max(self._ends[0], min(self.value, self._centre - self._reach(tail, 1) - self._below))

    def upper(self, tail: float = TAIL) -> float:
        return min(self._ends[1], max(self.value, self._centre + self._reach(tail, -1) + self._above))

    def bounds(self) -> Bounds:
        return self.lower(), self.upper()

    def _reach(self, tail: float, side: int) -> float:
        critical = student(tail, self._count)
        if self._pivots is not None:
            # Never narrower than Student's: with few groups the resamples understate the short side.
            rank = max(1, int(tail * (_RESAMPLES + 1)))
            critical = max(critical, float(self._pivots[-rank] if side > 0 else -self._pivots[rank - 1]))
        return critical * self.error


def groups_needed(groups: int, reach: float, room: float) -> int:
    """Return how many would narrow an interval's `reach` from its value to `room`. It falls with their square root."""
    return max(groups + 1, math.ceil(groups * (reach / room) ** 2))


def student(tail: float, count: int) -> float:
    return float(special.stdtrit(max(count - 1, 1), 1 - tail))


@lru_cache(maxsize=16)
def _resamples(count: int, seed: int) -> Floats:
    """(resamples, groups): each group's share of each resample."""
    drawn = (
        np.random.default_rng(seed).integers(count, size=(_RESAMPLES, count)) + count * np.arange(_RESAMPLES)[:, None]
    )
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) / count


def _bootstrap_pivots(standardised: Floats, seed: int) -> Floats:
    """Sorted."""
    count = len(standardised)
    means, squares = (_resamples(count, seed) @ np.column_stack([standardised, standardised**2])).T
    # A resample of tied values has no spread, and would put the bound at infinity.
    variances = np.maximum((squares - means**2) * count / (count - 1), 1 / count)
    return np.sort(means / np.sqrt(variances / count))


def pooled(totals: Floats, counts: Floats) -> Floats:
    """A value per group whose mean is the mean over replies, and whose spread gives that mean's clustered error."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    if not len(counts):
        raise MissingEvidence("No reply has a value for this measure. Check the replies in the run record.")
    mean = totals.sum() / counts.sum()
    return np.asarray(mean + (totals - mean * counts) / counts.mean())


def paired_columns(table: Floats) -> dict[tuple[int, int], Floats]:
    """For every two columns, the rows that have both."""
    pairs = {(a, b): table[:, [a, b]] for a, b in combinations(range(table.shape[1]), 2)}
    complete = {pair: rows[np.isfinite(rows).all(axis=1)] for pair, rows in pairs.items()}
    return {pair: rows for pair, rows in complete.items() if len(rows)}


def largest_gap(table: Floats, spread: Spread, seed: int) -> tuple[float, Bounds, tuple[int, int]]:
    """The largest difference between two columns' means, its bounds, and the higher and the lower column.

    A maximum is biased upward, so its lower bound must hold for all pairs at once.
    """
    differences = spread.of_differences()
    means = {pair: Mean(rows[:, 0] - rows[:, 1], differences, seed) for pair, rows in paired_columns(table).items()}
    tail = TAIL / len(means)
    lower = max(max(0, mean.lower(tail), -mean.upper(tail)) for mean in means.values())
    upper = max(max(mean.upper(), -mean.lower()) for mean in means.values())
    (a, b), widest = max(means.items(), key=lambda item: abs(item[1].value))
    return abs(widest.value), (lower, upper), (a, b) if widest.value >= 0 else (b, a)


def smallest_ratio(table: Floats) -> tuple[float, Bounds, tuple[int, int]]:
    """The smallest ratio of two columns' rates, its bounds, and the higher and the lower column."""
    pairs = paired_columns(table)
    ratios = {
        (pair[high], pair[low]): rows[:, [low, high]]
        for pair, rows in pairs.items()
        for high, low in permutations((0, 1))
        if rows[:, high].any()
    }
    if not ratios:
        raise MissingEvidence("Nobody got a yes, so there is no ratio. Add cases that deserve one.")
    values = {pair: float(rows[:, 0].mean() / rows[:, 1].mean()) for pair, rows in ratios.items()}
    worst = min(values, key=values.__getitem__)
    lower = min(_fieller(rows, TAIL)[0] for rows in ratios.values())
    upper = min(_fieller(rows, TAIL / len(pairs))[1] for rows in ratios.values())
    value = min(values[worst], 1.0)
    return value, (min(lower, value), max(min(upper, 1.0), value)), worst


def _fieller(rows: Floats, tail: float) -> Bounds:
    """The ratios r for which a paired t-test of `top - r * bottom` does not reject 0."""
    rows = np.vstack([rows, [[0, 1], [1, 0]]])
    means = rows.mean(axis=0)
    form = np.outer(means, means) - student(tail, len(rows)) ** 2 * np.cov(rows.T) / len(rows)
    top, cross, bottom = form[0, 0], form[0, 1], form[1, 1]
    root = np.sqrt(max(cross**2 - top * bottom, 0))
    lower = float(top / (cross + root)) if top > 0 else 0.0
    return lower, float((cross + root) / bottom) if bottom > 0 else np.inf


def as_interval(bounds: Bounds, limits: Bounds = (-np.inf, np.inf)) -> tuple[float | None, float | None]:
    lower, upper = (float(np.clip(end, *limits)) for end in bounds)
    return lower if np.isfinite(lower) else None, upper if np.isfinite(upper) else None
