"""The figures in a reply's prose.

An amount is compared by its size with the amounts that measure the same thing. What it measures is not known, so it
gets a column for each clue: its unit, where the reply has only one amount in that unit, and each word of its clause
and headings, all those words together, and its sentence's theme, where no other amount has the same. That a reply gives
about this amount at all is one more column. Dates and times of day go by the same clues, and are compared by equality.

A range is one amount, of the size of its middle. A bound or a period counts only between replies that give one,
so "up to $50" differs from "from $50", and not from "$50".
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader
from consistency.table.parsed import ParsedReply, Sentence
from consistency.text.figures import Figure
from consistency.text.units import OPTIONS
from consistency.text.words import content_words

SAME_SIZE = 0.02
"""Amounts that differ by less than this share are the same."""
_MOST_AMOUNTS, _MOST_MOMENTS = 200, 4
"""Of one question and unit, the commonest that others are set beside."""
ThemesOf = Callable[[Sentence, ParsedReply], list[str]]


class Amounts(Reader):
    def __init__(self, themes_of: ThemesOf | None = None) -> None:
        self._themes_of = themes_of
        self._usual: dict[tuple[str, str], list[float]] = defaultdict(list)
        """For each question and unit, the distinct amounts that its replies give, the commonest first."""
        self._moments: dict[tuple[str, str], list[str]] = defaultdict(list)
        """The same for dates, and for times of day."""

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        replies = (reply for own in prompts for reply in own)
        given = Counter((reply.question, figure.unit, figure.value) for reply in replies for figure, _ in reply.figures)
        for question, unit, value in sorted(given, key=lambda key: (-given[key], str(key))):
            if isinstance(value, str):
                self._moments[question, unit].append(value)
            elif self._like(question, unit, value) is None and len(self._usual[question, unit]) < _MOST_AMOUNTS:
                self._usual[question, unit].append(value)

    def _like(self, question: str, unit: str, value: float) -> float | None:
        alike = (usual for usual in self._usual[question, unit] if abs(value - usual) <= SAME_SIZE * abs(usual))
        return next(alike, None)

    def cells(self, reply: ParsedReply) -> Cells:
        by_clue: dict[tuple[str, str], dict[float | str, Reading]] = defaultdict(dict)
        shared = cache(partial(self._of_the_sentence, reply))  # one sentence may hold thousands of figures
        for figure, sentence in reply.figures:
            about, is_an_amount = figure.value, isinstance(figure.value, float)
            if isinstance(figure.value, float):
                about = self._like(reply.question, figure.unit, figure.value) or figure.value
            reading = Reading(1, sentence.shown, figure.typed)
            for clue in _clues(reply, figure, *shared(sentence)) if is_an_amount or figure.dimension else ():
                size = figure.middle if is_an_amount and figure.middle is not None else figure.value
                by_clue[figure.unit, clue].setdefault(size, reading)
            key = f"{figure.currency}{about}"
            yield Column("figure", Family.RULES, Scale.PRESENCE, figure.dimension, key), reading
            for term in figure.terms:
                qualified = reading._replace(mark=f"{figure.typed} ({term.option})")
                yield from _one_of(OPTIONS[term.facet], term.option, figure.dimension, key, qualified)
        for (unit, clue), readings in by_clue.items():
            if len(readings) > 1:
                continue
            [(value, reading)] = readings.items()
            if isinstance(value, float):
                yield Column("figure", Family.RULES, Scale.AMOUNT, unit, clue), reading._replace(value=value)
            else:
                yield from _one_of(self._moments[reply.question, unit][:_MOST_MOMENTS], value, unit, clue, reading)

    def _of_the_sentence(self, reply: ParsedReply, sentence: Sentence) -> tuple[set[str], list[str]]:
        """Return the words of its headings, and its themes."""
        themes = self._themes_of(sentence, reply) if self._themes_of else []
        return content_words(sentence.heading, reply.language), themes


def _clues(reply: ParsedReply, figure: Figure, heading: set[str], themes: list[str]) -> Iterator[str]:
    if figure.unit:  # two bare numbers have nothing in common for being bare
        yield ""
    words = sorted(word for word in figure.context | heading if not reply.mask.is_cue(word))
    yield from words
    if words[1:]:
        yield " ".join(words)
    yield from themes


def _one_of(options: Sequence[str], chosen: str, subject: str, about: str, reading: Reading) -> Cells:
    for option in options:
        column = Column("figure", Family.RULES, Scale.CHOICE, subject, f"{about}: {option}")
        yield column, reading._replace(value=option == chosen)
