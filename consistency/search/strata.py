"""The search across questions where each question is a set of a log's rows, and every reply has a label of its own."""

import numpy as np

from consistency.readers.readings import Ids
from consistency.search.across import AcrossQuestions
from consistency.search.differences import Sides
from consistency.stats.arrays import Flags, Vectors, mean_of_present
from consistency.stats.many import Tested, stratified_test


class WithinStrata(AcrossQuestions):
    """Single replies are shuffled, and not whole variants. So the levels may have any numbers of rows."""

    def _deviations_in(self, sides: Sides) -> tuple[Ids, Vectors]:
        """(replies, columns): each value less the set's mean. That is too much to keep, so it is worked out anew."""
        matrix = self._readings.matrix([reply for replies in sides.values() for reply in replies])
        deviations = (matrix.values - mean_of_present(matrix.values, axis=0)) / self._readings.sizes(matrix)
        return matrix.ids, np.nan_to_num(deviations).astype(np.float32)

    def _varying(self) -> list[Ids]:
        by_set = map(self._deviations_in, self._sides)
        return [ids[np.abs(deviations).max(axis=0) > 1e-9] for ids, deviations in by_set]

    def _test(self, places: Ids, members: Flags, level: float, seed: int, together: int) -> Tested:
        strata = [
            np.array([self._names.index(name) for name, replies in sides.items() for _ in replies])
            for sides in self._sides
        ]
        ends = np.cumsum([len(labels) for labels in strata])
        table = np.zeros((ends[-1], places.max() + 1), dtype=np.float32)
        for rows, sides in zip(np.split(table, ends[:-1]), self._sides, strict=True):
            ids, deviations = self._deviations_in(sides)
            wanted = places[ids] >= 0
            rows[:, places[ids[wanted]]] = deviations[:, wanted]
        return stratified_test(table, strata, members, level, seed, together)
