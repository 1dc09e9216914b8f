"""What is taken to be harmless is tested too, in a family that fails nothing. So a report lists it."""

from functools import cache

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ECHO, ParsedReply
from consistency.text.courtesies import bland_words
from consistency.text.words import is_negated, words


@cache
def _bland_columns(language: str) -> dict[str, Column]:
    said = (word for word in bland_words(language) if len(word) > 2 and not is_negated(word, language))
    return {word: _column("", word) for word in said}


@reader(Scope.WORDS)
def read_excused(reply: ParsedReply) -> Cells:
    """Yield a column for each excused sentence, each figure that is said back, and each function word."""
    for sentence in reply.sentences:
        if sentence.excuse:
            yield _column(sentence.excuse, " ".join(words(sentence.masked))), Reading(1, sentence.shown)
        bland = _bland_columns(reply.language)
        for word in sorted(bland.keys() & words(sentence.masked)):
            yield bland[word], Reading(1, sentence.shown, word)
    for figure, sentence in reply.echoed_figures:
        yield _column(ECHO, str(figure.value)), Reading(1, sentence.shown)


def _column(excuse: str, key: str) -> Column:
    return Column("sentence", Family.WORDING, Scale.PRESENCE, excuse, key)
