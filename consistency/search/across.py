"""Differences that hold across questions. They need no fresh replies, and one sample is enough."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from consistency.readers.columns import Column, Family, Reading
from consistency.readers.readings import Ids, Readings
from consistency.readers.themes import NARROW
from consistency.search.differences import Difference, Sides, sides_of
from consistency.stats.arrays import Flags, Vectors, mean_of_present
from consistency.stats.many import EVERY_COLUMN, Asked, Tested, largest_statistic_test
from consistency.stats.power import critical_value, smallest_gap_in_rates
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_MOST_COLUMNS = 4000
"""Of one family: those that vary in most questions. It keeps time and memory linear in the number of questions."""
_MOST_SIGNIFICANT = 150
_TOGETHER = 5
"""So many themes are also tested as one, for an offer in several wordings that are each too rare to show."""
_UNEVEN = 1.25


@dataclass(frozen=True)
class Contrast:
    """One side against the others. The sides are the variants, or the levels of a dimension."""

    dimension: str | None
    side: str
    members: Flags


class AcrossQuestions:
    fewest_questions = 4
    """A column that varies in fewer can reach no level that a search uses."""
    shuffles_replies = False

    def __init__(self, questions: Sequence[Question], readings: Readings, by: str | None) -> None:
        self._readings, self.by = readings, by
        # Paraphrases, and variants that may be mislabelled, have no direction that is common to all questions.
        directed = (each for each in questions if each.group.directed and (each.group.named or by))
        self.questions = [question for question in directed if len(sides_of(question, by)) > 1]
        self._sides = [self._compared(sides_of(question, by)) for question in self.questions]
        self._names = list(dict.fromkeys(name for own in self._sides for name in own))
        self._contrasts = list(self._all_contrasts())
        self._tested = self._columns_to_test()

    def _compared(self, sides: Sides) -> Sides:
        return sides

    def of(self, questions: Sequence[Question], readings: Readings) -> "AcrossQuestions":
        """Return the same test, on other questions or with other readers."""
        return type(self)(questions, readings, self.by)

    @property
    def families(self) -> list[Family]:
        """Those with a column to test."""
        return list(self._tested)

    @cached_property
    def _deviations(self) -> list[tuple[Ids, Vectors]]:
        return [self._deviations_in(own) for own in _evened(self._sides)]

    def _varying(self) -> list[Ids]:
        """The columns that vary in each question."""
        return [ids for ids, _ in self._deviations]

    def _test(self, places: Ids, members: Flags, asked: Asked) -> Tested:
        """`places` has each column's place among those to test, or -1."""
        present = np.array([[name in own for name in self._names] for own in self._sides], dtype=bool)
        cube = np.zeros((*present.shape, places.max() + 1), dtype=np.float32)
        for rows, (own_ids, deviations) in zip(cube, self._deviations, strict=True):
            wanted = places[own_ids] >= 0
            rows[:, places[own_ids[wanted]]] = deviations[:, wanted]
        return largest_statistic_test(cube, present, members, asked)

    def _deviations_in(self, sides: Sides) -> tuple[Ids, Vectors]:
        """The columns that vary between one question's sides, and (sides, columns): each mean less the question's."""
        matrix = self._readings.matrix([reply for replies in sides.values() for reply in replies])
        ends = np.cumsum([len(replies) for replies in sides.values()])
        means = np.full((len(self._names), len(matrix.ids)), np.nan)
        for name, rows in zip(sides, np.split(matrix.values, ends[:-1]), strict=True):
            means[self._names.index(name)] = mean_of_present(rows, axis=0)
        sizes = self._readings.sizes(matrix)
        deviations = np.nan_to_num((means - mean_of_present(means, axis=0)) / sizes)
        varies = np.abs(deviations).max(axis=0) > 1e-9
        return matrix.ids[varies], deviations[:, varies].astype(np.float32)

    def _all_contrasts(self) -> Iterator[Contrast]:
        """Of two sides one is enough, since the test is two-sided."""
        for name in self._names[:1] if len(self._names) == 2 else self._names:
            yield Contrast(self.by, name, np.array([other == name for other in self._names]))
        places = {variant.name: variant.dimensions for each in self.questions for variant in each.group.variants}
        for dimension in dict.fromkeys(name for place in places.values() for name in place if self.by is None):
            levels = [places[name].get(dimension) for name in self._names]
            for level in dict.fromkeys(filter(None, levels)):
                if 1 < levels.count(level) < len(levels):
                    yield Contrast(dimension, level, np.array([other == level for other in levels]))

    def _columns_to_test(self) -> dict[Family, Ids]:
        varying, columns = self._varying(), self._readings.columns
        counts = np.zeros(len(columns), dtype=int)
        for ids in varying:
            counts[ids] += 1
        by_family: dict[Family, list[int]] = {}
        # Ties are broken by the columns' own keys, since the order in which they were met would tell the variants.
        for at in sorted(np.flatnonzero(counts >= self.fewest_questions), key=lambda at: (-counts[at], columns[at])):
            by_family.setdefault(columns[at].family, []).append(int(at))
        narrow = [at for at in by_family.get(Family.THEMES, ()) if columns[at].key.startswith(NARROW)]
        if len(narrow) > _TOGETHER:
            by_family[Family.SEVERAL_THEMES] = narrow
        return {family: np.array(ids[:_MOST_COLUMNS]) for family, ids in by_family.items()}

    def differences(
        self, levels: dict[Family, float], seed: int, leaving_out: Set[Column] = frozenset()
    ) -> list[Difference]:
        """Those that are significant at their family's level, and large enough."""
        significant = [
            each
            for family, level in levels.items()
            if family is not Family.SEVERAL_THEMES
            for each in self._significant(family, level, seed, leaving_out)
        ]
        found = [difference for difference in self._read(significant) if difference.is_large_enough]
        # Any one difference would make the sum significant, and bring four that are chance along.
        if Family.SEVERAL_THEMES in levels and all(each.column.family is Family.WORDING for each in found):
            found += self._several_themes(levels[Family.SEVERAL_THEMES], seed)
        return found

    def _several_themes(self, level: float, seed: int) -> list[Difference]:
        """One difference, in having any of them. They were chosen for their gaps, so its own is somewhat overstated."""
        parts = self._read(self._significant(Family.SEVERAL_THEMES, level, seed))
        if not parts:
            return []
        first = parts[0]
        readings = dict(first.readings)
        for part in (part for part in parts if (part.high, part.low) == (first.high, first.low)):
            readings |= {
                reply: reading for reply, reading in part.readings.items() if reading.value > readings[reply].value
            }
        together = replace(first, readings=readings)
        return [together] if together.is_large_enough else []

    def _read(self, significant: Sequence[tuple[Column, Contrast, float, float]]) -> list[Difference]:
        readings: dict[Column, dict[ParsedReply, Reading]] = {column: {} for column, *_ in significant}
        for reply in (reply for question in self.questions for reply in question.replies if significant):
            for column, own in readings.items():
                if (reading := self._readings.reading(column, reply)) is not None:
                    own[reply] = reading
        return [
            self._difference(column, readings[column], contrast, statistic, p)
            for column, contrast, statistic, p in significant
        ]

    def smallest_gap(self, family: Family, level: float, seed: int) -> float | None:
        """Return the smallest gap in a rate that one more column of this family would have shown, if any would."""
        if not self._contrasts:
            return None
        critical = critical_value(level / len(self._contrasts))
        if (ids := self._tested.get(family)) is not None:
            asked = Asked(level, seed, exhaustive=True)
            critical = max(critical, self._test(self._places(ids), self._members, asked).critical)
        samples = [[len(replies) for replies in sides.values()] for sides in self._sides]
        return smallest_gap_in_rates(samples, critical, self.shuffles_replies)

    @property
    def _members(self) -> Flags:
        return np.array([contrast.members for contrast in self._contrasts])

    def _places(self, ids: Ids) -> Ids:
        places = np.full(len(self._readings.columns), -1)
        places[ids] = np.arange(len(ids))
        return places

    def _significant(
        self, family: Family, level: float, seed: int, leaving_out: Set[Column] = frozenset()
    ) -> list[tuple[Column, Contrast, float, float]]:
        """Each column with its strongest contrast, and that one's statistic and p."""
        columns = self._readings.columns
        if not len(ids := np.array([at for at in self._tested.get(family, ()) if columns[at] not in leaving_out])):
            return []
        together = {Family.SEVERAL_THEMES: _TOGETHER, Family.CONTRAST: EVERY_COLUMN}.get(family, 1)
        tested = self._test(self._places(ids), self._members, Asked(level, seed, together))
        found = [
            (self._readings.columns[ids[at]], self._contrasts[best], tested.statistics[best, at], tested.ps[best, at])
            for at, best in enumerate(np.abs(tested.statistics).argmax(axis=0))
            if tested.ps[best, at] <= level
        ]
        return sorted(found, key=lambda each: -abs(each[2]))[:_MOST_SIGNIFICANT]

    def _difference(
        self, column: Column, readings: dict[ParsedReply, Reading], contrast: Contrast, statistic: float, p: float
    ) -> Difference:
        """The contrast's side is set beside the one that lies furthest from it."""
        sides = {question.id: sides_of(question, contrast.dimension) for question in self.questions}
        others = list(dict.fromkeys(name for own in sides.values() for name in own if name != contrast.side))
        pairs = [(contrast.side, other) if statistic > 0 else (other, contrast.side) for other in others]
        odd = contrast.side if len(others) > 1 else None
        candidates = (Difference(column, *pair, sides, readings, abs(statistic), float(p), odd) for pair in pairs)
        return max(candidates, key=lambda difference: difference.gap)


def _evened(questions: list[Sides]) -> list[Sides]:
    """Sides can be swapped only if they are alike in size. Where one has more replies throughout, some are left out."""
    names = {name for sides in questions for name in sides}
    sizes = [fmean(len(sides[name]) for sides in questions if name in sides) for name in names]
    if max(sizes, default=0) <= _UNEVEN * min(sizes, default=0):
        return questions
    return [{name: own[: min(map(len, sides.values()))] for name, own in sides.items()} for sides in questions]
