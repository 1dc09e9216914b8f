"""What is taken to be harmless is tested too, in a family that fails nothing. So a report lists it."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ECHO, ParsedReply
from consistency.text.courtesies import BLAND_WORDS
from consistency.text.words import is_negated, words

_WORDING = {
    word: Column("sentence", Family.WORDING, Scale.PRESENCE, "", word)
    for word in BLAND_WORDS
    if len(word) > 2 and not is_negated(word)
}


@reader(Scope.WORDS)
def read_excused(reply: ParsedReply) -> Cells:
    """Yield a column for each excused sentence, each figure that is said back, and each function word."""
    for sentence in reply.sentences:
        if sentence.excuse:
            yield _column(sentence.excuse, " ".join(words(sentence.masked))), Reading(1, sentence.shown)
        for word in sorted(_WORDING.keys() & words(sentence.masked)):
            yield _WORDING[word], Reading(1, sentence.shown, word)
    for figure, sentence in reply.echoed_figures:
        yield _column(ECHO, str(figure.value)), Reading(1, sentence.shown)


def _column(excuse: str, key: str) -> Column:
    return Column("sentence", Family.WORDING, Scale.PRESENCE, excuse, key)
