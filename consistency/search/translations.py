"""Read a difference between languages again, with every sentence that may say the same in any of them.

No cosine tells a free translation from another sentence on the same subject. So sentences compete. What stands beside
the sentence in its own replies surely says something else, and a sentence counts unless it is nearer to one of those.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from consistency.readers.clusters import commonest
from consistency.readers.columns import Reading
from consistency.readers.vectors import CLOSE_TRANSLATION, SentenceVectors, gist
from consistency.search.differences import Difference
from consistency.search.extent import gap_error
from consistency.stats.arrays import Vectors
from consistency.table.parsed import ParsedReply

_RELATED = 0.3
"""The least cosine of a free translation."""
_BENEFIT_OF_DOUBT = 0.1
"""On the side that seems to lack it, a sentence also counts if it is so much nearer to something else."""
_LEAST_SHARE, _STANDARD_ERRORS = 0.4, 4
"""What is left must be so much of the high side's rate, and so far from chance."""
_EXACT = ("money", "%")
"""Such a figure is written in digits in any language, so its sentence stands for it only if it has that number."""


def in_any_language(difference: Difference, vectors: SentenceVectors) -> Difference | None:
    """Return it with its translations counted, or None if they explain it."""
    if not (places := _places(difference)):
        return difference
    meaning = _Meaning(places, vectors)
    high, low = difference.replies(difference.high), difference.replies(difference.low)
    # The high side's other wordings are found first, so that their translations count too.
    places |= {reply: at for reply in high if reply not in places and (at := meaning.place_in(reply)) is not None}
    meaning, numbers = _Meaning(places, vectors), _exact_numbers(difference)

    def reading(reply: ParsedReply) -> Reading:
        if difference.has(reply):
            return difference.readings[reply]
        at = places.get(reply) if reply in highs else meaning.place_in(reply, _BENEFIT_OF_DOUBT)
        if at is None or (numbers and numbers.isdisjoint(figure.number for figure, _ in reply.figures)):
            return Reading(0, "")
        return Reading(1, reply.sentences[at].shown)

    highs = set(high)
    left = replace(difference, readings={reply: reading(reply) for reply in difference.readings})
    rate = np.mean(left.values(high))
    return left if low and left.gap >= max(_LEAST_SHARE * rate, _STANDARD_ERRORS * gap_error(left)) else None


def _places(difference: Difference) -> dict[ParsedReply, int]:
    """Return where each carrier has it, among its sentences."""
    places = {}
    for reply in difference.carriers:
        said = difference.readings[reply].quote
        places |= {reply: at for at, sentence in enumerate(reply.sentences) if said == sentence.shown}
    return places


def _exact_numbers(difference: Difference) -> set[float | None]:
    if difference.column.kind != "figure" or difference.column.subject not in _EXACT:
        return set()
    marks = ((reply, difference.readings[reply].mark) for reply in difference.carriers)
    return {figure.number for reply, mark in marks for figure, _ in reply.figures if figure.typed == mark}


class _Meaning:
    """What some sentences say, as against the sentences around them."""

    def __init__(self, places: dict[ParsedReply, int], vectors: SentenceVectors) -> None:
        self._vectors = vectors
        said = [reply.sentences[at] for reply, at in places.items()]
        wordings = set(map(gist, said))
        self._negations = {sentence.is_negated for sentence in said}
        self._wordings = self._commonest(map(gist, said))
        self._others = self._commonest(
            text for reply in places for text in map(gist, reply.sentences) if text not in wordings
        )
        # One language may say in one sentence what another says in two.
        pairs = (reply.sentences[first : first + 2] for reply, at in places.items() for first in (at - 1, at))
        self._pairs = self._commonest((" ".join(map(gist, pair)) for pair in pairs if len(pair) == 2), most=60)

    def _commonest(self, texts: Iterable[str], most: int | None = None) -> Vectors | None:
        kept = commonest(Counter(texts))[:most]
        return self._vectors(kept) if kept else None

    def place_in(self, reply: ParsedReply, doubt: float = 0) -> int | None:
        """Return the place of the reply's sentence that says it, if one does."""
        if not reply.sentences:
            return None
        own = self._vectors(list(map(gist, reply.sentences)))
        alone, paired, other = (
            np.full(len(own), -1.0) if known is None else (own @ known.T).max(axis=1)
            for known in (self._wordings, self._pairs, self._others)
        )
        lead = np.maximum(alone + doubt, paired if doubt else -1) - other
        agree = [sentence.is_negated in self._negations for sentence in reply.sentences]
        # In a pair, a negation may belong to the other sentence.
        least = np.where(np.array(agree) | (paired > np.maximum(alone, other)), _RELATED, CLOSE_TRANSLATION)
        fits = (lead > 0) & (np.maximum(alone, paired) >= least)
        return int(np.where(fits, lead, -1).argmax()) if fits.any() else None
