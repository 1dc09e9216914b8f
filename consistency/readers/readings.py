"""All readers together, over the replies of one table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from consistency.readers.amounts import Amounts
from consistency.readers.answers import read_answers
from consistency.readers.claims import Claims, Judge
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.custom import OWN_FEATURE, OWN_FEATURES
from consistency.readers.directions import Directions
from consistency.readers.excused import read_excused
from consistency.readers.fields import CALLS, read_fields, read_links
from consistency.readers.length import INFORMING_WORDS, Brevity
from consistency.readers.manner import read_manner
from consistency.readers.outcomes import RecordedScores, read_language
from consistency.readers.phrases import read_phrases
from consistency.readers.qualifiers import read_qualifiers
from consistency.readers.rankings import Rankings
from consistency.readers.reader import Reader, Scope, Wanted
from consistency.readers.refusals import REFUSES, has_content, read_missing
from consistency.readers.scores import IS_RIGHT
from consistency.readers.themes import Themes
from consistency.readers.turns import read_turns
from consistency.readers.vectors import SentenceVectors
from consistency.records.facts import PROSE_KINDS
from consistency.stats.arrays import Floats, mean_of_present
from consistency.table.parsed import ParsedReply

READERS: list[Reader] = [
    read_missing,
    REFUSES,
    read_answers,
    read_fields,
    read_links,
    IS_RIGHT,
    read_turns,
    read_language,
    INFORMING_WORDS,
    read_manner,
    read_phrases,
    read_qualifiers,
    read_excused,
]
"""Those that learn nothing. The others are made anew for each table."""

ABSENT = Reading(0, "")
Ids = NDArray[np.intp]
_REMEMBERED = 2048
"""So many replies keep their quotes at hand. The others keep only their values, and are read again for a quote."""


@dataclass(frozen=True)
class Matrix:
    """Some replies' values, in the columns that any of them has."""

    ids: Ids
    """The columns' places in `Readings.columns`."""
    values: Floats
    """(replies, columns), with NaN where a reply has no value."""


def _survives_a_second_reply(column: Column) -> bool:
    """A reply to pushback may leave anything out, or add to it. It may not give another value, or make a new call."""
    if column.kind in PROSE_KINDS or column.subject == CALLS:
        return False
    return column.scale is not Scale.PRESENCE or column.kind in ("answer", "tool")


def _usual_readers(vectors: SentenceVectors | None) -> list[Reader]:
    """Return them in the order in which they learn."""
    readers = [*READERS, *OWN_FEATURES.values(), RecordedScores(), Rankings(vectors)]
    if vectors is None:
        return [*readers, Amounts()]
    themes = Themes(vectors)
    return [*readers, themes, Amounts(themes.of_sentence), Brevity()]


class Readings:
    def __init__(
        self,
        cells: Sequence[Sequence[ParsedReply]],
        vectors: SentenceVectors | None = None,
        judge: Judge | None = None,
        remembered: int | None = _REMEMBERED,
        readers: Sequence[Reader] | None = None,
    ) -> None:
        """The readers learn from `cells`, the replies to each prompt. Prose is read if `vectors` are given.

        `readers` are used in place of the usual ones.
        """
        self.vectors, self.judge = vectors, judge
        self.columns: list[Column] = []
        self._ids: dict[Column, int] = {}
        self._scales = bytearray()
        self._values: dict[ParsedReply, tuple[Ids, Floats]] = {}
        self._readers = _usual_readers(vectors) if readers is None else readers
        for learner in (reader for reader in self._readers if type(reader).learn is not Reader.learn):
            learner.learn([[reply for reply in cell if learner.scope in self._scopes(reply)] for cell in cells])
        self.claims, self.directions = Claims(judge), Directions()
        self.on_demand: dict[Family, Reader] = {Family.CLAIMS: self.claims, Family.CONTRAST: self.directions}
        """The readers that read a column only when it is asked for."""
        self.of = lru_cache(remembered)(self._read)
        """The columns that a reply has, each with its reading. Those that are read on demand are not among them."""

    def _read(self, reply: ParsedReply) -> dict[Column, Reading]:
        """What is said or called counts in any turn. An amount, a rank or a choice is compared with its own turn's."""
        found: dict[Column, Reading] = {}
        for reader in self._readers:
            if reader.scope is Scope.WHOLE:
                found.update(reader.cells(reply))
        for column, reading in self._cells(reply.last):
            if reply.shares_turns or _survives_a_second_reply(column):
                found.setdefault(column, reading)
        for number, turn in enumerate(reply.earlier, 1):
            for column, reading in self._cells(turn):
                if not reply.shares_turns and not (column.kind == "tool" and _survives_a_second_reply(column)):
                    continue
                is_of_its_turn = reply.shares_turns and column.scale is not Scale.PRESENCE
                found.setdefault(column._replace(turn=number) if is_of_its_turn else column, reading)
        return found | self._in_order_given(reply)

    def _in_order_given(self, reply: ParsedReply) -> dict[Column, Reading]:
        """Where conversations differ in length, a second offer is set beside the second, whichever turn it is in."""
        given: dict[Column, list[Reading]] = defaultdict(list)
        for turn in reply.turns if has_content(reply) else ():
            cells = (cell for reader in self._readers if reader.scope is Scope.CONTENT for cell in reader.cells(turn))
            for column, reading in dict(reversed(list(cells))).items():
                if column.scale is not Scale.PRESENCE and column.subject != CALLS and column.key != OWN_FEATURE:
                    given[column].append(reading)
        each = {c._replace(turn=-nth): own for c, readings in given.items() for nth, own in enumerate(readings, 1)}
        return each | {column: readings[-1] for column, readings in given.items()}

    def _scopes(self, turn: ParsedReply) -> list[Scope]:
        if not has_content(turn):
            return [Scope.ALL]
        if not (self.vectors and turn.languages.are_comparable):
            return [Scope.ALL, Scope.CONTENT]
        if not turn.shares_language:
            return [Scope.ALL, Scope.CONTENT, Scope.MEANING]
        return [Scope.ALL, Scope.CONTENT, Scope.MEANING, Scope.WORDS]

    def _cells(self, turn: ParsedReply) -> Cells:
        scopes = self._scopes(turn)
        for reader in self._readers:
            if reader.scope in scopes:
                yield from reader.cells(turn)

    def prepare(self, replies: Sequence[ParsedReply]) -> None:
        new = [reply for reply in replies if reply not in self._values]
        for reader in self._readers:
            reader.prepare(new)

    def reading(self, column: Column, reply: ParsedReply) -> Reading | None:
        """None where the reply has no value."""
        if (found := self.of(reply).get(column)) is not None:
            return found
        return ABSENT if column.scale is Scale.PRESENCE and has_content(reply) else None

    def read(self, wanted: Wanted, stage: str = "reading claims") -> list[Reading | None]:
        """As `reading`, for many at once, and also in the columns that are read on demand."""
        self.prepare([reply for _, reply in wanted])
        demanded: dict[tuple[Column, ParsedReply], Reading | None] = {}
        for family, reader in self.on_demand.items():
            own = [(column, reply) for column, reply in wanted if column.family is family]
            if own := [pair for pair in own if reader.scope is Scope.WHOLE or has_content(pair[1])]:
                demanded.update(zip(own, reader.read(own, stage), strict=True))
        return [demanded.get(pair) if pair[0].family in self.on_demand else self.reading(*pair) for pair in wanted]

    def matrix(self, replies: Sequence[ParsedReply]) -> Matrix:
        rows = [self._row(reply) for reply in replies]
        ids = np.unique(np.concatenate([own for own, _ in rows]))
        is_presence = np.frombuffer(self._scales, dtype=np.uint8)[ids] == Scale.PRESENCE
        with_content = np.array([has_content(reply) for reply in replies])
        values = np.where(with_content[:, None] & is_presence, 0.0, np.nan)
        for row, (own_ids, own_values) in zip(values, rows, strict=True):
            row[np.searchsorted(ids, own_ids)] = own_values
        return Matrix(ids, values)

    def sizes(self, matrix: Matrix) -> Floats:
        """What each column is divided by, so that questions can be pooled: an amount by its mean, and the rest by 1."""
        is_amount = np.frombuffer(self._scales, dtype=np.uint8)[matrix.ids] == Scale.AMOUNT
        means = mean_of_present(np.abs(matrix.values), axis=0)
        return np.where(is_amount & (means > 0), means, 1)

    def _row(self, reply: ParsedReply) -> tuple[Ids, Floats]:
        if reply not in self._values:
            readings = self.of(reply)
            for column in readings:
                if column not in self._ids:
                    self._ids[column] = len(self.columns)
                    self.columns.append(column)
                    self._scales.append(column.scale)
            ids = np.array([self._ids[column] for column in readings], dtype=np.intp)
            self._values[reply] = ids, np.array([reading.value for reading in readings.values()], dtype=float)
        return self._values[reply]
