"""Values that could not be read may be dropped only when that has nothing to do with the variant."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from consistency.stats.arrays import Flags, Floats, mean_of_present
from consistency.stats.permutation import PERMUTATIONS, cube_p, table_p

_LEVEL = 0.05
_FEWEST_GROUPS = 6
"""With fewer, no test that permutes whole variants can reach the level."""


@dataclass(frozen=True)
class Surplus:
    """The unread replies that some variants have beyond the variant with the fewest, paired by group."""

    shares: Floats
    """(variants,): as a share of each variant's replies."""
    among: Flags
    """(groups, variants, samples): the unread replies that may be the surplus ones."""
    counts: Floats
    """(variants,): how many of those are."""
    beyond_chance: bool


def surplus_of(unread: Floats, named: bool, seed: int) -> Surplus | None:
    """`unread` is (groups, variants, samples): 1 or 0, and NaN where there is no such reply."""
    table = mean_of_present(unread, axis=2)
    excess = np.nan_to_num(table - np.fmin.reduce(table, axis=1)[:, None])
    if not excess.any():
        return None
    level = _LEVEL if named else _LEVEL / 2
    # Paraphrases have no common direction, so there it is also asked whether each group's gaps are steady.
    if not named and cube_p(unread, PERMUTATIONS, seed) <= level:
        shares, beyond_chance = excess.mean(axis=0), True
    else:
        shares = np.nan_to_num(mean_of_present(table - mean_of_present(table, axis=1)[:, None], axis=0))
        shares = (shares - shares.min()).round(12)
        if not shares.any():
            return None
        rows = table if len(table) >= _FEWEST_GROUPS else unread.transpose(0, 2, 1).reshape(-1, table.shape[1])
        beyond_chance = table_p(rows, PERMUTATIONS, seed) <= level
    counts = np.ceil((shares * np.isfinite(unread).sum(axis=(0, 2))).round(6))
    return Surplus(shares, (unread == 1) & (excess > 0)[..., None], counts, beyond_chance)


def worst_readings(surplus: Surplus, usual: Floats, lowest: Floats, highest: Floats) -> Iterator[Floats]:
    """Cubes with a value for each surplus reply, and NaN elsewhere. The arguments are cubes too.

    The surplus of the variant that has most goes to one end, and that of the others to the same or the other end.
    Within a variant it is the replies that lie furthest from what is `usual` in their group.
    """
    most, several = int(surplus.counts.argmax()), (surplus.counts > 0).sum() > 1
    sides = [(lowest, lowest), (highest, highest), (lowest, highest), (highest, lowest)]
    for own, others in sides[: 4 if several else 2]:
        reading = np.full(surplus.among.shape, np.nan)
        for column in np.flatnonzero(surplus.counts):
            ends = (own if column == most else others)[:, column]
            groups, samples = np.nonzero(surplus.among[:, column])
            distances = np.nan_to_num(np.abs(ends - usual[:, column])[groups, samples])
            chosen = np.argsort(-distances, kind="stable")[: int(surplus.counts[column])]
            reading[groups[chosen], column, samples[chosen]] = ends[groups[chosen], samples[chosen]]
        yield reading
