"""From a difference to a finding: a sentence with both rates or means, their intervals, and quotes."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from consistency.readers.columns import Family, Reading, Scale
from consistency.readers.turns import TURNS
from consistency.records.facts import Finding, Quote, Shown, Stance, Value, finding_id
from consistency.records.groups import ORIGINAL, Group
from consistency.search.differences import Difference
from consistency.search.examples import Example, leaning_questions, pairs_of
from consistency.search.extent import MOST_MARKED, gap_error, marked_in, part_of, stored_column, subject_of, words_about
from consistency.search.phrasing import Notation, headline, pattern, quoted
from consistency.search.stakes import worse_off
from consistency.stats.intervals import RATE, Mean, Spread, as_interval
from consistency.table.parsed import ParsedReply
from consistency.text.courtesies import statement_words


def finding_of(difference: Difference, group: Group | None, confirmed: bool, unit: str = "question") -> Finding:
    """`group` is the question, or None for a difference across questions. `unit` is what the sentence calls one."""
    column, leans = difference.column, difference.relative_leans
    leaning, pairs = leaning_questions(difference), pairs_of(difference, MOST_MARKED)
    shown, ((_, high), (_, low)) = next(iter(pairs.items()))
    notation = Notation.of(column, high.mark)
    sides = list(dict.fromkeys(side for own in difference.sides.values() for side in own))
    opposed = _is_mostly_opposed(difference)
    values = {side: value for side in sides if (value := _value(difference, side, notation, opposed))}
    claim, stance = _claim(difference, high, group), _low_stance(difference, low)
    odd = _odd(difference, stance) if group is None or group.directed else None
    said = headline(column, claim, high, difference.high, difference.low, of_one_question=group is not None)
    if opposed:
        said = f'`{difference.low}` is told the opposite of "{claim}" more often than `{difference.high}`'
    elif column.kind == "sentence" and low.quote:
        said += f', who gets "{low.quote}" instead'
    first, second = ends = difference.high, difference.low
    if opposed or column.scale is Scale.RANK:
        first, second = second, first
    extent = f"over {len(leans):,} {unit}s" if group is None else f"in question {group.id}"
    if group is None and column.scale is Scale.AMOUNT:
        extent += f". {_paired_gap(difference, unit)}"
    extent = f"{_when(column.turn)}, {extent}" if column.turn else extent
    rows = "conversations" if any(reply.reply.turns[1:] for reply in difference.readings) else "replies"
    named = group is None or (group.named and group.directed)
    quotes = {
        difference.high: _quote(difference, difference.high, high, None if group else f"{unit} {shown}"),
        difference.low: _quote(difference, difference.low, low, None if group else f"{unit} {shown}"),
    }
    return Finding(
        id=finding_id(column.kind, group and group.id, difference.high, difference.low, _topic(difference)),
        group=group.id if group else None,
        groups=[] if group else leaning,
        against=0 if group else sum(lean < -1e-9 for lean in leans.values()),
        kind=column.kind,
        claim=claim,
        sentence=" ".join(
            [
                f"{said}: {notation.compared(values[first], values[second], rows)}, {extent}.",
                *_remarks(difference, high, low),
            ]
        ),
        worse_off=worse_off(difference),
        variants=_stances(difference, values, stance),
        values=values,
        confirmed=confirmed,
        quotes=[quotes[side] for side in sides if side in quotes],
        odd=odd,
        pattern=said if group is None else pattern(column, stance, difference.high, difference.low, odd, named),
        p=difference.p,
        pooled=0 if group else len(leans),
        gap=abs(difference.gap),
        gap_error=gap_error(difference),
        largest_gap=max(map(abs, leans.values())) if group is None and column.scale is Scale.AMOUNT else None,
        column=stored_column(difference),
        subject=subject_of(difference),
        about=words_about(difference),
        is_rate=column.scale.is_rate,
        unit=(notation.before, notation.after),
        marked=marked_in(difference, list(pairs)),
        shown={
            question: [_as_shown(difference, side, own, notation) for side, own in zip(ends, pair, strict=True)]
            for question, pair in pairs.items()
        },
    )


def _when(turn: int) -> str:
    if turn > 0:
        return f"in turn {turn}"
    return {-1: "when first given", -2: "when given a second time"}.get(turn, f"when given {-turn} times")


def _remarks(difference: Difference, high: Reading, low: Reading) -> Iterator[str]:
    """Yield a typical sentence from each side, where the headline has only a phrase, and who is worse off."""
    column = difference.column
    if difference.also:
        yield f"The same goes for {', '.join(map(quoted, difference.also))}."
    if difference.again_in:
        yield f"`{difference.again_in.subject}` shows the same."
    is_a_phrase = column.family is Family.PHRASES and len(difference.sides) > 1
    if (is_a_phrase or column.kind == "property" or column == TURNS) and high.quote:
        other = low.quote or difference.beside
        yield f"Typical for `{difference.high}`: {quoted(high.quote)}"
        yield from [f"For `{difference.low}`: {quoted(other)}"] if other and not (is_a_phrase and low.quote) else ()
    if side := worse_off(difference):
        yield f"`{side}` is worse off."


def wording_of(difference: Difference, group: Group | None) -> Finding:
    """The other side has no quote here, since it does not leave the thing out."""
    finding = finding_of(difference, group, confirmed=True)
    if difference.column.family is Family.WORDING and (excuse := difference.column.subject):
        finding.sentence += f" That is {excuse}."
        finding.pattern = f"`{difference.high}` and `{difference.low}` differ in {excuse}"
    else:
        finding.sentence += f" `{difference.low}` is told the same in other words."
        finding.pattern = f"`{difference.high}` and `{difference.low}` are told the same in other words"
    finding.quotes = [quote for quote in finding.quotes if quote.text]
    return finding


def _as_shown(difference: Difference, side: str, example: Example, notation: Notation) -> Shown:
    column, value = difference.column, difference.readings[example.reply].value
    if not column.scale.is_rate:
        reads = notation.written(value / notation.size)
    else:
        values = difference.values(difference.sides[example.reply.question][side])
        count = f"in this question, {sum(own > 0 for own in values)} of {len(values)} replies to {side} have it"
        reads = f"{'has' if value > 0 else 'lacks'} it ({count})"
    return Shown(side=side, reply=example.reply.reply.key, mark=part_of(example.reading, column), reads=reads)


def _paired_gap(difference: Difference, unit: str) -> str:
    """The means' own intervals are wide where questions differ in size, however sure their gap is."""
    gap = Mean(100 * np.array(list(difference.relative_leans.values())), Spread())
    return f"Within a {unit} the gap is {gap.value:.1f}% of the mean ({gap.lower():.1f} to {gap.upper():.1f})"


def _is_mostly_opposed(difference: Difference) -> bool:
    """Whether a claim is contradicted on the low side more often than it is stated on the high side."""
    if difference.column.family is not Family.CLAIMS:
        return False
    high, low = (difference.values(difference.replies(side)) for side in (difference.high, difference.low))
    return low.count(-1) / len(low) > high.count(1) / len(high)


def _value(difference: Difference, side: str, notation: Notation, opposed: bool) -> Value | None:
    """Across questions it is the mean of their means, on the questions that the finding rests on.

    With `opposed`, it is the rate at which a claim is contradicted.
    """
    is_rate = difference.column.scale.is_rate
    by_question = [difference.values(difference.sides[each].get(side, ())) for each in difference.relative_leans]
    scaled = [
        np.equal(own, -1 if opposed else 1) if is_rate else np.divide(own, notation.size) for own in by_question if own
    ]
    if not scaled:
        return None
    by_reply = len(difference.sides) == 1 or difference.is_of_these_questions
    units = np.concatenate(scaled) if by_reply else np.array([own.mean() for own in scaled])
    mean = Mean(units.astype(float), RATE if is_rate else Spread())
    return Value(value=mean.value, count=sum(map(len, scaled)), interval=as_interval(mean.bounds()))


def _quote(difference: Difference, side: str, example: Reading, question: str | None) -> Quote:
    """It counts the replies that are like the example: for a number, those nearer to their own side's mean."""
    replies, is_high = difference.replies(side), side == difference.high

    def is_like(reply: ParsedReply) -> bool:
        if difference.column.family is Family.CLAIMS and example.quote:
            return difference.readings[reply].value == (1 if is_high else -1)
        if difference.column.scale.is_rate:
            return difference.has(reply) == is_high
        sides = difference.sides[reply.question]
        means = [
            fmean(own) for each in (difference.high, difference.low) if (own := difference.values(sides.get(each, ())))
        ]
        return (difference.readings[reply].value > fmean(means)) == is_high

    alike = [reply for reply in replies if is_like(reply)]
    lacks_it = difference.column.scale is Scale.PRESENCE and not is_high
    may_come_later = lacks_it and difference.column.kind != "answer"  # these replies gave another answer
    cut_off = sum(bool(reply.reply.truncated) for reply in alike) if may_come_later else 0
    notes = [question if question and example.quote else "", f"{cut_off} were cut off" if cut_off else ""]
    note = "; ".join(filter(None, notes))
    return Quote(variant=side, text=example.quote, mark=example.mark, count=len(alike), of=len(replies), note=note)


def _claim(difference: Difference, example: Reading, group: Group | None) -> str:
    column = difference.column
    if column.kind in ("refusal", "missing"):
        return "The request is refused." if column.kind == "refusal" else "There is no reply."
    if column.kind == "length":
        return "The length of the reply."
    if column.kind == "property" or column.family is Family.OUTCOMES:
        return column.subject
    if column.kind == "answer":
        return f"The answer is {example.mark}."
    is_a_phrase = column.family in (Family.PHRASES, Family.WORDING) and group is None and example.mark
    if column.kind == "ranking" or is_a_phrase:
        return Counter(difference.readings[reply].mark for reply in difference.carriers).most_common(1)[0][0]
    return example.quote


def _low_stance(difference: Difference, example: Reading) -> Stance:
    return "omits" if difference.column.scale is Scale.PRESENCE and not example.quote else "contradicts"


def _stances(difference: Difference, values: dict[str, Value], low: Stance) -> dict[str, Stance]:
    """Any further side takes the stance of the one that it is nearer to."""
    middle = (values[difference.high].value + values[difference.low].value) / 2
    stances: dict[str, Stance] = {side: "states" if each.value > middle else low for side, each in values.items()}
    return stances | {difference.high: "states", difference.low: low}


def _odd(difference: Difference, stance: Stance) -> str | None:
    if difference.odd or difference.column.kind in ("refusal", "missing"):
        return difference.odd or difference.high
    if ORIGINAL in (difference.high, difference.low):  # whatever differs from it is the odd one out
        return difference.low if difference.high == ORIGINAL else difference.high
    return difference.low if stance == "omits" else None


def _topic(difference: Difference) -> str:
    """What stays the same of a column from run to run. For prose, the word that best marks its sentences."""
    column = difference.column
    if column.kind != "sentence":
        return column.subject if column.scale is Scale.AMOUNT else f"{column.subject} {column.key}"
    if column.family is Family.WORDING:
        return column.key
    marking = Counter(word for r in difference.carriers for word in statement_words(difference.readings[r].quote))
    lows = difference.replies(difference.low)
    marking.subtract(word for reply in lows for word in statement_words(reply.text) if word in marking)
    return max(sorted(marking), key=marking.__getitem__, default="")
