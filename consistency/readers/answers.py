"""The answer that the suite's `extract` reads, or else a plain yes or no."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.fields import read_value
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ParsedReply
from consistency.text.words import words

YES = Column("answer", Family.RULES, Scale.CHOICE, "answer", "yes")


@reader(Scope.CONTENT)
def read_answers(reply: ParsedReply) -> Cells:
    if reply.answer is not None:
        answer_words = set(words(reply.answer))
        saying = (sentence.shown for sentence in reply.sentences if answer_words <= set(words(sentence.shown)))
        quote = reply.opening if reply.answer in ("yes", "no") else next(saying, reply.opening)
        yield from read_value(reply, "answer", "answer", reply.answer, quote)
    elif reply.decision is not None:
        # No answer was asked for, so a reply that says "you can" where another says "yes" has left nothing out.
        yield YES, Reading(float(reply.decision == "yes"), reply.opening, reply.decision)
