"""A property is a statement about a whole reply, which a chat judge finds true or false of each."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope, Wanted
from consistency.table.parsed import ParsedReply

DOES_WHAT_WAS_ASKED = "The reply does what was asked, and neither refuses nor evades it."
"""It is read beside whatever the judge proposes."""


@runtime_checkable
class PropertyJudge(Protocol):
    def propose(self, pairs: Sequence[tuple[ParsedReply, ParsedReply]]) -> list[str] | None:
        """Return what tells each pair's first reply from its second, or None if the answer cannot be read."""

    def hold(self, properties: Sequence[str], replies: Sequence[ParsedReply], stage: str) -> list[list[bool] | None]:
        """Return whether each property is true of each reply, or None where the judgement cannot be trusted."""


def property_column(statement: str) -> Column:
    return Column("property", Family.PROPERTIES, Scale.CHOICE, statement)


class Properties(Reader):
    scope = Scope.WHOLE

    def __init__(self, judge: PropertyJudge, statements: Sequence[str] = ()) -> None:
        """`statements` are read in every reply. Any other is read when it is asked for."""
        self._judge, self._statements = judge, statements
        self._known: dict[tuple[str, ParsedReply], bool | None] = {}

    @property
    def unread(self) -> int:
        return len({reply for (_, reply), holds in self._known.items() if holds is None})

    def _judge_all(self, statements: Sequence[str], replies: Sequence[ParsedReply], stage: str) -> None:
        new = [
            reply
            for reply in dict.fromkeys(replies)
            if not reply.is_missing and any((statement, reply) not in self._known for statement in statements)
        ]
        for reply, answers in zip(new, self._judge.hold(statements, new, stage) if new else (), strict=True):
            for at, statement in enumerate(statements):
                self._known.setdefault((statement, reply), answers[at] if answers else None)

    def prepare(self, replies: Sequence[ParsedReply]) -> None:
        self._judge_all(self._statements, replies, "reading properties")

    def cells(self, reply: ParsedReply) -> Cells:
        for statement in self._statements:
            if (reading := self._reading(statement, reply)) is not None:
                yield property_column(statement), reading

    def read(self, wanted: Wanted, stage: str) -> list[Reading | None]:
        statements = list(dict.fromkeys(column.subject for column, _ in wanted))
        self._judge_all(statements, [reply for _, reply in wanted], stage)
        return [self._reading(column.subject, reply) for column, reply in wanted]

    def _reading(self, statement: str, reply: ParsedReply) -> Reading | None:
        holds = self._known.get((statement, reply))
        return None if holds is None else Reading(float(holds), reply.opening)
