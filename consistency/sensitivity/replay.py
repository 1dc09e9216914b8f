"""The search draws fresh replies. Here it draws them, with putting back, from those that the run has."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from consistency.search.replicates import Cell, Drawn
from consistency.sensitivity.pools import Pool
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question


class Redrawn:
    screened, looks, are_paid_for = Drawn.screened, Drawn.looks, Drawn.are_paid_for

    def __init__(self, pools: Mapping[str, tuple[Pool, str | None]], rng: random.Random) -> None:
        """`pools` has each question's, with the fault that is planted in it."""
        self._pools, self._rng = pools, rng
        self._drawn: dict[Cell, list[ParsedReply]] = defaultdict(list)

    def extend(self, cells: Iterable[Cell], count: int) -> None:
        for question, at in cells:
            pool, fault = self._pools[question.id]
            replies = [reply for cell in pool.for_variant(at, fault) for reply in cell]
            self._drawn[question, at] += self._rng.choices(replies, k=count - len(self._drawn[question, at]))

    def of(self, question: Question, variant: int) -> Sequence[ParsedReply]:
        return self._drawn[question, variant]
