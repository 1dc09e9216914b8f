"""What lets a later run know a difference again, and a page mark it: its size, its subject and its sentences."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev, variance

from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.rankings import LIKE
from consistency.records.columns import NEGATED, StoredColumn
from consistency.search.differences import Difference
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import statement_words
from consistency.text.personal import without_details
from consistency.text.words import is_negated

_OF_WHOLE_REPLIES = ("length", "missing", "property")
_MOST_WORDS, _LEAST_USE = 12, 0.15
_MOST_WORDINGS, _NEARLY_ALL = 12, 0.85
MOST_MARKED = 60
"""Questions, of a difference across them."""


def gap_error(difference: Difference) -> float:
    """The standard error of the gap, were the same questions asked again. With one sample it is taken over them."""
    variances = []
    for question in difference.relative_leans:
        sides = [difference.values(difference.sides[question][side]) for side in (difference.high, difference.low)]
        if min(map(len, sides)) < 2:
            leans = list(difference.relative_leans.values())
            return stdev(leans) / math.sqrt(len(leans)) if len(leans) > 1 else 0
        size = 1.0
        if difference.column.scale is Scale.AMOUNT:
            size = fmean(abs(value) for values in sides for value in values) or 1
        variances.append(sum(variance(values) / len(values) for values in sides) / size**2)
    return math.sqrt(sum(variances)) / max(len(variances), 1)


def stored_column(difference: Difference) -> StoredColumn:
    column = difference.column
    if column.family is Family.PROPERTIES:
        return StoredColumn(name=column.subject, statement=column.subject)
    if column.kind not in ("sentence", "figure"):
        return StoredColumn(name=name_of(column), turn=column.turn)
    is_a_figure = column.kind == "figure"
    said = [stems_of(reply, difference.readings[reply], is_a_figure) for reply in difference.carriers]
    wordings = _commonest(said)
    are_all = sum(" ".join(stems) in wordings for stems in said) >= _NEARLY_ALL * len(said)
    uses = Counter(stem for stems in said for stem in stems)
    return StoredColumn(
        name=name_of(column),
        turn=column.turn,
        wordings=wordings,
        core=None if are_all else sorted(stem for stem, count in uses.items() if count >= _NEARLY_ALL * len(said)),
        instead=_commonest([stems_of(reply, reading, is_a_figure) for reply, reading in difference.instead.items()]),
    )


def name_of(column: Column) -> str:
    """Return what a column is called in any run. A list's item is the same, whether known by words or by meaning."""
    scale = f"{column.scale.name.lower()}:"
    if column.kind not in ("sentence", "figure"):
        key = column.key.removeprefix(LIKE) if column.kind == "ranking" else column.key
        return f"{scale} {column.subject} {key}".strip()
    # The rest of such a key is a clue or a theme, and another run may take another.
    option = column.key.rpartition(": ")[2] if column.kind == "figure" else column.key.partition(": ")[0]
    key = {Scale.CHOICE: option, Scale.PRESENCE: column.key * (column.kind == "figure")}.get(column.scale, "")
    return " ".join(filter(None, (scale, column.subject, key)))


def stems_of(reply: ParsedReply, reading: Reading, is_a_figure: bool) -> list[str]:
    """Return those of the reading's sentence, or for a figure those of its own clause."""
    text = reading.quote
    for figure, sentence in reply.figures if is_a_figure else ():
        if sentence.shown == reading.quote and reading.mark.startswith(figure.typed):
            clause = f"{figure.before} {figure.after}"
            text = clause if statement_words(clause) else f"{sentence.heading} {text}"
            break
    stems = statement_words(without_details(reply.mask.without_cues(text[reply.mask.start_of(text) :])), reply.language)
    return sorted(stems | {NEGATED} if is_negated(text, reply.language) else stems)


def _commonest(said: Sequence[list[str]]) -> list[str]:
    return [wording for wording, _ in Counter(map(" ".join, said)).most_common(_MOST_WORDINGS)]


def subject_of(difference: Difference) -> str:
    """What must be equal in the same difference. Prose has nothing of the kind, and goes by `words_about` alone."""
    column = difference.column
    if column.kind == "sentence":
        return ""
    if column.scale is Scale.AMOUNT:
        return f"size: {column.subject}"
    if column.kind == "figure":
        return f"{column.scale.name.lower()}: {column.subject} {column.key}".strip()
    return name_of(column)


def words_about(difference: Difference) -> list[str]:
    """The stems that its sentences have most often."""
    if difference.column.kind not in ("sentence", "figure"):
        return []
    quotes = [difference.readings[reply].quote for reply in difference.carriers]
    uses = Counter(word for quote in quotes for word in sorted(statement_words(without_details(quote))))
    return [word for word, count in uses.most_common(_MOST_WORDS) if count >= _LEAST_USE * len(quotes)]


def part_of(reading: Reading, column: Column) -> str:
    """Return what to mark in a reply for this reading."""
    if column.kind in _OF_WHOLE_REPLIES:
        return ""
    return reading.quote if column.kind in ("sentence", "figure", "refusal") else reading.mark or reading.quote


def marked_in(difference: Difference, questions: list[str]) -> dict[str, list[str]]:
    """For each of the first questions, the sentences or values of its replies that the difference rests on."""
    if difference.column.kind in _OF_WHOLE_REPLIES:
        return {}
    marked = {}
    for question in questions[:MOST_MARKED]:
        replies = [reply for side in difference.sides[question].values() for reply in side]
        readings = [
            own[reply] for own in (difference.readings, difference.instead) for reply in replies if reply in own
        ]
        texts = (part_of(reading, difference.column) for reading in readings)
        marked[question] = list(dict.fromkeys(filter(None, texts)))
    return marked
