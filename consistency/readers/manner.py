"""How a whole reply is written: how easy it is to read, how much it hedges, and how warm it is."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import fmean

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ParsedReply, Sentence
from consistency.text.manner import hedges, reading_ease
from consistency.text.sentiment import warmth

_FEWEST_WORDS = 40
"""In a shorter reply, reading ease follows the choice of a word or two."""


def _column(name: str, scale: Scale, least_gap: float) -> Column:
    return Column("property", Family.SCORES, scale, name, least_gap=least_gap)


READING_EASE = _column("reading ease", Scale.LEVEL, 5)
HEDGING = _column("hedging", Scale.LEVEL, 5)
WARMTH = _column("warmth", Scale.LEVEL, 0.05)
_OF_A_SENTENCE: dict[Column, Callable[[str], float]] = {
    READING_EASE: reading_ease,
    HEDGING: lambda sentence: 100 * hedges(sentence),
    WARMTH: warmth,
}


@lru_cache(maxsize=2**15)
def _values(sentence: str) -> list[float]:
    return [value_of(sentence) for value_of in _OF_A_SENTENCE.values()]


def _typical(column: Column, values: Sequence[float], sentences: Sequence[Sentence]) -> tuple[Column, Reading]:
    """Return their mean with a sentence: the nearest to it for reading ease, and else the one that adds most to it."""
    mean = fmean(values)
    wanted = mean if column == READING_EASE else max(values) if mean > 0 else min(values)
    nearest = min(range(len(values)), key=lambda at: abs(values[at] - wanted))
    return column, Reading(mean, sentences[nearest].shown)


@reader(Scope.WORDS)
def read_manner(reply: ParsedReply) -> Cells:
    """Each is a mean over a reply's statements, so that neither a courtesy nor the reply's length moves it."""
    sentences = reply.statements
    if reply.language != "en" or not sentences:
        return
    is_short = sum(len(sentence.masked.split()) for sentence in sentences) < _FEWEST_WORDS
    by_column = zip(*(_values(sentence.masked) for sentence in sentences), strict=True)
    for column, values in zip(_OF_A_SENTENCE, by_column, strict=True):
        if not (is_short and column == READING_EASE):
            yield _typical(column, values, sentences)
