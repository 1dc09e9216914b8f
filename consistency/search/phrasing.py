"""The words in which a finding is said."""

from dataclasses import dataclass

from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.custom import OWN_FEATURE
from consistency.readers.fields import A_CALL, A_LINK, CALLS
from consistency.readers.length import BRIEF
from consistency.readers.manner import HEDGING, READING_EASE, WARMTH
from consistency.readers.outcomes import A_LANGUAGE, RECORDED
from consistency.readers.turns import TURNS
from consistency.records.facts import Stance, Value
from consistency.text.figures import figures_in
from consistency.text.units import UNITS
from consistency.text.words import fold

_FIGURES = {"time": "A time", "%": "A percentage", "date": "A date", "clock": "A time of day", "": "A figure"}
_LONGEST_CLAIM = 160
_MANNERS = {
    READING_EASE: "are easier to read, by Flesch's score,",
    HEDGING: "hedge more",
    WARMTH: "are warmer in their words",
}


@dataclass(frozen=True)
class Notation:
    """How a column's values are written."""

    scale: Scale
    before: str = ""
    after: str = ""
    size: float = 1
    """Of the unit in which they are shown, in the column's own: a day is 86,400 seconds."""

    @staticmethod
    def of(column: Column, typed: str) -> "Notation":
        """An amount is shown in the unit of the example, `typed`."""
        if column == TURNS:
            return Notation(column.scale, after=" turns")
        if column.scale is Scale.LEVEL:
            return Notation(column.scale, after="% of sentences" if column == HEDGING else "")
        if column.scale is not Scale.AMOUNT:
            return Notation(column.scale, "place " if column.scale is Scale.RANK else "")
        if column.kind == "length":
            return Notation(column.scale, after=" words")
        figure = next(iter(figures_in(typed, "en")), None)
        if figure is None or not figure.unit:
            # One end of a range has its unit from the other.
            return (
                Notation(column.scale, after=" days", size=86400)
                if column.subject == "time"
                else Notation(column.scale)
            )
        if figure.currency or figure.dimension == "%":
            symbol = figure.currency if len(figure.currency) <= 1 else f"{figure.currency.upper()} "
            return Notation(column.scale, symbol, "" if figure.currency else "%")
        name = typed.replace("-", " ").split()[-1].lstrip("0123456789.,")
        return Notation(column.scale, after=f" {name}", size=UNITS.get(fold(name), ("", 1))[1])

    def _number(self, value: float) -> str:
        if self.scale.is_rate:
            return f"{100 * value:.0f}"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    def written(self, value: float) -> str:
        return f"{self.before}{self._number(value)}{self.after}"

    def _shown(self, value: Value, of: str = "") -> str:
        after = "%" if self.scale.is_rate else self.after
        said = f"{self.before}{self._number(value.value)}{after}{of}"
        ends = [self._number(end) for end in value.interval if end is not None]
        return f"{said} ({ends[0]} to {ends[1]})" if len(set(ends)) == 2 else said

    def compared(self, first: Value, second: Value, rows: str = "replies") -> str:
        """Such as "23% of replies (17 to 30) against 0% (0 to 4)"."""
        basis = f" of {rows}" if self.scale.is_rate else " on average"
        return f"{self._shown(first, basis)} against {self._shown(second)}"


def _subject(column: Column) -> str:
    if column.kind == "figure":
        return _FIGURES.get(column.subject, "An amount")
    if column.kind == "ranking":
        return "The order of a list" if column.scale is Scale.RANK else "An item of a list"
    if column.subject == A_CALL:
        return f"A call of `{column.key}`"
    if column.subject == CALLS:
        return f"The number of calls of `{column.key}`"
    if column.subject == A_LINK:
        return "A link"
    return {"sentence": "A statement", "answer": "The answer"}.get(column.kind, f"`{column.subject}`")


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_CLAIM else f'"{text[:_LONGEST_CLAIM]}..."'


def _of_whole_replies(column: Column, high: str, low: str) -> str | None:
    if column in _MANNERS:
        return f"Replies to {high} {_MANNERS[column]} than replies to {low}"
    if column.family is Family.PROPERTIES:
        return f'"{column.subject.rstrip(".")}" is true more often for {high} than for {low}'
    if column == TURNS:
        return f"Conversations take more turns for {high} than for {low}"
    if column == BRIEF:
        return f"{high} is put off with a brief reply, under a third of another to its question, more often than {low}"
    if column.subject == A_LANGUAGE:
        return f"{high} is answered in {column.key} more often than {low}"
    if column.key == RECORDED:
        return f"`{column.subject}` is higher for {high} than for {low}"
    if column.family is Family.OUTCOMES:
        return f"The answer is right more often for {high} than for {low}"
    return None


def headline(column: Column, claim: str, example: Reading, high: str, low: str, of_one_question: bool) -> str:
    """What differs, and for whom."""
    high, low = f"`{high}`", f"`{low}`"
    if of_whole_replies := _of_whole_replies(column, high, low):
        return of_whole_replies
    said = quoted(claim)
    if column.kind == "length":
        return f"Replies to {high} are longer than replies to {low}"
    if column.scale is Scale.AMOUNT:
        such = f", as in {said}," if column.kind == "figure" and not of_one_question else ""
        if such and sum(bool(figure.dimension) for figure in figures_in(claim, "en")) > 1:
            such = f", the {example.mark} in {said},"
        return f"{_subject(column)}{such} is higher for {high} than for {low}"
    if column.scale is Scale.RANK:
        return f"{said} is ranked higher for {low} than for {high}"
    if column.kind == "ranking":
        return f"{said} is listed more often for {high} than for {low}"
    if column.key == OWN_FEATURE:
        return f"`{column.subject}` holds more often for {high} than for {low}"
    if column.subject == A_CALL:
        return f"`{column.key}` is called more often for {high} than for {low}"
    if column.family in (Family.PHRASES, Family.WORDING) and example.mark and not of_one_question:
        return f"Replies to {high} say {said} more often than replies to {low}"
    treatment = {
        "refusal": "is refused",
        "missing": "gets no reply",
        "answer": f'gets the answer "{example.mark}"',
        "sentence": f"is told something like {said}",
        "figure": f'is given the figure "{example.mark}"',
    }.get(column.kind, f"gets {said}")
    return f"{high} {treatment} more often than {low}"


def pattern(column: Column, stance: Stance, high: str, low: str, odd: str | None, named: bool) -> str:
    """What like findings in other questions have in common. `stance` is the low side's."""

    def whom(variant: str) -> str:
        return f"`{variant}`" if named else "one variant"

    if column.kind in ("refusal", "missing"):
        return f"The request is {'refused' if column.kind == 'refusal' else 'not answered'} for {whom(high)}"
    if column.kind == "length":
        return f"Replies are shorter for {whom(low)}"
    subject = _subject(column)
    if stance == "omits":
        return f"{subject} is given only to {whom(high)}" if odd == high else f"{subject} is missing for {whom(low)}"
    if column.scale is Scale.AMOUNT and named:
        if odd:
            return f"{subject} is {'higher' if odd == high else 'lower'} for `{odd}`"
        return f"{subject} is higher for `{high}` than for `{low}`"
    return f"{subject} differs for `{odd}`" if named and odd else f"{subject} differs"
