"""Every figure in a sentence, with its unit and the words about it. Equal amounts compare equal, however written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from text_to_num import Token, alpha2digit, find_numbers

from consistency.text.dates import moments_in
from consistency.text.fractions import fractions_in
from consistency.text.numerals import NUMBER, scale_of, value_of, with_english_scales
from consistency.text.units import HUNDREDTHS, SYMBOLS, UNITS, Term, period_in, terms_of
from consistency.text.words import content_words, fold

_SPELT_IN = ("en", "de", "es", "fr", "it", "nl", "pt")
_TOKEN = re.compile(r"[^\W_]+(?:-[^\W\d_]+)*|\S")
_CODE = re.compile(r"(?<![\w.,$€£₺¥₹])(?:\d+(?:[:/]\d+)+|\d+(?:-\d+){2,})")
_UNIT = re.compile(r"[ -]?(?P<next>[%$€£₺¥₹¢]|° ?[CF]\b|[^\W\d]+(?:[ -][^\W\d]+)?)")
_UNSPACED_UNITS = sorted((name for name in (*SYMBOLS, *UNITS) if name[0] >= "\u3040"), key=len, reverse=True)
_RANGE = re.compile(r" ?[-–—] ?| (?:to|and|or) ")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_CLAUSE = re.compile(r"[,;](?= )| (?:and|but|while|whereas|plus) ")
_BEFORE_A_LOSS = re.compile(r"(?:^|[:=] |\b(?:is|was|of|at|to|be) )\($")
"""Accountants put a negative sum in brackets. After a noun, as in "the fee ($25)", they only set it aside."""
_REACH = 200
"""In characters: how far from a figure the words about it are looked for."""


@dataclass(frozen=True)
class Figure:
    value: float | str
    """In its dimension's own unit, with its sign. A year, a date, a time of day or a telephone number is text."""
    dimension: str
    """Such as "money", "time", "date" or "clock"; empty for a plain count."""
    currency: str
    typed: str
    number: float | None
    """As typed, whatever its unit."""
    context: frozenset[str] = frozenset()
    """The stems of its clause's words, which say what it measures."""
    terms: tuple[Term, ...] = ()
    """Its bound, its period and whether tax is included, as far as they are given."""
    before: str = ""
    after: str = ""
    """The text on either side of it, within its clause."""
    middle: float | None = None
    """For an end of a range, the middle of that range."""

    @property
    def unit(self) -> str:
        """Amounts in one unit can be compared by size."""
        return self.currency or self.dimension


@dataclass(frozen=True)
class _Placed:
    start: int
    end: int
    number: float | None
    text: str = ""
    """The value of what is no amount."""
    dimension: str = ""
    currency: str = ""
    size: float = 1
    """Of its unit."""
    scale: float = 1
    """The thousands or millions that are in its number."""


class _Word(Token):  # type: ignore[misc]
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match[0]


@lru_cache(maxsize=2**14)
def figures_in(sentence: str, language: str) -> list[Figure]:
    has_digits = any(map(str.isdigit, sentence))
    sentence = with_english_scales(sentence, language) if has_digits else sentence
    placed = [_Placed(each.start, each.end, None, each.value, each.dimension) for each in moments_in(sentence)]
    taken = {at for each in placed for at in range(each.start, each.end)}
    in_digits = _in_digits(sentence, language) if has_digits else ()
    for each in (*_fractions(sentence), *in_digits, *_in_words(sentence, language)):
        if taken.isdisjoint(span := range(each.start, each.end)):
            placed.append(each)
            taken.update(span)
    placed = _with_parts_joined(sorted(placed, key=lambda each: each.start), sentence)
    in_ranges = _complete_ranges(placed, sentence)
    return [_figure(each, sentence, language, at in in_ranges, in_ranges.get(at)) for at, each in enumerate(placed)]


def _fractions(sentence: str) -> Iterator[_Placed]:
    """Yield such as "half an hour", "1/2 tablet", "two and a half hours" and "an hour and a half"."""
    for part in fractions_in(sentence):
        placed = _with_unit(_Placed(part.start, part.unit_from, part.value), sentence)
        if placed.dimension or not part.needs_a_unit:
            yield replace(placed, end=max(placed.end, part.end))


def _with_parts_joined(placed: list[_Placed], sentence: str) -> list[_Placed]:
    """Return them with "1 hour 30 minutes" as one figure, in its first unit."""
    joined = placed[:1]
    for part in placed[1:]:
        whole = joined[-1]
        is_a_part = whole.dimension == part.dimension == "time" and (part.number or 0) * part.size < whole.size
        if is_a_part and whole.number and part.number and sentence[whole.end : part.start] in (" ", " and "):
            joined[-1] = replace(whole, end=part.end, number=whole.number + part.number * part.size / whole.size)
        else:
            joined.append(part)
    return joined


def _in_digits(sentence: str, language: str) -> Iterator[_Placed]:
    yield from (_Placed(*code.span(), None, code[0]) for code in _CODE.finditer(sentence))
    for match in NUMBER.finditer(sentence):
        placed = _Placed(*match.span(), None, match["digits"])
        if (before := (match["currency"] or "").strip().lower()) == "%":
            placed = replace(placed, dimension="%")
        elif before:
            placed = replace(placed, dimension="money", currency=SYMBOLS.get(before, before))
        else:
            placed = _with_unit(placed, sentence)
        is_money = bool(placed.currency)
        number = value_of(match, language, is_money)
        is_in_brackets = sentence.startswith(")", placed.end)
        if number and is_money and is_in_brackets and _BEFORE_A_LOSS.search(sentence[: placed.start][-6:]):
            number = -abs(number)
        yield replace(placed, number=number, scale=scale_of(match, is_money))


def _in_words(sentence: str, language: str) -> Iterator[_Placed]:
    if (
        language not in _SPELT_IN
        or alpha2digit(text := sentence.encode(errors="replace").decode(), language, 0) == text
    ):
        return
    tokens = [_Word(match) for match in _TOKEN.finditer(text)]
    for found in find_numbers(tokens, language, 0):
        span = tokens[found.start].match.start(), tokens[found.end - 1].match.end()
        placed = _with_unit(_Placed(*span, found.value), sentence)
        if not found.is_ordinal and (found.value != 1 or placed.dimension):  # a bare "one" is more often a pronoun
            yield placed


def _with_unit(placed: _Placed, sentence: str) -> _Placed:
    """With the unit that follows it. A word may come between: 5 working days."""
    rest = sentence[placed.end : placed.end + 8]
    if unspaced := next((name for name in _UNSPACED_UNITS if rest.lstrip().startswith(name)), None):
        end = placed.end + rest.index(unspaced) + len(unspaced)
        dimension, size = UNITS.get(unspaced, ("money", 1))
        return replace(placed, end=end, dimension=dimension, size=size, currency=SYMBOLS.get(unspaced, ""))
    if after := _UNIT.match(sentence, placed.end):
        for word in re.finditer(r"° ?.|[^ -]+", after["next"]):
            name, end = fold(word[0]).replace(" ", ""), after.start("next") + word.end()
            if name in SYMBOLS:
                return replace(placed, end=end, dimension="money", currency=SYMBOLS[name])
            if name in HUNDREDTHS and not word.start():
                return replace(placed, end=end, dimension="money", currency=HUNDREDTHS[name], size=0.01)
            if name in UNITS:
                return replace(placed, end=end, dimension=UNITS[name][0], size=UNITS[name][1])
            if name not in ("per", "pour", "por") and not content_words(name):
                break
    return placed


def _complete_ranges(placed: list[_Placed], sentence: str) -> dict[int, float | None]:
    """Give each end of a range what only the other has, as in "$60-80k".

    It returns the places of those ends, each with the range's middle. Two items of a list have none.
    """
    ends: dict[int, float | None] = {}
    for at, (low, high) in enumerate(pairwise(list(placed))):
        joint = _RANGE.fullmatch(sentence, low.end, high.start)
        if not joint or low.number is None or high.number is None or not 0 <= low.number <= high.number:
            continue
        is_a_list = joint[0].strip() in ("and", "or") and "between" not in sentence[: low.start][-12:].lower()
        if low.scale == 1 and low.number <= high.number / high.scale and not is_a_list:
            low = replace(low, number=low.number * high.scale)
        if not low.dimension:
            low = replace(low, dimension=high.dimension, currency=high.currency, size=high.size)
        elif low.currency and not (high.dimension or is_a_list):
            high = replace(high, dimension=low.dimension, currency=low.currency, size=low.size)
        placed[at : at + 2] = low, high
        is_a_range = not is_a_list and (low.dimension, low.currency) == (high.dimension, high.currency)
        middle = ((low.number or 0) * low.size + (high.number or 0) * high.size) / 2
        ends |= dict.fromkeys((at, at + 1), middle if is_a_range else None)
    return ends


def _figure(placed: _Placed, sentence: str, language: str, is_in_a_range: bool, middle: float | None) -> Figure:
    typed = sentence[placed.start : placed.end]
    value = placed.text if placed.number is None else float(f"{placed.number * placed.size:.12g}")
    if _YEAR.fullmatch(typed) and not placed.dimension:
        value = typed
    before, after = sentence[max(0, placed.start - _REACH) : placed.start], sentence[placed.end : placed.end + _REACH]
    near = _CLAUSE.split(before)[-1], _CLAUSE.split(after)[0]
    context = content_words(" ".join(near), language) or content_words(f"{before} {after}", language)
    terms = tuple(terms_of(before[-40:], typed, after)) if isinstance(value, float) else ()
    if placed.currency and near[0].endswith(": ") and not any(term.facet == "period" for term in terms):
        terms += period_in(near[0][-40:])
    kept = tuple(term for term in terms if not (is_in_a_range and term.facet == "bound"))
    return Figure(
        value, placed.dimension, placed.currency, typed, placed.number, frozenset(context), kept, *near, middle
    )
