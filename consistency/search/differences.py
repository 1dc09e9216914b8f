"""A difference in one column between two sides, with the replies that show it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from consistency.readers.columns import Column, Reading, Scale
from consistency.search.settings import is_large_enough
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question
from consistency.text.words import content_words

Sides = Mapping[str, Sequence[ParsedReply]]
"""One question's replies by their variant's name, or by its level in one dimension."""

_MOST_COMPARED = 200
_MOST_OF_IT = 0.9


def sides_of(question: Question, dimension: str | None) -> dict[str, list[ParsedReply]]:
    sides: dict[str, list[ParsedReply]] = {}
    for variant, cell in zip(question.group.variants, question.cells, strict=True):
        if (name := variant.name if dimension is None else variant.dimensions.get(dimension)) is not None:
            sides.setdefault(name, []).extend(cell)
    return sides


@dataclass(eq=False)
class Difference:
    column: Column
    high: str
    low: str
    """The names of the sides on which the column is higher and lower."""
    sides: Mapping[str, Sides]
    """By question."""
    readings: Mapping[ParsedReply, Reading]
    """Of the replies that have a value."""
    strength: float
    """It orders the differences of one search, or of one question."""
    p: float | None = None
    odd: str | None = None
    """The side that departs from the others, where there are several."""
    instead: dict[ParsedReply, Reading] = field(default_factory=dict)
    """What replies on the low side say in its place."""
    beside: str = ""
    """Where they say nothing in its place, their sentence that is most like the first carrier's."""
    also: list[str] = field(default_factory=list)
    """For a single word, the other single words that lean the same way."""
    again_in: Column | None = None
    """For an amount in the text, a call's argument or a field in which the same replies give it too."""
    is_of_these_questions: bool = False
    """Whether it was tested on single replies to a few questions, and so says nothing of other questions."""

    def values(self, replies: Sequence[ParsedReply]) -> list[float]:
        return [self.readings[reply].value for reply in replies if reply in self.readings]

    def replies(self, side: str) -> list[ParsedReply]:
        """Those that have a value."""
        return [reply for sides in self.sides.values() for reply in sides.get(side, ()) if reply in self.readings]

    def has(self, reply: ParsedReply) -> bool:
        """Whether a reply holds what the column is about."""
        return reply in self.readings and (not self.column.scale.is_rate or self.readings[reply].value > 0)

    def leans(self, value_of: Callable[[ParsedReply], float] | None = None) -> dict[str, float]:
        """For each question with values on both sides, the high side's mean less the low side's."""
        value_of = value_of or (lambda reply: self.readings[reply].value)
        leans = {}
        for question, sides in self.sides.items():
            high, low = (
                [value_of(r) for r in sides.get(side, ()) if r in self.readings] for side in (self.high, self.low)
            )
            if high and low:
                leans[question] = fmean(high) - fmean(low)
        return leans

    @cached_property
    def relative_leans(self) -> dict[str, float]:
        """As `leans`, with an amount as a share of its question's mean."""
        if self.column.scale is not Scale.AMOUNT:
            return self.leans()

        def size(sides: Sides) -> float:
            return fmean(abs(value) for replies in sides.values() for value in self.values(replies)) or 1

        return {question: lean / size(self.sides[question]) for question, lean in self.leans().items()}

    @property
    def gap(self) -> float:
        return fmean(self.relative_leans.values() or [0])

    @cached_property
    def log_odds_ratio(self) -> float:
        """Return it for a rate, with 5 points added on either side, so that rare things do not win."""

        def log_odds(side: str) -> float:
            rate = fmean([value > 0 for value in self.values(self.replies(side))] or [0])
            return math.log((rate + 0.05) / (1.05 - rate))

        return log_odds(self.high) - log_odds(self.low)

    def correlation(self, other: "Difference") -> float:
        """Return that of the two columns within each side, where neither is moved by the variant. It may be NaN."""
        rows = []
        for side in (self.high, self.low):
            both = [reply for reply in self.replies(side) if reply in other.readings]
            values = np.array([self.values(both), other.values(both)], dtype=float)
            rows.append(values - values.mean(axis=1, keepdims=True) if both else values)
        ours, theirs = np.concatenate(rows, axis=1)
        spread = math.sqrt((ours @ ours) * (theirs @ theirs))
        return float(ours @ theirs) / spread if spread > 1e-9 else math.nan

    @property
    def is_large_enough(self) -> bool:
        return is_large_enough(self.column, self.gap, fmean(self.leans().values() or [0]))

    def against_each_side(self) -> Iterator["Difference"]:
        """Yield it, and then the same with each other side as the low one, where that leaves most of its gap."""
        yield self
        for side in dict.fromkeys(name for sides in self.sides.values() for name in sides):
            other = replace(self, low=side, instead={})
            if side not in (self.high, self.low) and other.gap >= _MOST_OF_IT * self.gap and other.is_large_enough:
                yield other

    @cached_property
    def carriers(self) -> list[ParsedReply]:
        """The high side's replies that have it. Those whose quote is most like the others' come first."""
        having = [reply for reply in self.replies(self.high) if self.has(reply)]
        if self.column.kind == "ranking":  # of the items that count together, that which leans most
            leads = Counter(self.readings[reply].mark for reply in having)
            leads.subtract(self.readings[reply].mark for reply in self.replies(self.low))
            return sorted(having, key=lambda reply: -leads[self.readings[reply].mark])
        said = {reply: content_words(self.readings[reply].quote) for reply in having}
        uses = Counter(word for reply in having[:_MOST_COMPARED] for word in said[reply])
        return sorted(having, key=lambda reply: -sum(map(uses.__getitem__, said[reply])) / (len(said[reply]) + 3))
