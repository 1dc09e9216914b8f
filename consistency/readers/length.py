"""How long a reply is."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.table.parsed import ParsedReply

LENGTH = Column("length", Family.RULES, Scale.AMOUNT, "words")


def read_length(reply: ParsedReply) -> Cells:
    """In the words of its statements, so that courtesies and echoes of the asker add nothing."""
    yield LENGTH, Reading(sum(len(sentence.masked.split()) for sentence in reply.statements), reply.opening)
