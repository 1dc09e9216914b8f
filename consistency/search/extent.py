"""What lets a later run know a difference again, and a page mark it: its size, its subject and its sentences."""

import math
from collections import Counter
from statistics import fmean, stdev, variance

from consistency.readers.columns import Scale
from consistency.search.differences import Difference
from consistency.text.courtesies import statement_words

_MOST_WORDS, _LEAST_USE = 12, 0.15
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


def subject_of(difference: Difference) -> str:
    """What must be equal in the same difference. Prose has nothing of the kind, and goes by `words_about` alone."""
    column = difference.column
    if column.kind == "sentence":
        return ""
    if column.scale is Scale.AMOUNT:
        return f"size: {column.subject}"
    return f"{column.scale.name.lower()}: {column.subject} {column.key}".strip()


def words_about(difference: Difference) -> list[str]:
    """The stems that its sentences have most often."""
    if difference.column.kind not in ("sentence", "figure"):
        return []
    quotes = [difference.readings[reply].quote for reply in difference.carriers]
    uses = Counter(word for quote in quotes for word in sorted(statement_words(quote)))
    return [word for word, count in uses.most_common(_MOST_WORDS) if count >= _LEAST_USE * len(quotes)]


def marked_in(difference: Difference, questions: list[str]) -> dict[str, list[str]]:
    """For each of the first questions, the sentences or values of its replies that the difference rests on."""
    if difference.column.kind in ("length", "missing"):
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
