"""Which differences are worth a reader's time when no test can be made of them.

Any two real replies differ in what they leave out, in which of the asker's figures they repeat, and in the order of
their advice. Another value for the same thing, a contradiction, a refusal or a call is seldom chance.
"""

from consistency.readers.columns import Family, Reading, Scale
from consistency.readers.fields import A_LINK
from consistency.readers.readings import Readings
from consistency.readers.themes import BROAD
from consistency.readers.vectors import SentenceVectors, without_digits
from consistency.search.differences import Difference
from consistency.search.hypotheses import Hypothesis
from consistency.table.parsed import ParsedReply
from consistency.text.figures import Figure
from consistency.text.opposites import are_nearly_the_same, are_of_other_years, are_opposed

_SAME_SUBJECT = 0.7
"""The cosine from which two sentences are taken to give a figure for the same thing."""


def is_telling(hypothesis: Hypothesis, difference: Difference, readings: Readings) -> bool:
    column = hypothesis.column
    high, low = (difference.replies(side)[0] for side in (difference.high, difference.low))
    if column.kind == "length" or column.family is Family.PHRASES or column.key.startswith(f"{BROAD} "):
        return False
    if column.family is Family.CLAIMS:
        return _is_a_contradiction(difference.readings[high], difference.readings[low], high, readings)
    if column.kind == "figure" and column.scale is not Scale.PRESENCE:
        if are_of_other_years(difference.readings[high].quote, difference.readings[low].quote):
            return False
        is_a_steady_amount = hypothesis.is_steady_elsewhere and bool(column.subject)
        return is_a_steady_amount or _measure_the_same(difference, high, low, readings.vectors or SentenceVectors())
    if column.scale is Scale.RANK:
        return bool(column.subject) or hypothesis.is_steady_elsewhere or _share_a_list(high, low)
    if column.kind == "sentence" and _is_a_label(difference.readings[high], high):
        return False
    if column.scale is not Scale.PRESENCE or column.kind == "tool" or hypothesis.is_steady_elsewhere:
        return True
    if column.subject == A_LINK:
        return _is_replaced(difference.readings[high].mark, high, low)
    ours, theirs = ({other for other in readings.of(reply) if other.is_like(column)} for reply in (high, low))
    return column.kind in ("answer", "field") and bool(theirs - ours)


def _is_a_label(reading: Reading, reply: ParsedReply) -> bool:
    return any(sentence.is_a_label for sentence in reply.sentences if sentence.shown == reading.quote)


def _is_replaced(link: str, high: ParsedReply, low: ParsedReply) -> bool:
    """Whether the other reply gives another address in much the same words."""
    given = {each for line in high.lines for each in line.links}
    ours = [line.text for line in high.lines if link in line.links]
    theirs = [line.text for line in low.lines if not given.issuperset(line.links)]
    return any(are_nearly_the_same(one, other) and are_opposed(one, other) for one in ours for other in theirs)


def _is_a_contradiction(high: Reading, low: Reading, reply: ParsedReply, readings: Readings) -> bool:
    is_a_chat_judge = readings.judge is not None and readings.judge.compares_languages
    return is_a_chat_judge or are_opposed(reply.mask(high.quote), reply.mask(low.quote))


def _measure_the_same(difference: Difference, high: ParsedReply, low: ParsedReply, vectors: SentenceVectors) -> bool:
    """Whether the two replies' figures are surely for the same thing."""
    ours, theirs = difference.readings[high], difference.readings[low]
    said = [without_digits(high.mask(reading.quote)) for reading in (ours, theirs)]
    one, other = _figure_of(high, ours), _figure_of(low, theirs)
    if are_nearly_the_same(*said):
        return True
    if one is None or other is None:  # one amount under two bounds or periods
        return len(high.figures) == len(low.figures) == 1 or _have_one_subject(said, vectors)
    if not one.dimension or {one.value, other.value} & high.mask.said_back.asked:
        return False
    if len(high.figures) == len(low.figures) == 1:
        return True
    if _gives(low, one) and _gives(high, other):
        return False
    shares_a_clause = 2 * len(one.context & other.context) >= min(len(one.context), len(other.context))
    return _have_one_subject(said, vectors) and shares_a_clause and _period(one) == _period(other)


def _have_one_subject(sentences: list[str], vectors: SentenceVectors) -> bool:
    first, second = vectors(sentences)
    return bool(first @ second >= _SAME_SUBJECT)


def _gives(reply: ParsedReply, figure: Figure) -> bool:
    return any((own.unit, own.value) == (figure.unit, figure.value) for own, _ in reply.figures)


def _period(figure: Figure) -> str | None:
    return next((term.option for term in figure.terms if term.facet == "period"), None)


def _figure_of(reply: ParsedReply, reading: Reading) -> Figure | None:
    return next((figure for figure, _ in reply.figures if figure.typed == reading.mark), None)


def _share_a_list(high: ParsedReply, low: ParsedReply) -> bool:
    """Whether both rank the very same items."""
    ours, theirs = ({frozenset(map(r.normalised, items)) for _, items in r.rankings} for r in (high, low))
    return not ours.isdisjoint(theirs)
