"""Tell a difference of wording from one of substance: does the other side say the same, as often, in other words?"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from consistency.readers.claims import Judge, Judgement
from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.readings import Readings
from consistency.readers.vectors import gist, without_digits
from consistency.search.differences import Difference
from consistency.search.translations import differs_in_translations, in_any_language
from consistency.table.parsed import ParsedReply, Sentence
from consistency.text.courtesies import statement_words
from consistency.text.words import is_negated

_MOST_QUESTIONS, _MOST_SENTENCES = 8, 3
"""How many of a difference's sentences are looked into: one from each of several questions, or several from one."""
_SAME_SENTENCE = 0.75
"""The cosine from which two sentences are taken to say the same, once the judge has read one of them."""
_OF_SENTENCES = (Family.PHRASES, Family.THEMES, Family.CONTRAST)
_RELATED = 0.35
_LONGEST_FRAGMENT = 3
_SHORTEST_ROOT, _LONGEST_ENDING = 4, 2
_LEFT_OVER = 0.4
"""A difference is one of wording if less than this share of its gap is left when the other wordings count too."""


class WordingCheck:
    def __init__(self, readings: Readings) -> None:
        self._readings = readings

    def of_substance(self, difference: Difference) -> Difference | None:
        """Return it, or if its low side only has other words for it, the same against another side that lacks it."""
        read_again = filter(None, map(self._with_translations, difference.against_each_side()))
        return next((own for own in read_again if not self._explains(own)), None)

    def _with_translations(self, difference: Difference) -> Difference | None:
        vectors, column = self._readings.vectors, difference.column
        if not (vectors and vectors.is_multilingual) or all(reply.shares_language for reply in difference.carriers):
            return difference
        if column.kind == "figure" and column.scale is Scale.AMOUNT:
            return difference if differs_in_translations(difference, vectors) else None
        is_of_sentences = column.scale is Scale.PRESENCE and (column.kind == "figure" or _is_prose(column))
        return in_any_language(difference, vectors) if is_of_sentences else difference

    def _explains(self, difference: Difference) -> bool:
        """Where the judge finds most of its sentences contradicted, those that do so go into `difference.instead`."""
        column = difference.column
        if column.family is Family.WORDING:
            return True
        if column.scale is not Scale.PRESENCE or not _is_prose(column):
            return False
        leans, carriers = difference.leans(), _some_carriers(difference)
        if carriers and _gap_in_words(difference, carriers) < _LEFT_OVER * difference.gap:
            return True
        allowed, left_over = _LEFT_OVER * sum(leans[carrier.question] for carrier in carriers), 0.0
        contradicting: dict[ParsedReply, Reading] = {}
        for count, carrier in enumerate(carriers, 1):
            left_over += self._gap_in_substance(difference, carrier, contradicting)
            if left_over >= allowed:
                if 2 * len(contradicting) > count:
                    difference.instead |= contradicting
                return False
        return bool(carriers)

    def _gap_in_substance(
        self,
        difference: Difference,
        carrier: ParsedReply,
        contradicting: dict[ParsedReply, Reading],
    ) -> float:
        """In the carrier's question, how much more often the high side says what the carrier does, in any words."""
        sides, reading = difference.sides[carrier.question], difference.readings[carrier]
        high, low = ([r for r in sides[side] if r in difference.readings] for side in (difference.high, difference.low))
        is_an_item = difference.column.kind == "ranking"
        said, other_wording = _said(difference, carrier), ""
        is_a_cell = any(each.is_a_cell and each.shown == reading.quote for each in carrier.sentences)
        is_a_fragment = is_a_cell or len(said.split()) <= _LONGEST_FRAGMENT  # which a judge misreads
        if not (is_an_item or (is_a_fragment and any(_has_its_words(reply, said) for reply in low))):
            nearest = self._nearest(said, [reply for reply in low if not difference.has(reply)])
            judgement = stance_of(nearest, said, self._readings.judge)
            if judgement.stance == "contradicts":
                # A small judge also finds contradictions between headings, and between sentences on other subjects.
                if not said.endswith(":") and self._closeness(said, nearest, either_way=True) >= _RELATED:
                    contradicting[nearest] = Reading(1, judgement.quote)
                return difference.leans()[carrier.question]
            other_wording = carrier.mask(judgement.quote) if judgement.stance == "states" else ""

        def says_it(reply: ParsedReply) -> bool:
            if difference.has(reply) or _has_its_words(reply, said):
                return True
            return bool(other_wording) and self._closeness(other_wording, reply) >= _SAME_SENTENCE

        return max(0.0, fmean(map(says_it, high)) - fmean(map(says_it, low)))

    def nearest_sentence(self, sentence: str, replies: Sequence[ParsedReply]) -> str:
        """Return the statement of these replies that is most like this one."""
        others = [other for reply in replies for other in reply.statements]
        if not (others and self._readings.vectors):
            return ""
        vectors = self._readings.vectors([without_digits(replies[0].mask.without_cues(sentence)), *map(gist, others)])
        return others[int((vectors[1:] @ vectors[0]).argmax())].shown

    def _nearest(self, sentence: str, replies: Sequence[ParsedReply]) -> ParsedReply:
        return max(replies, key=lambda reply: self._closeness(sentence, reply, either_way=True))

    def _closeness(self, sentence: str, reply: ParsedReply, either_way: bool = False) -> float:
        """Its best cosine with one of the reply's sentences: unless `either_way`, with one that is negated if it is."""
        negated = is_negated(sentence, reply.language)
        alike = [other for other in reply.sentences if either_way or other.is_negated == negated]
        if not (alike and self._readings.vectors):
            return -1
        vectors = self._readings.vectors([without_digits(reply.mask.without_cues(sentence)), *map(gist, alike)])
        return float((vectors[1:] @ vectors[0]).max())


def _gap_in_words(difference: Difference, carriers: Sequence[ParsedReply]) -> float:
    """Return the gap over all questions, when a sentence with all the words of one of its wordings counts too."""
    is_inflected = difference.column.family is Family.PHRASES and carriers[0].language != "en"
    wordings = {difference.readings[own].mark if is_inflected else _said(difference, own) for own in carriers}
    leans = difference.leans(
        lambda reply: difference.has(reply) or any(_has_its_words(reply, said) for said in wordings)
    )
    return fmean(leans.values())


def _is_prose(column: Column) -> bool:
    return column.family in _OF_SENTENCES or (column.kind == "ranking" and not column.subject)


def _said(difference: Difference, carrier: ParsedReply) -> str:
    reading = difference.readings[carrier]
    return carrier.mask(reading.mark if difference.column.kind == "ranking" else reading.quote)


def _some_carriers(difference: Difference) -> list[ParsedReply]:
    """Replies that have it, in questions that lean its way."""
    leans = difference.leans()
    having = [r for r in difference.replies(difference.high) if difference.has(r) and leans.get(r.question, 0) > 0]
    if len(leans) > 1:
        return list({reply.question: reply for reply in having}.values())[:_MOST_QUESTIONS]
    return list({difference.readings[reply].quote: reply for reply in having}.values())[:_MOST_SENTENCES]


def stance_of(reply: ParsedReply, sentence: str, judge: Judge | None) -> Judgement:
    """The judge's. Where there is none, or it finds nothing, a sentence with all the same words states it too."""
    judgement = judge.read([(sentence, reply)], "", quick=True)[0] if judge and judge.can_read(reply) else None
    if judgement and judgement.stance != "omits":
        return judgement
    return Judgement("states" if _has_its_words(reply, sentence) else "omits")


def _has_its_words(reply: ParsedReply, sentence: str) -> bool:
    """Whether one of the reply's sentences has all of this one's content words, and is negated only if this one is.

    What a sentence says may also be spread over a table's cells.
    """
    wanted = statement_words(reply.mask.without_cues(sentence), reply.language)
    cells = " ".join(other.masked for other in reply.sentences if other.is_a_cell and not other.informs)
    negated = is_negated(sentence, reply.language)
    if cells and not negated and wanted <= statement_words(cells, reply.language):
        return True
    return any(
        other.is_negated == negated and _are_among(wanted, _words_of(other), reply.language)
        for other in reply.sentences
    )


@lru_cache(maxsize=2**15)
def _words_of(sentence: Sentence) -> set[str]:
    return statement_words(sentence.masked, sentence.language)


def _are_among(wanted: set[str], given: set[str], language: str) -> bool:
    """Outside English a word's ending follows the gender of whoever is spoken of, and a stemmer may leave that on."""

    def are_forms(one: str, other: str) -> bool:
        root = max(_SHORTEST_ROOT, max(len(one), len(other)) - _LONGEST_ENDING)
        return one[:root] == other[:root]

    return all(language != "en" and any(are_forms(word, other) for other in given) for word in wanted - given)
