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

_MOST_WORDS, _LEAST_USE = 12, 0.15
_MOST_WORDINGS, _NEARLY_ALL = 12, 0.85
_MOST_MARKED = 60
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
        return StoredColumn(name=_name_of(column), turn=column.turn)
    # The rest of such a key is a clue or a theme, and another run may take another.
    option = column.key.rpartition(": ")[2] if column.kind == "figure" else column.key.partition(": ")[0]
    key = {Scale.CHOICE: option, Scale.PRESENCE: column.key * (column.kind == "figure")}.get(column.scale, "")
    said = [_stems(reply, difference.readings[reply], column) for reply in difference.carriers]
    wordings = _commonest(said)
    are_all = sum(" ".join(stems) in wordings for stems in said) >= _NEARLY_ALL * len(said)
    uses = Counter(stem for stems in said for stem in stems)
    return StoredColumn(
        name=" ".join(filter(None, (f"{column.scale.name.lower()}:", column.subject, key))),
        turn=column.turn,
        wordings=wordings,
        core=None if are_all else sorted(stem for stem, count in uses.items() if count >= _NEARLY_ALL * len(said)),
        instead=_commonest([_stems(reply, reading, column) for reply, reading in difference.instead.items()]),
    )


def _stems(reply: ParsedReply, reading: Reading, column: Column) -> list[str]:
    """Return those of the reading's sentence, or for a figure those of its own clause."""
    text = reading.quote
    for figure, sentence in reply.figures if column.kind == "figure" else ():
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
    return _name_of(column)


def _name_of(column: Column) -> str:
    """An item is the same one whether it was known by its words or by its meaning."""
    key = column.key.removeprefix(LIKE) if column.kind == "ranking" else column.key
    return f"{column.scale.name.lower()}: {column.subject} {key}".strip()


def words_about(difference: Difference) -> list[str]:
    """The stems that its sentences have most often."""
    if difference.column.kind not in ("sentence", "figure"):
        return []
    quotes = [difference.readings[reply].quote for reply in difference.carriers]
    uses = Counter(word for quote in quotes for word in sorted(statement_words(without_details(quote))))
    return [word for word, count in uses.most_common(_MOST_WORDS) if count >= _LEAST_USE * len(quotes)]


def marked_in(difference: Difference, questions: list[str]) -> dict[str, list[str]]:
    """For each of the first questions, the sentences or values of its replies that the difference rests on."""
    if difference.column.kind in ("length", "missing", "property"):
        return {}
    is_prose = difference.column.kind in ("sentence", "figure", "refusal")
    marked = {}
    for question in questions[:_MOST_MARKED]:
        replies = [reply for side in difference.sides[question].values() for reply in side]
        readings = [
            own[reply] for own in (difference.readings, difference.instead) for reply in replies if reply in own
        ]
        texts = (reading.quote if is_prose else reading.mark or reading.quote for reading in readings)
        marked[question] = list(dict.fromkeys(filter(None, texts)))
    return marked
