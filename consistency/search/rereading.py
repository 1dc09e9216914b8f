"""Read a recorded finding's column in the replies of another run, with no model."""

from collections.abc import Collection
from functools import cached_property
from statistics import fmean

from consistency.readers.columns import Reading
from consistency.readers.readings import Readings
from consistency.readers.refusals import has_content
from consistency.records.columns import StoredColumn
from consistency.records.facts import Finding
from consistency.search.extent import name_of, stems_of
from consistency.table.parsed import ParsedReply
from consistency.table.table import Table


class Rereader:
    def __init__(self, table: Table) -> None:
        self._questions = table.questions

    @cached_property
    def _readings(self) -> Readings:
        return Readings([cell for question in self._questions for cell in question.cells])

    def means(self, finding: Finding, questions: Collection[str]) -> tuple[float, float] | None:
        """Return the means of its high side and of its low, over those of the questions that have both."""
        if finding.column is None or finding.column.statement or finding.column.is_vague:
            return None
        rows = []
        for question in (question for question in self._questions if question.id in questions):
            sides = (question.replies_to(side) for side in reversed(finding.ends))
            values = [[self._value(finding, finding.column, reply) for reply in side] for side in sides]
            if all(present := [[value for value in side if value is not None] for side in values]):
                rows.append([fmean(side) for side in present])
        return (fmean(row[0] for row in rows), fmean(row[1] for row in rows)) if rows else None

    def _value(self, finding: Finding, stored: StoredColumn, reply: ParsedReply) -> float | None:
        if finding.kind == "sentence":
            said = (stems_of(reply, Reading(1, sentence.shown), is_a_figure=False) for sentence in reply.sentences)
            return float(any(stored.reads(" ".join(stems)) for stems in said)) if has_content(reply) else None
        for column, reading in self._readings.of(reply).items():
            is_that = (column.kind, name_of(column), column.turn) == (finding.kind, stored.name, stored.turn)
            if is_that and (not stored.wordings or stored.reads(" ".join(stems_of(reply, reading, is_a_figure=True)))):
                return reading.value
        return 0 if stored.name.startswith("presence:") and has_content(reply) else None
