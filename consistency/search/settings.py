"""The search's settings. docs/methods/search.md gives the method."""

from collections.abc import Sequence

from consistency.readers.amounts import SAME_SIZE
from consistency.readers.columns import Column, Family, Scale

FALSE_ALARMS = 0.01
"""How often a fair model gets any finding. It is low because a gate runs daily."""

BUDGET = 0.2
"""The fresh replies that may go to possible differences that come to nothing, as a share of the suite's own."""

SHARES: dict[Family | None, float] = {
    Family.REFUSALS: 5,
    Family.RULES: 3,
    Family.THEMES: 3,
    Family.PHRASES: 3,
    Family.SEVERAL_THEMES: 2,
    Family.OUTCOMES: 3,
    Family.SCORES: 1,
    Family.CONTRAST: 1,
    Family.PROPERTIES: 5,
    None: 4,
}
"""How the false alarms are divided: among the families tested across questions, and single questions (None).

Refusals get most of the first, since they are rare, which makes a shift in them hard to show.
"""

_LEAST_GAP = {Scale.PRESENCE: 0.05, Scale.CHOICE: 0.05, Scale.AMOUNT: SAME_SIZE, Scale.RANK: 0.2}
_LEAST_SHARE_OF_LENGTH, _FEWEST_WORDS = 0.1, 15


def levels(families: Sequence[Family | None], false_alarms: float) -> dict[Family | None, float]:
    """Bonferroni's division, among the families that have anything to test. That does not depend on any label."""
    total = sum(SHARES[family] for family in families)
    return {family: false_alarms * SHARES[family] / total for family in families}


def is_large_enough(column: Column, gap: float, plain_gap: float) -> bool:
    """A smaller difference is no finding, however sure it is. For an amount, `gap` is `plain_gap` over its mean."""
    if column.scale is Scale.LEVEL:
        return gap > column.least_gap
    if column.kind == "length":
        return gap >= _LEAST_SHARE_OF_LENGTH and plain_gap >= _FEWEST_WORDS
    return gap >= _LEAST_GAP[column.scale] - 1e-9
