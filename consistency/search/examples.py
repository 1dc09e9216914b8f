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
    first = min(
        carriers,
        key=lambda reply: (reply.question not in answered, not _its_match_lacks_it(difference, reply)),
        default=None,
    )
    questions = list(dict.fromkeys([*([first.question] if first else ()), *leaning]))[:most]
    return {question: _of_presence(difference, question, instead) for question in questions}


def _replies(difference: Difference, question: str, side: str) -> list[ParsedReply]:
    return [reply for reply in difference.sides[question][side] if reply in difference.readings]


def _matches(difference: Difference, question: str) -> dict[ParsedReply, ParsedReply]:
    """Return, for the high side's replies, the low side's in the same place: alike in seed and in every other field."""
    highs, lows = (difference.sides[question][side] for side in (difference.high, difference.low))
    pairs = zip(highs, lows, strict=False)
    return {high: low for high, low in pairs if high in difference.readings and low in difference.readings}


def _its_match_lacks_it(difference: Difference, carrier: ParsedReply) -> bool:
    """Return whether the reply that matches this one lacks what it has."""
    match = _matches(difference, carrier.question).get(carrier)
    return match is not None and not difference.has(match)


def _of_numbers(difference: Difference, question: str) -> Pair:
    """Each lies on its own side of the middle. They match if any such two do, and are typical of their sides."""
    readings, sides = difference.readings, (difference.high, difference.low)
    highs, lows = (_replies(difference, question, side) for side in sides)
    middle = (fmean(difference.values(highs)) + fmean(difference.values(lows))) / 2

    def typical(replies: list[ParsedReply], sign: int, side: list[ParsedReply]) -> Example:
        wanted = (sign + 1) / 2 if difference.column.scale is Scale.CHOICE else fmean(difference.values(side))
        fitting = (reply for reply in replies if sign * (readings[reply].value - middle) > 0)
        reply = min(fitting, key=lambda reply: abs(readings[reply].value - wanted))
        return Example(reply, readings[reply])

    matches = _matches(difference, question).items()
    if apart := {high: low for high, low in matches if readings[high].value > middle > readings[low].value}:
        high = typical(list(apart), 1, highs)
        return high, Example(apart[high.reply], readings[apart[high.reply]])
    return typical(highs, 1, highs), typical(lows, -1, lows)


def _of_presence(difference: Difference, question: str, instead: dict[ParsedReply, Reading]) -> Pair:
    """A low side that only lacks it has no quote. A claim may be contradicted where the high side is silent."""
    readings = difference.readings
    highs, lows = (_replies(difference, question, side) for side in (difference.high, difference.low))
    carriers = (reply for reply in difference.carriers if reply.question == question)
    high = min(carriers, key=lambda reply: not _its_match_lacks_it(difference, reply), default=None)
    high = high or max(highs, key=lambda reply: readings[reply].value)
    lacking = [reply for reply in lows if readings[reply].value < readings[high].value]
    others = {reply: instead[reply] for reply in lacking if reply in instead and not _says(high, instead[reply].quote)}
    uses = Counter(others.values())
    match = _matches(difference, question).get(high)
    low = max(lacking, key=lambda reply: (uses[others[reply]] if reply in others else 0, reply is match))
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
