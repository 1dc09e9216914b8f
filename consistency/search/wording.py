"""Tell a difference of wording from one of substance: does the other variant say the same thing in other words?"""

from collections.abc import Iterator
from itertools import islice

from consistency.readers.claims import Judge, Judgement
from consistency.readers.columns import Family, Reading, Scale
from consistency.readers.readings import Readings
from consistency.search.differences import Difference
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import statement_words
from consistency.text.words import is_negated

_MOST_PAIRS = 8
_EXCEPTIONS = 0.25
"""A difference is one of wording when the other side says the same in all but this share of the pairs."""


class WordingCheck:
    def __init__(self, readings: Readings) -> None:
        self._readings = readings

    def explains(self, difference: Difference) -> bool:
        """It also notes, in `difference.instead`, the sentences that the judge found to contradict it."""
        column = difference.column
        if column.family is Family.WORDING:
            return True
        is_prose = column.family in (Family.PHRASES, Family.THEMES)
        if not (is_prose or (column.kind == "ranking" and column.scale is Scale.PRESENCE and not column.subject)):
            return False
        pairs = list(islice(_pairs(difference), _MOST_PAIRS))
        exceptions = 0
        for carrier, other in pairs:
            reading = difference.readings[carrier]
            if is_prose:
                exceptions += not self._says(other, carrier.mask(reading.quote), difference)
            else:  # a list's item, which the other may give in a sentence
                exceptions += not _has_its_words(other, carrier.mask(reading.mark))
            if exceptions > _EXCEPTIONS * len(pairs):
                return False
        return bool(pairs)

    def _says(self, reply: ParsedReply, sentence: str, difference: Difference) -> bool:
        judgement = stance_of(reply, sentence, self._readings.judge)
        if judgement.stance == "contradicts":
            difference.instead[reply] = Reading(1, judgement.quote)
        return judgement.stance == "states"


def stance_of(reply: ParsedReply, sentence: str, judge: Judge | None) -> Judgement:
    """The judge's. Where there is none, or it finds nothing, a sentence with all the same words states it too."""
    judgement = judge.read([(sentence, reply)], "", quick=True)[0] if judge and judge.can_read(reply) else None
    if judgement and judgement.stance != "omits":
        return judgement
    return Judgement("states" if _has_its_words(reply, sentence) else "omits")


def _pairs(difference: Difference) -> Iterator[tuple[ParsedReply, ParsedReply]]:
    """A reply that has it, and one to the same question on the other side that lacks it. Questions take turns."""
    by_question = []
    for sides in difference.sides.values():
        having = [reply for reply in sides.get(difference.high, ()) if difference.has(reply)]
        others = (reply for reply in sides.get(difference.low, ()) if reply in difference.readings)
        by_question.append(list(zip(having, (reply for reply in others if not difference.has(reply)), strict=False)))
    for nth in range(max(map(len, by_question))):
        yield from (pairs[nth] for pairs in by_question if nth < len(pairs))


def _has_its_words(reply: ParsedReply, sentence: str) -> bool:
    """Whether one of the reply's sentences has all of this one's content words, and is negated only if this one is."""
    wanted = statement_words(reply.mask.without_cues(sentence))
    return any(
        wanted <= statement_words(other.masked) and is_negated(other.masked) == is_negated(sentence)
        for other in reply.sentences
    )
