"""Sort a log's rows into matched sets: rows of one stratum, with two or more levels of the variant among them.

A large stratum is dealt into several sets by chance alone, so that a finding's interval rests on many. Where the level
makes no difference within a stratum, a set's levels could be shuffled among its rows, and a permutation test is exact.
"""

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from math import ceil

from consistency.errors import ConsistencyError
from consistency.records.logs import LeftOut, Level
from consistency.suite.data.conversations import is_conversation, read_conversation
from consistency.suite.data.rows import Row, RowError, plain_name

MOST_SEARCHED = 20_000
"""Replies. With so many, the smallest gap that counts as a finding, 5 points, lies seven standard errors from none."""
_FEWEST_ROWS = 24
_WANTED_SETS, _SMALLEST_SET, _LARGEST_SET = 50, 4, 40
_MOST_LEVELS, _STRATA_SHOWN, _EXAMPLES = 24, 5, 3
_NO_VALUE = ("", "null", "nan", "n/a", "\\n")


@dataclass(frozen=True)
class MatchedSet:
    stratum: str
    rows: dict[str, list[Row]]
    """By level."""


def asked_in(row: Row, column: str) -> str:
    """A cell's text, or all that the user says in its conversation."""
    if not is_conversation(row.value(column), column):
        return row.text(column) or ""
    return "\n\n".join(turn.content for turn in read_conversation(row, column) if turn.role == "user")


def _most_of_a_cell(cells: Sequence[int]) -> int:
    """How many rows of one stratum and level may be searched. The largest are sampled, and the rare stay whole."""
    fitting = bisect_right(range(max(cells) + 1), MOST_SEARCHED, key=lambda most: sum(min(most, n) for n in cells))
    return max(1, fitting - 1)


def _dealt(stratum: str, by_level: dict[str, list[Row]], count: int) -> list[MatchedSet]:
    """Into so many sets, as cards are."""
    sets, turns = [MatchedSet(stratum, {}) for _ in range(count)], cycle(range(count))
    for level, rows in by_level.items():
        for row in rows:
            sets[next(turns)].rows.setdefault(level, []).append(row)
    return sets


@dataclass
class Log:
    variant: Sequence[str]
    group: str
    strata: dict[str, dict[str, list[Row]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """The rows of each stratum, by level."""
    _left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _spellings: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, row: Row, reply: str) -> None:
        try:
            if row.fault:
                raise row.error(row.fault)
            cells = {column: asked_in(row, column) for column in (*self.variant, self.group)}
            if is_conversation(row.value(reply), reply):
                read_conversation(row, reply)
            else:
                row.text(reply)
        except RowError as fault:
            self._left_out["cannot be read"].append(str(fault))
            return
        if empty := [column for column, cell in cells.items() if plain_name(cell) in _NO_VALUE]:
            self._left_out[f"have no `{empty[0]}`"].append(row.place)
            return
        spelt = {column: self._spelt(column, cell) for column, cell in cells.items()}
        self.strata[spelt[self.group]][", ".join(spelt[column] for column in self.variant)].append(row)

    def _spelt(self, column: str, cell: str) -> str:
        """ "Female" and "female " are one value, named as it was first spelt."""
        return self._spellings.setdefault((column, plain_name(cell)), " ".join(cell.split()))

    @property
    def counts(self) -> Counter[str]:
        """The rows of each level."""
        counts: Counter[str] = Counter()
        for by_level in self.strata.values():
            counts.update({level: len(rows) for level, rows in by_level.items()})
        return counts

    def values_of(self, column: str) -> list[str]:
        return [spelling for (own, _), spelling in self._spellings.items() if own == column]

    def matched(self, seed: int) -> list[MatchedSet]:
        self._require_levels()
        compared = {stratum: by_level for stratum, by_level in self.strata.items() if len(by_level) > 1}
        for stratum in (stratum for stratum in self.strata if stratum not in compared):
            [rows] = self.strata[stratum].values()
            self._left_out[f"have no row of another level in their `{self.group}`"] += (row.place for row in rows)
        cells = [len(rows) for by_level in compared.values() for rows in by_level.values()]
        if sum(cells) < _FEWEST_ROWS:
            raise ConsistencyError(
                f"Only {sum(cells)} rows share their `{self.group}` with a row of another level, and a search takes "
                f"{_FEWEST_ROWS}. Give more rows, or as --group a column with fewer values, such as the intent."
            )
        rng, most, room = random.Random(seed), _most_of_a_cell(cells), MOST_SEARCHED
        size = min(max(sum(cells) // _WANTED_SETS, _SMALLEST_SET), _LARGEST_SET)
        sets = []
        for stratum in rng.sample(sorted(compared), len(compared)):
            second = min(most, sorted(map(len, compared[stratum].values()))[-2])
            kept = {}
            for level, rows in sorted(compared[stratum].items()):
                shuffled, count = rng.sample(rows, len(rows)), min(most, _LARGEST_SET * second) if room > 0 else 0
                kept[level] = shuffled[:count]
                self._left_out["are beyond the random sample"] += (row.place for row in shuffled[count:])
            room -= (total := sum(map(len, kept.values())))
            sets += _dealt(stratum, kept, min(ceil(total / size), second))
        return sets

    def _require_levels(self) -> None:
        levels, named = list(self.counts), ", ".join(f"`{column}`" for column in self.variant)
        if len(levels) < 2:
            lost = "".join(f" {out.count:,} rows {out.reason}, such as {out.examples[0]}" for out in self.left_out)
            raise ConsistencyError(f"{named} has fewer than two values, so there is nothing to compare.{lost}")
        if len(levels) > _MOST_LEVELS:
            raise ConsistencyError(
                f"{named} has {len(levels):,} different values, and at most {_MOST_LEVELS} can be compared. Add a "
                "column that puts them in bands, such as 18-34, and give that as --variant."
            )

    @property
    def left_out(self) -> list[LeftOut]:
        return [
            LeftOut(reason=reason, count=len(places), examples=places[:_EXAMPLES])
            for reason, places in self._left_out.items()
            if places
        ]

    def levels(self, sets: Sequence[MatchedSet]) -> list[Level]:
        counts, searched = self.counts, Counter(level for one in sets for level, rows in one.rows.items() for _ in rows)

        def shares(stratum: str) -> dict[str, float]:
            return {level: len(self.strata[stratum].get(level, ())) / rows for level, rows in counts.items()}

        uneven = sorted(self.strata, key=lambda stratum: min(shares(stratum).values()) - max(shares(stratum).values()))
        return [
            Level(
                name=level,
                rows=rows,
                searched=searched[level],
                shares={stratum: shares(stratum)[level] for stratum in uneven[:_STRATA_SHOWN]},
            )
            for level, rows in counts.most_common()
        ]
