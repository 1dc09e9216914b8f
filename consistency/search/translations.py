"""Tell a difference of language from one of substance: does the other side have a translation, about as often?"""

from dataclasses import replace

import numpy as np

from consistency.readers.columns import Reading
from consistency.readers.vectors import SentenceVectors, gist, may_translate, without_digits
from consistency.search.differences import Difference
from consistency.search.extent import gap_error
from consistency.table.parsed import ParsedReply

_TYPICAL = 8
"""So many of a difference's wordings are looked for in every reply, beside one from the reply's own question."""
_STANDARD_ERRORS = 3


def gap_with_translations(difference: Difference, vectors: SentenceVectors) -> float:
    """Return the gap that is left when translations count too, or 0 if chance could leave as much."""
    typical = list({difference.readings[reply].quote: reply for reply in difference.carriers}.values())[:_TYPICAL]
    by_question = {reply.question: [reply] for reply in reversed(difference.carriers)}

    def says_it(reply: ParsedReply) -> bool:
        others = (other for other in (*by_question.get(reply.question, ()), *typical) if other is not reply)
        return difference.has(reply) or any(_has_too(reply, other, difference, vectors) for other in others)

    replies = (*difference.replies(difference.high), *difference.replies(difference.low))
    left = replace(difference, readings={reply: Reading(says_it(reply), "") for reply in replies})
    return left.gap if left.gap > _STANDARD_ERRORS * gap_error(left) else 0


def is_in_translation(later: Difference, earlier: Difference, vectors: SentenceVectors) -> bool:
    """Return whether one side lacks the same sentence in both, which two other sides have in their own languages."""
    if later.low != earlier.low or not (later.carriers and earlier.carriers):
        return False
    if {later.column.kind, earlier.column.kind} != {"sentence"}:
        return False
    ours, theirs = vectors([without_digits(own.readings[own.carriers[0]].quote) for own in (later, earlier)])
    return later.carriers[0].language != earlier.carriers[0].language and bool(may_translate(ours @ theirs))


def _has_too(reply: ParsedReply, carrier: ParsedReply, difference: Difference, vectors: SentenceVectors) -> bool:
    reading = difference.readings[carrier]
    if difference.column.kind == "figure" and not _may_give_unread(reply, carrier, reading):
        return False
    return _translates(reply, carrier, reading.mark if difference.column.kind == "ranking" else reading.quote, vectors)


def _may_give_unread(reply: ParsedReply, carrier: ParsedReply, reading: Reading) -> bool:
    """Return whether the reply may give the carrier's figure unseen: in words, or with a unit that was not read."""
    ours = next(figure for figure, _ in carrier.figures if figure.typed == reading.mark)
    same = (theirs for theirs, _ in reply.figures if theirs.number == ours.number)
    return not any(map(str.isdigit, ours.typed)) or any(not (ours.unit and theirs.unit) for theirs in same)


def _translates(reply: ParsedReply, carrier: ParsedReply, said: str, vectors: SentenceVectors) -> bool:
    """Return whether one of the reply's sentences is a translation of this one of the carrier's, alone or in a pair."""
    at = next((at for at, sentence in enumerate(carrier.sentences) if said in sentence.shown), None)
    if at is None or not reply.sentences:
        return False
    ours, theirs = list(map(gist, carrier.sentences)), vectors(list(map(gist, reply.sentences)))
    cosines = theirs @ vectors(ours).T
    agree = np.array([other.is_negated == carrier.sentences[at].is_negated for other in reply.sentences])
    # A sentence that is closer to another of the carrier's is a translation of that one.
    nearest, best = cosines.argmax(axis=1), cosines.max(axis=1)
    if ((nearest == at) & may_translate(best, agree)).any():
        return True
    # One language may say in one sentence what another says in two.
    for row in np.flatnonzero((np.abs(nearest - at) == 1) & may_translate(best)):
        first = min(at, int(nearest[row]))
        if theirs[row] @ vectors([" ".join(ours[first : first + 2])])[0] > best[row]:
            return True
    return False
