"""Whether a measure changed between two runs on the same questions, by more than noise."""

import math

from consistency.errors import MissingEvidence
from consistency.measures.dimensions import view
from consistency.measures.measure import Measure, Threshold
from consistency.stats.runs import swapped_runs_p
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
