"""How long a reply is."""

from collections import defaultdict
from collections.abc import Sequence

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope, Score
from consistency.table.parsed import ParsedReply

LENGTH = Column("length", Family.RULES, Scale.AMOUNT, "words")
BRIEF = Column("property", Family.RULES, Scale.CHOICE, "a brief reply")
_FULLER = 3


def _informing_words(reply: ParsedReply) -> int:
    counted = (sentence for sentence in reply.sentences if sentence.informs or sentence.is_a_cell)
    return sum(len(sentence.masked.split()) for sentence in counted)


WORD_COUNT = Score(LENGTH._replace(key="all"), lambda reply: len(reply.reply.text.split()))
WORDS_AND_CALLS = Score(
    LENGTH._replace(key="and calls"), lambda own: len(f"{own.reply.text} {own.reply.calls}".split())
)
"""An agent that only calls tools has no words to lose but those of its broken calls."""
INFORMING_WORDS = Score(LENGTH, _informing_words, Scope.WORDS)
"""Courtesies and echoes of the asker add nothing to it, so that they cannot fail a search by their length."""


class Brevity(Reader):
    """Languages take different numbers of words and sentences to say one thing, so their lengths are not compared.

    But a reply with a fraction of what another reply to its question has is no translation of that. It is a brush-off.
    """

    scope = Scope.MEANING

    def __init__(self) -> None:
        self._fullest: dict[str, int] = defaultdict(int)

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        for reply in (reply for own in prompts for reply in own):
            self._fullest[reply.question] = max(self._fullest[reply.question], len(reply.statements))

    def cells(self, reply: ParsedReply) -> Cells:
        if not reply.shares_language:
            yield BRIEF, Reading(_FULLER * len(reply.statements) < self._fullest[reply.question], reply.opening)
