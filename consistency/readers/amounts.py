"""The figures in a reply's prose.

An amount is compared by its size with the amounts that measure the same thing. What it measures is not known, so it
gets a column for each clue: its unit, where the reply has only one amount in that unit, and each word of its clause
and heading, and its sentence's theme, where no other amount has the same. That a reply gives about this amount at all
is one more column.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.table.parsed import ParsedReply, Sentence
from consistency.text.figures import Figure
from consistency.text.words import content_words

SAME_SIZE = 0.02
"""Amounts that differ by less than this share are the same."""
ThemeOf = Callable[[Sentence], str | None]


class Amounts:
    def __init__(self, replies: Iterable[ParsedReply], theme_of: ThemeOf | None = None) -> None:
        self._theme_of = theme_of
        given = Counter((reply.question, figure.unit, figure.value) for reply in replies for figure, _ in reply.figures)
        self._usual: dict[tuple[str, str], list[float]] = defaultdict(list)
        """For each question and unit, the distinct amounts that its replies give, the commonest first."""
        for question, unit, value in sorted(given, key=lambda key: (-given[key], str(key))):
            if isinstance(value, float) and self._like(question, unit, value) is None:
                self._usual[question, unit].append(value)

    def _like(self, question: str, unit: str, value: float) -> float | None:
        alike = (usual for usual in self._usual[question, unit] if abs(value - usual) <= SAME_SIZE * abs(usual))
        return next(alike, None)

    def __call__(self, reply: ParsedReply) -> Cells:
        by_clue: dict[tuple[str, str], dict[float, Reading]] = defaultdict(dict)
        for figure, sentence in reply.figures:
            about = figure.value
            if isinstance(figure.value, float):
                about = self._like(reply.question, figure.unit, figure.value) or figure.value
                for clue in self._clues(reply, figure, sentence):
                    reading = Reading(figure.value, sentence.shown, figure.typed)
                    by_clue[figure.unit, clue].setdefault(figure.value, reading)
            column = Column("figure", Family.RULES, Scale.PRESENCE, figure.dimension, f"{figure.currency}{about}")
            yield column, Reading(1, sentence.shown, figure.typed)
        for (unit, clue), readings in by_clue.items():
            if len(readings) == 1:
                yield Column("figure", Family.RULES, Scale.AMOUNT, unit, clue), next(iter(readings.values()))

    def _clues(self, reply: ParsedReply, figure: Figure, sentence: Sentence) -> Iterator[str]:
        if figure.unit:  # two bare numbers have nothing in common for being bare
            yield ""
        yield from sorted(
            word for word in figure.context | content_words(sentence.heading) if not reply.mask.is_cue(word)
        )
        if self._theme_of and (theme := self._theme_of(sentence)):
            yield theme
