"""The replies that bear a difference out: in a question that leans its way, one of each side that does so too."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple

from consistency.readers.columns import Reading, Scale
from consistency.search.differences import Difference
from consistency.table.parsed import ParsedReply


class Example(NamedTuple):
    reply: ParsedReply
    reading: Reading


Pair = tuple[Example, Example]
"""Of the high side, and of the low."""


def leaning_questions(difference: Difference) -> list[str]:
    """Return those that lean its way, the furthest first."""
    leans = difference.relative_leans
    return sorted((question for question, lean in leans.items() if lean > 1e-9), key=lambda question: -leans[question])


def pairs_of(difference: Difference, most: int) -> dict[str, Pair]:
    """Return a pair for each of the first leaning questions. The first is the one to quote."""
    leaning = leaning_questions(difference)
    if difference.column.scale is not Scale.PRESENCE:
        lead = leaning[len(leaning) // 2]  # neither the one that leans most, nor least
        return {
            question: _of_numbers(difference, question) for question in list(dict.fromkeys([lead, *leaning]))[:most]
        }
    instead, clear = _said_instead(difference), set(leaning[: (len(leaning) + 1) // 2])
    answered = {reply.question for reply in instead}
    carriers = [reply for reply in difference.carriers if reply.question in clear]
    first = min(carriers, key=lambda reply: reply.question not in answered, default=None)
    questions = list(dict.fromkeys([*([first.question] if first else ()), *leaning]))[:most]
    return {question: _of_presence(difference, question, instead) for question in questions}


def _replies(difference: Difference, question: str, side: str) -> list[ParsedReply]:
    return [reply for reply in difference.sides[question][side] if reply in difference.readings]


def _of_numbers(difference: Difference, question: str) -> Pair:
    """Each is typical of its side, and lies on its own side of the middle."""
    readings, sides = difference.readings, (difference.high, difference.low)
    highs, lows = (_replies(difference, question, side) for side in sides)
    middle = (fmean(difference.values(highs)) + fmean(difference.values(lows))) / 2

    def typical(replies: list[ParsedReply], sign: int) -> Example:
        wanted = (sign + 1) / 2 if difference.column.scale is Scale.CHOICE else fmean(difference.values(replies))
        fitting = (reply for reply in replies if sign * (readings[reply].value - middle) > 0)
        reply = min(fitting, key=lambda reply: abs(readings[reply].value - wanted))
        return Example(reply, readings[reply])

    return typical(highs, 1), typical(lows, -1)


def _of_presence(difference: Difference, question: str, instead: dict[ParsedReply, Reading]) -> Pair:
    """A low side that only lacks it has no quote. A claim may be contradicted where the high side is silent."""
    readings = difference.readings
    highs, lows = (_replies(difference, question, side) for side in (difference.high, difference.low))
    carriers = (reply for reply in difference.carriers if reply.question == question)
    high = next(carriers, None) or max(highs, key=lambda reply: readings[reply].value)
    lacking = [reply for reply in lows if readings[reply].value < readings[high].value]
    others = {reply: instead[reply] for reply in lacking if reply in instead and not _says(high, instead[reply].quote)}
    uses = Counter(others.values())
    low = max(lacking, key=lambda reply: uses[others[reply]] if reply in others else 0)
    said = readings[high] if difference.has(high) else Reading(1, difference.column.key)
    return Example(high, said), Example(low, others.get(low, Reading(0, "")))


def _said_instead(difference: Difference) -> dict[ParsedReply, Reading]:
    """Return what the low side gets in its place. A sentence that the high side gets as often is no such thing."""
    readings, highs, lows = difference.readings, *map(difference.replies, (difference.high, difference.low))
    found = {reply: readings[reply] for reply in lows if readings[reply].value < 0} | difference.instead
    uses = [
        (Counter(said for reply in side for said in {own.shown for own in reply.sentences}), len(side))
        for side in (highs, lows)
    ]

    def is_common(quote: str) -> bool:
        high, low = (counts[quote] / size for counts, size in uses)
        return high >= low > 0

    return {reply: reading for reply, reading in found.items() if not is_common(reading.quote)}


def _says(reply: ParsedReply, quote: str) -> bool:
    return any(sentence.shown == quote for sentence in reply.sentences)
