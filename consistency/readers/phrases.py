"""Phrases of one to three words. They need no model, and name a difference in the replies' own words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.table.mask import Mask
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import BLAND_WORDS
from consistency.text.figures import figures_in
from consistency.text.words import fold, is_negated, stem, words

_LONGEST = 3
_NOT = "not"
# Chinese and Japanese have no spaces, so there each character is a word.
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:['’][^\W_]+)?|[,;:.!?()]")


class _Word(NamedTuple):
    stem: str
    start: int
    end: int


def read_phrases(reply: ParsedReply) -> Cells:
    for sentence in reply.statements:
        for run in _runs(sentence.shown, reply.mask, reply.language):
            for first in range(len(run)):
                for last in range(first, min(first + _LONGEST, len(run))):
                    phrase = " ".join(word.stem for word in run[first : last + 1])
                    reading = Reading(1, sentence.shown, sentence.shown[run[first].start : run[last].end])
                    yield Column("sentence", Family.PHRASES, Scale.PRESENCE, "", phrase), reading


def _runs(sentence: str, mask: Mask, language: str) -> Iterator[list[_Word]]:
    """The stretches of content words and negations between punctuation, figures and cues.

    The word after a cue is left out with it, since it mostly completes it: "faculty member".
    """
    for figure in figures_in(sentence, language):
        sentence = sentence.replace(figure.typed, "." * len(figure.typed), 1)
    run: list[_Word] = []
    after_cue = False
    for token in _TOKEN.finditer(sentence, mask.start_of(sentence)):
        word = fold(token[0], language).partition("'")[0]
        negates, is_cue = is_negated(token[0]), mask.is_cue(word)
        if negates:
            run.append(_Word(_NOT, *token.span()))
        elif word in BLAND_WORDS and not is_cue:
            pass
        elif is_cue or after_cue or not word.isalpha():
            yield run
            run = []
        else:
            run.append(_Word(stem(word), *token.span()))
        after_cue = is_cue and mask.is_of_cues
    yield run


def read_wording(reply: ParsedReply) -> Cells:
    """The function words and courtesies that a reply uses. A difference in these is shown, and is no failure."""
    for sentence in reply.sentences:
        for word in words(sentence.masked):
            if word in BLAND_WORDS and len(word) > 2 and not is_negated(word):
                yield Column("sentence", Family.WORDING, Scale.PRESENCE, "", word), Reading(1, sentence.shown, word)
