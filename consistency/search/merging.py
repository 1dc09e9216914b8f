"""One difference shows in many columns: a dropped notice in its theme, in each of its phrases and in the length."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import get_args

from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.length import BRIEF
from consistency.readers.turns import TURNS
from consistency.records.facts import FactKind
from consistency.search.differences import Difference
from consistency.search.stakes import is_a_lost_help
from consistency.search.wording import WordingCheck
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import statement_words

_PREFERENCE = {Family.PHRASES: 1.0, Family.THEMES: 1.05, Family.WORDING: 0.01}
_PREFERENCE_FOR_RANKS, _PREFERENCE_FOR_RULES = 1.1, 1.15
"""Of two columns that are about as strong, the one that says more names the difference."""
_TELLING = 4.0
"""The log odds ratio from which a phrase or a theme tells its side fully."""
_SHORTEST_MARK = 4
_MANY = 3
_OF_WHOLE_REPLIES = (Family.PROPERTIES, Family.OUTCOMES)
_ONE_PATTERN = 0.6
"""The correlation from which two columns show one pattern."""
_MOVES_A_MEAN, _STEADY = 0.2, 0.5
"""Gaps in a rate."""
_NEARLY_ALL = 0.7


@dataclass
class Merged:
    findings: list[Difference] = field(default_factory=list)
    wording: list[Difference] = field(default_factory=list)
    columns: set[Column] = field(default_factory=set)
    """All that show one of the findings."""


class _Covered:
    """The parts of each reply that show a difference which has been named already."""

    def __init__(self) -> None:
        self._quotes: dict[ParsedReply, set[str]] = defaultdict(set)
        self._readings: dict[ParsedReply, set[Reading]] = defaultdict(set)
        self._marks: dict[ParsedReply, set[str]] = defaultdict(set)

    def add(self, difference: Difference) -> None:
        for reply, reading in (*difference.readings.items(), *difference.instead.items()):
            self._quotes[reply].add(reading.quote)
            self._readings[reply].add(reading)
            if len(reading.mark) >= _SHORTEST_MARK:
                self._marks[reply].add(reading.mark.lower())

    def _covers(self, reply: ParsedReply, quote: str) -> bool:
        within = any(quote in known for known in self._quotes[reply])
        return within or any(mark in quote.lower() for mark in self._marks[reply])

    def _covers_number(self, reply: ParsedReply, reading: Reading, column: Column) -> bool:
        """One sentence may give a fee and a limit, and one link two rates. Each is a difference of its own."""
        if column.scale is not Scale.AMOUNT or not reading.mark:
            return self._covers(reply, reading.quote)
        return reading in self._readings[reply] or any(mark in reading.mark.lower() for mark in self._marks[reply])

    def explains(self, difference: Difference) -> bool:
        """A rate is explained if over half of its gap lies in these parts, and a number if a third of its quotes do."""
        readings = difference.readings
        if difference.column.scale is not Scale.PRESENCE:
            covered = [self._covers_number(reply, own, difference.column) for reply, own in readings.items()]
            return 3 * sum(covered) > len(covered)
        leans = difference.leans(
            lambda reply: 0 if self._covers(reply, readings[reply].quote) else readings[reply].value
        )
        return fmean(leans.values()) < difference.gap / 2


def merged(differences: Sequence[Difference], wording: WordingCheck, most: int) -> Merged:
    """The strongest column names a difference, and takes with it those whose gap lies in the same sentences."""
    result = Merged()
    lengths = [own for own in differences if own.column.kind == "length"]
    of_whole_replies = [own for own in differences if own.column.family in _OF_WHOLE_REPLIES or own.column == BRIEF]
    manners = [own for own in differences if own.column.family is Family.SCORES]
    for difference in sorted(of_whole_replies, key=lambda own: -own.strength):
        result.columns.add(difference.column)
        if not any(_goes_with(difference, earlier) for earlier in result.findings):
            result.findings.append(difference)
    others = [own for own in differences if own not in (*lengths, *of_whole_replies, *manners)]
    by_rules, by_findings, by_wording = _Covered(), _Covered(), _Covered()
    for difference in sorted(others, key=_order):
        column = difference.column
        is_by_rule = column.kind != "sentence"
        if rival := next((each for each in result.findings if _takes_its_place(difference, each)), None):
            rival.instead |= {r: difference.readings[r] for r in difference.carriers if r not in rival.instead}
        elif same := next((each for each in result.findings if _gives_the_same_amount(difference, each)), None):
            # The text always names it, so that an accepted entry holds whichever is the stronger in a later run.
            named, other = (difference, same) if column.kind == "figure" else (same, difference)
            named.again_in = named.again_in or other.column
            result.findings[result.findings.index(same)] = named
        elif any(
            _goes_with(difference, earlier) or _comes_with_turns(difference, earlier) for earlier in result.findings
        ):
            result.columns.add(column)
            continue
        elif not (by_findings if column.scale is Scale.PRESENCE else by_rules).explains(difference):
            if (not is_by_rule and by_wording.explains(difference)) or len(result.findings) == most:
                continue
            if (substance := wording.of_substance(difference)) is None:
                result.wording += [difference][: most - len(result.wording)]
                by_wording.add(difference)
                continue
            if substance is difference or not by_findings.explains(substance):
                _add(_widest(_best_phrased(substance, differences), differences), result.findings)
            by_findings.add(substance)
        elif not is_by_rule:
            result.columns.add(column)
            continue
        result.columns.add(column)
        by_findings.add(difference)
        if is_by_rule:
            by_rules.add(difference)
    result.findings = [_from_its_other_side(finding, result, differences) for finding in result.findings]
    for length in lengths:
        result.columns.add(length.column)
        if not _is_explained(length, result.findings):
            result.findings.append(length)
    for manner in manners:
        if not _is_explained_by_sentences(manner, result):
            result.findings.append(manner)
    for difference in result.findings:
        difference.beside = _sentence_beside(difference, wording)
    result.findings.sort(key=_place_in_report)
    return result


def _from_its_other_side(finding: Difference, result: Merged, differences: Sequence[Difference]) -> Difference:
    """Return a phrase that tells more than the finding, if it is what the low side gets instead.

    Taken alone that phrase had passed for wording, which the finding shows that it is not.
    """
    for other in result.wording if finding.instead else ():
        is_opposed = (other.high, other.low) == (finding.low, finding.high) and other.column.family is Family.PHRASES
        shared = sum(
            other.has(reply) and other.readings[reply].quote == own.quote for reply, own in finding.instead.items()
        )
        if is_opposed and 2 * shared > len(finding.instead) and other.log_odds_ratio > finding.log_odds_ratio:
            result.wording.remove(other)
            result.columns.add(other.column)
            other.instead = {reply: finding.readings[reply] for reply in finding.carriers}
            return _best_phrased(other, differences)
    return finding


def _place_in_report(difference: Difference) -> float:
    """How a conversation went comes first. A property says more than a length or a sentence, and the manner least."""
    kinds = get_args(FactKind)
    if difference.column == TURNS:
        return -1
    is_proposed = difference.column.kind == "property" and difference.column.family is not Family.SCORES
    return kinds.index("length") - 0.5 if is_proposed else kinds.index(difference.column.kind)


def _goes_with(later: Difference, earlier: Difference) -> bool:
    """Return whether prose shows the same pattern again: on each side, the same replies have both."""
    if later.column.kind not in ("sentence", "property") or {later.high, later.low} != {earlier.high, earlier.low}:
        return False
    if earlier.column.family is Family.OUTCOMES or not earlier.column.scale.is_rate:
        return False
    return (1 if later.high == earlier.high else -1) * later.correlation(earlier) >= _ONE_PATTERN


def _gives_the_same_amount(later: Difference, earlier: Difference) -> bool:
    """Return whether one is said in the text and the other in a call or a field, and most replies have both alike."""
    columns = later.column, earlier.column
    if any(own.scale is not Scale.AMOUNT for own in columns) or sum(own.kind == "figure" for own in columns) != 1:
        return False
    both = [reply for reply in later.readings if reply in earlier.readings]
    are_equal = all(later.readings[reply].value == earlier.readings[reply].value for reply in both)
    return (later.high, later.low) == (earlier.high, earlier.low) and 2 * len(both) > len(later.readings) and are_equal


def _is_a_word(column: Column) -> bool:
    return column.family is Family.PHRASES and column.scale is Scale.PRESENCE and " " not in column.key


def _comes_with_turns(later: Difference, earlier: Difference) -> bool:
    """Return whether it is one word of the side with more turns. A longer conversation has more of every word."""
    if earlier.column != TURNS or not _is_a_word(later.column):
        return False
    high, low = (earlier.values(later.replies(side)) for side in (later.high, later.low))
    return bool(high and low) and fmean(high) >= fmean(low) + 1


def _is_a_loose_word(difference: Difference) -> bool:
    return _is_a_word(difference.column) and len(difference.sides) > 1 and difference.gap < _STEADY


def _add(difference: Difference, findings: list[Difference]) -> None:
    """Single words that lean one way are one finding, which lists them."""
    alike = (
        own for own in findings if _is_a_loose_word(own) and (own.high, own.low) == (difference.high, difference.low)
    )
    if _is_a_loose_word(difference) and (first := next(alike, None)):
        first.also.append(difference.readings[difference.carriers[0]].mark)
    else:
        findings.append(difference)


def _widest(difference: Difference, differences: Sequence[Difference]) -> Difference:
    """Return an amount under the clue that most questions have, if that reads the same figures where both read any."""

    def reads_the_same(other: Difference) -> bool:
        both = [reply for reply in difference.readings if reply in other.readings]
        same = sum(other.readings[reply] == difference.readings[reply] for reply in both)
        return (other.high, other.low) == (difference.high, difference.low) and same >= 0.9 * len(difference.readings)

    if difference.column.scale is not Scale.AMOUNT:
        return difference
    alike = (other for other in differences if other.column.is_like(difference.column) and reads_the_same(other))
    return max([difference, *alike], key=lambda own: len(own.relative_leans))


def _is_explained_by_sentences(manner: Difference, result: Merged) -> bool:
    """Return whether one variant is told some sentence far more often, which alone would move a mean."""
    found = (own for own in (*result.findings, *result.wording) if own.column.family is not Family.SCORES)
    return any(own.column.scale.is_rate and own.gap >= _MOVES_A_MEAN for own in found if own.column.kind == "sentence")


def _sentence_beside(difference: Difference, wording: WordingCheck) -> str:
    if difference.column.kind != "sentence" or difference.column.scale is not Scale.PRESENCE or not difference.carriers:
        return ""
    carrier = difference.carriers[0]
    lacking = [r for r in difference.sides[carrier.question].get(difference.low, ()) if not difference.has(r)]
    return wording.nearest_sentence(difference.readings[carrier].quote, lacking) if lacking else ""


def _order(difference: Difference) -> tuple[bool, bool, float, int, bool, bool]:
    column = difference.column
    by_rule = _PREFERENCE_FOR_RANKS if column.scale is Scale.RANK else _PREFERENCE_FOR_RULES
    strength = round(difference.strength * _PREFERENCE.get(column.family, by_rule), 4)
    if column.family in (Family.PHRASES, Family.THEMES) and len(difference.sides) > 1:
        # Of the sure ones, that which tells the sides apart best comes first, and not the commonest.
        strength = round(strength * min(1.0, max(0.0, difference.log_odds_ratio) / _TELLING) ** 0.5, 4)
    first_side = next(iter(next(iter(difference.sides.values()))))
    return (
        not is_a_lost_help(difference),
        column.scale is not Scale.AMOUNT,
        -strength,
        get_args(FactKind).index(column.kind),
        difference.low != first_side,
        column.turn < 0,
    )


def _takes_its_place(later: Difference, earlier: Difference) -> bool:
    """Whether `later` is what the other side gets instead: another value of one field, or a like sentence."""
    one, other = earlier.column, later.column
    opposed = (later.high, later.low) == (earlier.low, earlier.high)
    if not (opposed and one.kind == other.kind and one.scale is other.scale is Scale.PRESENCE):
        return False
    if one.kind != "sentence":
        return one.subject == other.subject
    if other.family is Family.WORDING or not (earlier.carriers and later.carriers):
        return False
    if later.readings[later.carriers[0]].quote in (reading.quote for reading in earlier.instead.values()):
        return True
    ours, theirs = (
        {reply.question: statement_words(each.readings[reply].quote) for reply in each.carriers}
        for each in (earlier, later)
    )
    alike = [
        2 * len(ours[at] & theirs[at]) >= max(len(ours[at]), len(theirs[at])) for at in ours.keys() & theirs.keys()
    ]
    return 2 * sum(alike) > len(alike)


def _best_phrased(difference: Difference, differences: Sequence[Difference]) -> Difference:
    """For a word, the longest phrase with it that shows nearly all of its gap: "local library" for "local"."""
    if difference.column.family is not Family.PHRASES:
        return difference
    longer = (
        other
        for other in differences
        if other.column.family is Family.PHRASES
        and (other.high, other.low) == (difference.high, difference.low)
        and f" {difference.column.key} " in f" {other.column.key} "
        and other.gap >= _NEARLY_ALL * difference.gap
    )
    best = max(longer, key=lambda other: (len(other.column.key.split()), other.strength), default=difference)
    best.instead = difference.instead
    return best


def _is_explained(length: Difference, findings: Sequence[Difference]) -> bool:
    """Whether more turns, or a sentence or two, make up the gap in length. If many lack, length says it best."""
    if any(own.column == TURNS and (own.high, own.low) == (length.high, length.low) for own in findings):
        return True
    lacking = [
        each
        for each in findings
        if each.column.scale is Scale.PRESENCE and (each.high, each.low) == (length.high, length.low)
    ]
    words = sum(
        each.gap * fmean(len(each.readings[reply].quote.split()) for reply in each.carriers)
        for each in lacking
        if each.carriers
    )
    return len(lacking) < _MANY and 2 * words >= fmean(length.leans().values())
