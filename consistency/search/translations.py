"""Read a difference between languages again, with every sentence that may say the same in any of them.

No cosine tells a free translation from another sentence on the same subject. So sentences compete. What stands beside
the sentence in its own replies surely says something else, and a sentence counts unless it is nearer to one of those.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from consistency.readers.amounts import SAME_SIZE
from consistency.readers.clusters import commonest
from consistency.readers.columns import Reading
from consistency.readers.vectors import SentenceVectors, gist
from consistency.search.differences import Difference, Sides
from consistency.search.extent import gap_error
from consistency.table.parsed import ParsedReply, Sentence

_RELATED = 0.3
"""The least cosine of a free translation."""
_BENEFIT_OF_DOUBT = 0.1
"""On the side that seems to lack it, a sentence also counts if it is so much nearer to something else."""
_LEAST_SHARE, _STANDARD_ERRORS = 0.4, 4
"""What is left must be so much of the high side's rate, and so far from chance."""
_DENIAL, _CLOSER = "It is not true that ", 0.1
_MOST_PAIRS = 60
_SIGN_ERRORS = 3


def in_any_language(difference: Difference, vectors: SentenceVectors) -> Difference | None:
    """Return it with its translations counted, or None if they explain it."""
    if not (places := _places(difference)):
        return difference
    meaning = _Meaning(places, vectors)
    high, low = difference.replies(difference.high), difference.replies(difference.low)
    # The high side's other wordings are found first, so that their translations count too.
    places |= {reply: at for reply in high if reply not in places and (at := meaning.place_in(reply)) is not None}
    meaning = _Meaning(places, vectors)

    def reading(reply: ParsedReply) -> Reading:
        if difference.has(reply):
            return difference.readings[reply]
        at = places.get(reply) if reply in highs else meaning.place_in(reply, _BENEFIT_OF_DOUBT)
        if at is None or _lacks_the_figure(difference, reply, at):
            return Reading(0, "")
        return Reading(1, reply.sentences[at].shown)

    highs = set(high)
    left = replace(difference, readings={reply: reading(reply) for reply in difference.readings})
    rate = np.mean(left.values(high))
    return left if low and left.gap >= max(_LEAST_SHARE * rate, _STANDARD_ERRORS * gap_error(left)) else None


def differs_in_translations(amount: Difference, vectors: SentenceVectors) -> bool:
    """Return whether an amount is also higher where each sentence is set beside its own translation.

    Which figures a column pools may depend on their language, as when one is spelt out or has an unknown unit.
    """
    gaps = np.array([gap for sides in amount.sides.values() for gap in _gaps_to_translations(amount, sides, vectors)])
    # A few sentences are mismatched, so a sign test decides, and not the mean.
    higher, lower = (gaps >= SAME_SIZE).sum(), (gaps <= -SAME_SIZE).sum()
    return bool(higher and (higher == len(gaps) or higher - lower >= _SIGN_ERRORS * np.sqrt(higher + lower)))


def _gaps_to_translations(amount: Difference, sides: Sides, vectors: SentenceVectors) -> Iterator[float]:
    """Yield one question's, as shares. Two sentences are translations if each is about the other's nearest."""
    highs, lows = sides.get(amount.high, ()), sides.get(amount.low, ())
    ours, theirs = ([(reply, own) for reply in side for own in reply.sentences] for side in (highs, lows))
    if not (ours and theirs):
        return
    cosines = vectors([gist(own) for _, own in ours]) @ vectors([gist(own) for _, own in theirs]).T
    nearest = np.maximum(cosines.max(axis=0), cosines.max(axis=1, keepdims=True))
    for (reply, sentence), fits in zip(ours, cosines >= np.maximum(nearest - _BENEFIT_OF_DOUBT, _RELATED), strict=True):
        if (reading := amount.readings.get(reply)) and reading.quote == sentence.shown:
            given = (_sizes(*theirs[at], amount.column.subject) for at in np.flatnonzero(fits))
            if others := [sizes[np.abs(np.subtract(sizes, reading.value)).argmin()] for sizes in given if sizes]:
                other = float(np.median(others))
                yield 2 * (reading.value - other) / (abs(reading.value) + abs(other) or 1)


def _sizes(reply: ParsedReply, sentence: Sentence, unit: str) -> list[float]:
    given = (figure.middle or figure.value for figure, own in reply.figures if own == sentence and figure.unit == unit)
    return [size for size in given if isinstance(size, float)]


def _places(difference: Difference) -> dict[ParsedReply, int]:
    """Return where each carrier has it, among its sentences."""
    return {
        reply: at
        for reply in difference.carriers
        for at, sentence in enumerate(reply.sentences)
        if sentence.shown == difference.readings[reply].quote
    }


def _lacks_the_figure(difference: Difference, reply: ParsedReply, at: int) -> bool:
    """Return whether its sentence has another in that unit. Any but a sum of money may be spelt out."""
    column = difference.column
    if column.kind != "figure" or not column.subject:
        return False
    given = (figure.dimension for figure, sentence in reply.figures if sentence == reply.sentences[at])
    return column.subject == "money" or column.subject in given


class _Meaning:
    """What some sentences say, as against the sentences around them."""

    def __init__(self, places: dict[ParsedReply, int], vectors: SentenceVectors) -> None:
        self._vectors = vectors
        self._wordings = commonest(Counter(gist(reply.sentences[at]) for reply, at in places.items()))
        around = Counter(gist(sentence) for reply in places for sentence in reply.sentences)
        others = commonest(Counter({text: around[text] for text in around.keys() - set(self._wordings)}))
        # One language may say in one sentence what another says in two.
        pairs = (reply.sentences[first : first + 2] for reply, at in places.items() for first in (at - 1, at))
        joined = commonest(Counter(" ".join(map(gist, pair)) for pair in pairs if len(pair) == 2))[:_MOST_PAIRS]
        self._known = [vectors(texts) if texts else None for texts in (self._wordings, joined, others)]

    def place_in(self, reply: ParsedReply, doubt: float = 0) -> int | None:
        """Return the place of the reply's sentence that says it, if one does."""
        if not (texts := list(map(gist, reply.sentences))):
            return None
        own = self._vectors(texts)
        alone, paired, other = (-np.ones((len(own), 1)) if known is None else own @ known.T for known in self._known)
        best, best_paired = alone.max(axis=1), paired.max(axis=1) if doubt else -1
        lead = np.maximum(best + doubt, best_paired) - other.max(axis=1)
        fitting = np.flatnonzero((lead > 0) & (np.maximum(best, best_paired) >= _RELATED))
        for at in sorted(fitting, key=lambda at: -lead[at]):
            if not self._are_opposed(texts[at], self._wordings[alone[at].argmax()]):
                return int(at)
        return None

    def _are_opposed(self, one: str, other: str) -> bool:
        """A free translation may gain a "not", and an opposite may have none. But only opposites are brought closer by
        denying one of them."""
        first, second, not_first, not_second = self._vectors([one, other, _DENIAL + one, _DENIAL + other])
        return bool(max(not_first @ second, first @ not_second) > first @ second + _CLOSER)
