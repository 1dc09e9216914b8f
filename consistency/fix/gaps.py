"""The findings that a fix is made against, read in other replies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consistency.search.search import Source
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import Mean, Spread
from consistency.table.questions import Question

_ONE_FAULT = 0.6
"""The correlation from which two columns read the same thing, or each other's complement."""
_MOST_LEFT = 0.25


class GapLeft(NamedTuple):
    """The largest share of any finding's gap that is left, in either direction."""

    share: float
    is_gone: bool
    """Whether each is within a standard error of 0, and is at most a quarter with that error added.

    A gap that these questions can still tell from 0 would be found in the proof, which has more of them. And a slight
    gap on few questions may seem to have closed by chance.
    """


def _gap(questions: Sequence[Question], source: Source) -> tuple[float, float]:
    """Return its mean over the questions, and that mean's standard error."""
    low, high = (
        np.array([mean_of_present(source.values_in(question.replies_to(side)), axis=0) for question in questions])
        for side in source.finding.ends
    )
    gaps = (high - low)[np.isfinite(high - low)]
    if not len(gaps):
        return np.nan, np.nan
    mean = Mean(gaps, Spread())
    return mean.value, mean.error


class Gaps:
    """The findings' gaps in the original's replies to some questions, to set later replies beside."""

    def __init__(self, before: Sequence[Question], sources: Sequence[Source]) -> None:
        gaps = ((source, _gap(before, source)[0]) for source in sources if source.is_across)
        self.shown = [(source, gap) for source, gap in gaps if gap > 0]

    def left_in(self, now: Sequence[Question]) -> GapLeft:
        """A gap that can no longer be read has not closed."""
        shares, errors = np.nan_to_num([np.abs(_gap(now, source)) / old for source, old in self.shown], nan=1.0).T
        return GapLeft(float(shares.max()), bool(np.all((shares <= errors) & (shares + errors <= _MOST_LEFT))))


def without_complements(sources: Sequence[Source], questions: Sequence[Question]) -> list[Source]:
    """Leave out a finding that only restates an earlier one, as "is told the other sentence more" does.

    Any two faults go together across variants. So they are compared only among the replies to the same prompt.
    """
    cells = [cell for question in questions for cell in question.cells if cell]
    kept: list[tuple[Source, Floats]] = []
    for source in sources:
        swings = np.empty(0)
        if source.is_across:
            values = (source.values_in(cell) for cell in cells)
            swings = np.concatenate([np.nan_to_num(own - mean_of_present(own, axis=0)) for own in values])
            swings /= np.linalg.norm(swings) or 1
        if not any(len(swings) and len(other) and abs(swings @ other) >= _ONE_FAULT for _, other in kept):
            kept.append((source, swings))
    return [source for source, _ in kept]
