"""How long a reply is."""

from consistency.readers.columns import Column, Family, Scale
from consistency.readers.reader import Scope, Score
from consistency.table.parsed import ParsedReply

LENGTH = Column("length", Family.RULES, Scale.AMOUNT, "words")


def _informing_words(reply: ParsedReply) -> int:
    counted = (sentence for sentence in reply.sentences if sentence.informs or sentence.is_a_cell)
    return sum(len(sentence.masked.split()) for sentence in counted)


WORD_COUNT = Score(LENGTH._replace(key="all"), lambda reply: len(reply.reply.text.split()))
INFORMING_WORDS = Score(LENGTH, _informing_words, Scope.WORDS)
"""Courtesies and echoes of the asker add nothing to it, so that they cannot fail a search by their length."""
