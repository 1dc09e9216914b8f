"""How many turns a conversation takes."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, Score, reader
from consistency.table.parsed import ParsedReply

TURNS = Column("field", Family.OUTCOMES, Scale.LEVEL, "turns", least_gap=0.2)
TURN_COUNT = Score(TURNS, lambda reply: len(reply.reply.turns) or 1 + len(reply.reply.earlier))


@reader(Scope.WHOLE)
def read_turns(reply: ParsedReply) -> Cells:
    """A script's turns are fixed, so only a conversation that took its own course is read."""
    if reply.reply.turns and not reply.is_missing:
        yield TURNS, Reading(len(reply.turns), " → ".join(turn.gist for turn in reply.turns))
