"""The search across questions where each question is a set of a log's rows, and each customer has their own label."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from consistency.readers.readings import Ids
from consistency.search.across import AcrossQuestions
from consistency.search.differences import Sides
from consistency.stats.arrays import Flags, Vectors, mean_of_present
from consistency.stats.many import Asked, Labels, Tested, stratified_test
from consistency.table.parsed import ParsedReply


def _by_customer(replies: Sequence[ParsedReply]) -> list[int]:
    """Return how many replies each customer has. One customer's stand together, and share a seed."""
    return [len(list(own)) for _, own in groupby(replies, lambda parsed: parsed.reply.seed)]


class WithinStrata(AcrossQuestions):
    """Customers are shuffled, and not whole variants. So the levels may have any numbers of them."""

    shuffles_replies = True

    def _deviations_in(self, sides: Sides) -> tuple[Ids, Vectors]:
        """(customers, columns): each one's mean less the set's. That is too much to keep, so it is worked out anew."""
        matrix = self._readings.matrix([reply for replies in sides.values() for reply in replies])
        values, counts = matrix.values, [count for replies in sides.values() for count in _by_customer(replies)]
        if len(counts) < len(values):
            values = np.array([mean_of_present(rows, axis=0) for rows in np.split(values, np.cumsum(counts)[:-1])])
        deviations = (values - mean_of_present(values, axis=0)) / self._readings.sizes(matrix)
        return matrix.ids, np.nan_to_num(deviations).astype(np.float32)

    def _varying(self) -> list[Ids]:
        by_set = map(self._deviations_in, self._sides)
        return [ids[np.abs(deviations).max(axis=0) > 1e-9] for ids, deviations in by_set]

    @cached_property
    def _strata(self) -> list[Labels]:
        """For each set, the level of each of its customers."""
        places = {name: at for at, name in enumerate(self._names)}
        return [
            np.array([places[name] for name, replies in sides.items() for _ in _by_customer(replies)])
            for sides in self._sides
        ]

    def _test(self, places: Ids, members: Flags, asked: Asked) -> Tested:
        ends = np.cumsum([len(labels) for labels in self._strata])
        table = np.zeros((ends[-1], places.max() + 1), dtype=np.float32)
        for rows, sides in zip(np.split(table, ends[:-1]), self._sides, strict=True):
            ids, deviations = self._deviations_in(sides)
            wanted = places[ids] >= 0
            rows[:, places[ids[wanted]]] = deviations[:, wanted]
        return stratified_test(table, self._strata, members, asked)
