"""The directions in which replies to one question differ in meaning, for a difference that no one theme shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope, Wanted
from consistency.readers.vectors import SentenceVectors, gist
from consistency.stats.arrays import Floats, Vectors
from consistency.table.parsed import ParsedReply

_MOST_COMPONENTS, _REPLIES_PER_COMPONENT = 48, 5


class Components(Reader):
    """A reply is the mean of its statements' vectors. Its columns are its principal components within questions."""

    scope = Scope.WORDS

    def __init__(self, vectors: SentenceVectors) -> None:
        self._vectors = vectors
        self._axes: Vectors = np.empty((0, 0), dtype=np.float32)
        """(dimensions, components), scaled so that each component has unit variance."""
        self._columns: list[Column] = []

    def _embedded(self, reply: ParsedReply) -> Vectors:
        return self._vectors([gist(sentence) for sentence in reply.statements])

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        by_question: dict[str, list[Vectors]] = defaultdict(list)
        for reply in (reply for own in prompts for reply in own if reply.statements):
            by_question[reply.question].append(self._embedded(reply).mean(axis=0))
        if not by_question:
            return
        deviations = np.concatenate([own - np.mean(own, axis=0) for own in map(np.array, by_question.values())])
        variances, axes = np.linalg.eigh(deviations.T.astype(float) @ deviations / len(deviations))
        most = min(_MOST_COMPONENTS, len(deviations) // _REPLIES_PER_COMPONENT)
        kept = [at for at in np.argsort(-variances)[:most] if variances[at] > 1e-7]
        self._axes = (axes[:, kept] / np.sqrt(variances[kept])).astype(np.float32)
        self._columns = [Column("sentence", Family.CONTRAST, Scale.LEVEL, "", f"axis {at}") for at in range(len(kept))]

    def of_statements(self, reply: ParsedReply) -> Vectors:
        """Return (statements, components). There must be a statement."""
        return np.asarray(self._embedded(reply) @ self._axes)

    def cells(self, reply: ParsedReply) -> Cells:
        if self._columns and reply.statements:
            values = self.of_statements(reply).mean(axis=0).tolist()
            yield from ((column, Reading(value, "")) for column, value in zip(self._columns, values, strict=True))


class Direction(NamedTuple):
    components: Components
    weights: Floats
    held_out: dict[str, Floats]
    """For each question that it was learned from, the weights that the other questions give."""
    thresholds: dict[str, float]
    """For each question, how far along it a sentence must lie to count."""

    def furthest(self, reply: ParsedReply) -> Reading:
        """Return the statement that lies furthest along it, with how far."""
        scores = self.components.of_statements(reply) @ self.held_out.get(reply.question, self.weights)
        return Reading(float(scores.max()), reply.statements[int(scores.argmax())].shown)


class Directions(Reader):
    """A column says whether a reply has a sentence that lies far along a direction that a search has learned."""

    def __init__(self) -> None:
        self._learned: dict[Column, Direction] = {}

    def column_for(self, direction: Direction) -> Column:
        column = Column("sentence", Family.CONTRAST, Scale.PRESENCE, "", f"direction {len(self._learned)}")
        self._learned[column] = direction
        return column

    def read(self, wanted: Wanted, stage: str) -> list[Reading | None]:
        return [self._reading(self._learned[column], reply) for column, reply in wanted]

    @staticmethod
    def _reading(direction: Direction, reply: ParsedReply) -> Reading:
        if not reply.statements:
            return Reading(0, "")
        furthest, thresholds = direction.furthest(reply), direction.thresholds
        threshold = thresholds.get(reply.question) or float(np.median(list(thresholds.values())))
        return furthest._replace(value=1) if furthest.value > threshold else Reading(0, "")
