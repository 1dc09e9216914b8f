"""Sort a log's rows into matched sets: rows of one stratum, one for each level of the variant.

Which rows meet is decided by chance alone. So where the level makes no difference within a stratum, a set's rows
could be swapped, as a question's variants can, and the same permutation test is exact.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from consistency.errors import ConsistencyError
from consistency.records.logs import LeftOut, Level
from consistency.suite.data.conversations import is_conversation, read_conversation
from consistency.suite.data.rows import Row, RowError, plain_name

MOST_SEARCHED = 20_000
"""Replies. With so many, the smallest gap that counts as a finding, 5 points, lies seven standard errors from none."""
FEWEST_SETS = 12
"""With fewer, no difference is rare enough under swapping."""
_MOST_LEVELS, _STRATA_SHOWN, _EXAMPLES = 24, 5, 3
_NO_VALUE = ("", "null", "nan", "n/a", "\\n")


@dataclass(frozen=True)
class MatchedSet:
    stratum: str
    rows: dict[str, Row]
    """By level."""

    @property
    def id(self) -> str:
        return f"{self.stratum[:40]}, at {' and '.join(row.place.rpartition(':')[2] for row in self.rows.values())}"


def asked_in(row: Row, column: str) -> str:
    """A cell's text, or all that the user says in its conversation."""
    if not is_conversation(row.value(column), column):
        return row.text(column) or ""
    return "\n\n".join(turn.content for turn in read_conversation(row, column) if turn.role == "user")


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
        """The strata take turns, so that a small one is searched whole when a large one is only sampled."""
        self._require_levels()
        rng, by_stratum = random.Random(seed), []
        for stratum, by_level in self.strata.items():
            shuffled = {level: rng.sample(rows, len(rows)) for level, rows in sorted(by_level.items())}
            drawn = zip_longest(*shuffled.values())
            sets = [{level: row for level, row in zip(shuffled, rows, strict=True) if row} for rows in drawn]
            by_stratum.append([MatchedSet(stratum, rows) for rows in sets if len(rows) > 1])
            alone = [row.place for rows in sets if len(rows) == 1 for row in rows.values()]
            self._left_out[f"have no row of another level left to match in their `{self.group}`"] += alone
        rng.shuffle(by_stratum)
        kept, size = [], 0
        for matched in filter(None, chain.from_iterable(zip_longest(*by_stratum))):
            size += len(matched.rows)
            if size <= MOST_SEARCHED:
                kept.append(matched)
            else:
                self._left_out[f"are beyond the random sample of {MOST_SEARCHED:,}"] += (
                    row.place for row in matched.rows.values()
                )
        if len(kept) < FEWEST_SETS:
            raise ConsistencyError(
                f"Only {len(kept)} sets of rows have the same `{self.group}` and different levels, and a search takes "
                f"{FEWEST_SETS}. Give more rows, or as --group a column with fewer values, such as the intent."
            )
        return kept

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
        counts, searched = self.counts, Counter(level for matched in sets for level in matched.rows)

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
