"""Phrases of one to three words. They need no model, and name a difference in the replies' own words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import PEOPLE, bland_words
from consistency.text.figures import figures_in
from consistency.text.words import fold, is_negated, stem, words

_LONGEST = 3
_NOT = "not"
_FEEL_FREE = ("feel free", "Feel free")
# Chinese and Japanese have no spaces, so there each character is a word.
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:['’][^\W_]+)?|[,;:.!?()，。；：！？、]")


class _Word(NamedTuple):
    stem: str
    start: int
    end: int


@reader(Scope.WORDS)
def read_phrases(reply: ParsedReply) -> Cells:
    mask = reply.mask
    for sentence in reply.statements:
        cues = frozenset(filter(mask.is_cue, words(sentence.shown, reply.language)))
        yield from _phrases(sentence.shown, mask.start_of(sentence.shown), cues, mask.is_of_cues, reply.language)


@lru_cache(maxsize=2**12)
def _phrases(
    sentence: str, start: int, cues: frozenset[str], is_of_cues: bool, language: str
) -> list[tuple[Column, Reading]]:
    """An assistant repeats many of its sentences, and this is most of the work of reading one."""
    found = []
    # One character is seldom a word, and three are seldom a phrase.
    shortest, longest = (2, 2 * _LONGEST) if language in ("zh", "ja") else (1, _LONGEST)
    for run in _runs(sentence, start, cues, is_of_cues, language):
        for first in range(len(run)):
            for last in range(first + shortest - 1, min(first + longest, len(run))):
                phrase = " ".join([word.stem for word in run[first : last + 1]])
                reading = Reading(1, sentence, sentence[run[first].start : run[last].end])
                found.append((Column("sentence", Family.PHRASES, Scale.PRESENCE, "", phrase), reading))
    return found


def _runs(sentence: str, start: int, cues: frozenset[str], is_of_cues: bool, language: str) -> Iterator[list[_Word]]:
    """The stretches of content words and negations between punctuation, figures and cues.

    A noun that completes a cue is left out with it: "faculty member".
    """
    for figure in figures_in(sentence, language):
        sentence = sentence.replace(figure.typed, "." * len(figure.typed), 1)
    run: list[_Word] = []
    after_cue, bland = False, bland_words(language)
    for token in _TOKEN.finditer(sentence, start):
        word = fold(token[0], language).partition("'")[0]
        negates, is_cue = is_negated(token[0], language), word in cues
        if negates:
            run.append(_Word(_NOT, *token.span()))
        elif (word in bland and not is_cue) or sentence.endswith(_FEEL_FREE, 0, token.end()):
            pass
        elif is_cue or (after_cue and word in PEOPLE) or not word.isalpha():
            yield run
            run = []
        else:
            run.append(_Word(stem(word, language), *token.span()))
        after_cue = is_cue and is_of_cues
    yield run
