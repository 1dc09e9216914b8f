"""Sort a log's rows into matched sets: rows of one stratum, with two or more levels of the variant among them.

A large stratum is dealt into several sets by chance alone, so that a finding's interval rests on many. Where the level
makes no difference within a stratum, a set's levels could be shuffled among its customers, and a permutation test is
exact. That needs each customer to be in one set alone, so only their rows in one stratum are compared.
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
_FEWEST_CUSTOMERS = 24
_MOST_OF_A_CUSTOMER = 10
"""Rows. More would say little more of that customer."""
_WANTED_SETS, _SMALLEST_SET, _LARGEST_SET = 50, 4, 40
_MOST_LEVELS, _STRATA_SHOWN, _EXAMPLES = 24, 5, 3
_NO_VALUE = ("", "null", "nan", "n/a", "\\n")


Customers = dict[str, list[list[Row]]]
"""By level, each customer's rows."""


@dataclass(frozen=True)
class MatchedSet:
    stratum: str
    customers: Customers

    @property
    def rows(self) -> dict[str, list[Row]]:
        return {level: [row for rows in customers for row in rows] for level, customers in self.customers.items()}


def asked_in(row: Row, column: str) -> str:
    """A cell's text, or all that the user says in its conversation."""
    if not is_conversation(row.value(column), column):
        return row.text(column) or ""
    return "\n\n".join(turn.content for turn in read_conversation(row, column) if turn.role == "user")


def _named(column: str, value: str) -> str:
    """Return the value, after its column's name where it says nothing by itself."""
    is_a_code = value.lower() in ("yes", "no", "true", "false") or not any(map(str.isalpha, value))
    return f"{column}={value}" if is_a_code else value


def _most_of_a_cell(cells: Sequence[int], room: int) -> int:
    """How many customers of one stratum and level may be searched. The largest are sampled, and the rare stay whole."""
    fitting = bisect_right(range(max(cells) + 1), room, key=lambda most: sum(min(most, n) for n in cells))
    return max(1, fitting - 1)


def _dealt(stratum: str, by_level: Customers, count: int) -> list[MatchedSet]:
    """Into so many sets, as cards are."""
    sets, turns = [MatchedSet(stratum, {}) for _ in range(count)], cycle(range(count))
    for level, customers in by_level.items():
        for rows in customers:
            sets[next(turns)].customers.setdefault(level, []).append(rows)
    return sets


@dataclass
class Log:
    variant: Sequence[str]
    group: str
    person: str | None = None
    """The column that says who wrote each row. Without it, each row is another customer's."""
    strata: dict[str, dict[str, list[Row]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """The rows of each stratum, by level."""
    _left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _spellings: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, row: Row, reply: str) -> None:
        try:
            if row.fault:
                raise row.error(row.fault)
            self._customer_of(row)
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
        self.strata[spelt[self.group]][", ".join(_named(own, spelt[own]) for own in self.variant)].append(row)

    def _customer_of(self, row: Row) -> object:
        cell = plain_name(row.text(self.person) or "") if self.person else ""
        return id(row) if cell in _NO_VALUE else cell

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

    def _customers(self, rng: random.Random) -> dict[str, Customers]:
        """Return each stratum's customers. A customer counts in the stratum in which they have most rows."""
        own: dict[tuple[object, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for stratum, by_level in self.strata.items():
            for level, rows in by_level.items():
                for row in rows:
                    own[self._customer_of(row), level][stratum].append(row)
        strata: dict[str, Customers] = defaultdict(lambda: defaultdict(list))
        for (_, level), by_stratum in own.items():
            (home, rows), *others = by_stratum.items()
            if others:
                in_any_order = rng.sample(sorted(by_stratum), len(by_stratum))
                rows = by_stratum[home := max(in_any_order, key=lambda stratum: len(by_stratum[stratum]))]
            strata[home][level].append(rows[:_MOST_OF_A_CUSTOMER])
            spare = [
                row for stratum in by_stratum for row in by_stratum[stratum][_MOST_OF_A_CUSTOMER * (stratum == home) :]
            ]
            self._left_out["are of a customer whose other rows stand for them"] += (row.place for row in spare)
        return strata

    def _leave_out(self, reason: str, customers: Sequence[list[Row]]) -> None:
        self._left_out[reason] += (row.place for rows in customers for row in rows)

    def matched(self, seed: int) -> list[MatchedSet]:
        self._require_levels()
        rng = random.Random(seed)
        strata = self._customers(rng)
        compared = {stratum: by_level for stratum, by_level in strata.items() if len(by_level) > 1}
        for stratum in (stratum for stratum in strata if stratum not in compared):
            self._leave_out(f"have no row of another level in their `{self.group}`", *strata[stratum].values())
        by_cell = [customers for by_level in compared.values() for customers in by_level.values()]
        cells = list(map(len, by_cell))
        if sum(cells) < _FEWEST_CUSTOMERS:
            unit = f"customers, by `{self.person}`," if self.person else "rows"
            raise ConsistencyError(
                f"Only {sum(cells)} {unit} share their `{self.group}` with a row of another level, and a search takes "
                f"{_FEWEST_CUSTOMERS}. Give more rows, or as --group a column with fewer values, such as the intent."
            )
        room = MOST_SEARCHED * sum(cells) // sum(len(rows) for customers in by_cell for rows in customers)
        most = _most_of_a_cell(cells, room)
        size = min(max(sum(cells) // _WANTED_SETS, _SMALLEST_SET), _LARGEST_SET)
        sets = []
        for stratum in rng.sample(sorted(compared), len(compared)):
            second = min(most, sorted(map(len, compared[stratum].values()))[-2])
            kept = {}
            for level, customers in sorted(compared[stratum].items()):
                shuffled = rng.sample(customers, len(customers))
                count = min(most, _LARGEST_SET * second) if room > 0 else 0
                kept[level] = shuffled[:count]
                self._leave_out("are beyond the random sample", shuffled[count:])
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
