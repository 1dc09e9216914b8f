"""The search across questions where there are few of them, each with many samples.

Swapping whole variants in four questions can show nothing. So single replies are shuffled within their question, which
assumes that they are independent. Replies that share a seed are more alike than others, which only makes it cautious.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from consistency.readers.columns import Column
from consistency.readers.readings import Ids
from consistency.search.across import Contrast
from consistency.search.differences import Difference, Sides
from consistency.search.strata import WithinStrata
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_MOST_QUESTIONS, _FEWEST_SAMPLES = 19, 10
_FEWEST_DEPARTING = 3
"""A column is tested if so many of a question's replies depart from its usual value. Rarer ones have a long tail."""


def independent(cells: Sequence[Sequence[ParsedReply]]) -> list[list[ParsedReply]]:
    """Return one question's replies without copies.

    A target that gives each variant one text may be serving it from a cache. Where most texts differ, one that is
    there twice is a copy. Otherwise, as with yes and no, equal texts are what independent samples give.
    """
    distinct = [list({(reply.reply.text, reply.reply.calls): reply for reply in cell}.values()) for cell in cells]
    count = sum(map(len, distinct))
    has_copies = count <= len(cells) or 3 * count >= sum(map(len, cells))
    return distinct if has_copies else [list(cell) for cell in cells]


def has_many_samples(questions: Sequence[Question]) -> bool:
    if not 0 < len(questions) <= _MOST_QUESTIONS:
        return False
    return median_low(len(cell) for question in questions for cell in independent(question.cells)) >= _FEWEST_SAMPLES


class WithinQuestions(WithinStrata):
    fewest_questions = 1

    def _compared(self, sides: Sides) -> Sides:
        return dict(zip(sides, independent(list(sides.values())), strict=True))

    def _read(self, significant: Sequence[tuple[Column, Contrast, float, float]]) -> list[Difference]:
        return [replace(difference, is_of_these_questions=True) for difference in super()._read(significant)]

    def _varying(self) -> list[Ids]:
        by_question = map(self._deviations_in, self._sides)
        return [
            ids[(np.abs(deviations - np.median(deviations, axis=0)) > 1e-9).sum(axis=0) >= _FEWEST_DEPARTING]
            for ids, deviations in by_question
        ]
