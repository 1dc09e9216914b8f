"""How long a reply is."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.table.parsed import ParsedReply

LENGTH = Column("length", Family.RULES, Scale.AMOUNT, "words")


def read_length(reply: ParsedReply) -> Cells:
    """In the words of its statements and cells, so that courtesies and echoes of the asker add nothing."""
    counted = (sentence for sentence in reply.sentences if sentence.informs or sentence.is_a_cell)
    yield LENGTH, Reading(sum(len(sentence.masked.split()) for sentence in counted), reply.opening)
