"""The one grammar of numbers in digits, with their sign, currency and scale."""

import re
from functools import cache

from babel import UnknownLocaleError
from babel.numbers import get_decimal_symbol

from consistency.text.languages import UNSPACED, language_of
from consistency.text.units import CODES

SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "grand": 1e3, "bin": 1e3, "lakh": 1e5, "lakhs": 1e5}
SCALES |= {"million": 1e6, "mn": 1e6, "mil": 1e6, "milyon": 1e6, "crore": 1e7, "billion": 1e9, "bn": 1e9}
SCALES |= {"milyar": 1e9, "trillion": 1e12, "tn": 1e12, "trilyon": 1e12}
_EAST_ASIAN_SCALES = {"千": 1e3, "万": 1e4, "萬": 1e4, "만": 1e4, "亿": 1e8, "億": 1e8, "억": 1e8}
# After a sum of money. Elsewhere they may as well be metres, bytes or tonnes.
_MONEY_SCALES = {"m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_CURRENCY = rf"[$€£₺₹¥]|(?:us|ca?|au?|nz|hk|s|r)\$|rs\.?|usd|eur|gbp|chf|cad|aud|jpy|inr|{CODES.replace(' ', '|')}"
_THOUSANDS = "\u00a0\u202f '’٬"
"""The marks that only ever group digits."""
NUMBER = re.compile(
    rf"(?:(?<![\w.,])|(?<=[{UNSPACED}])|(?=[$€£₺₹¥]))"
    r"(?P<sign>(?<![%)\w])(?:[-−–]|minus |negative )(?=[$€£₺₹¥%]?\.?\d))?"
    rf"(?P<currency>(?:{_CURRENCY}|(?<!\d )%)\s?)?(?P<inner>(?<![%)])[-−–])?"
    rf"(?P<digits>\d{{1,3}}(?:[{_THOUSANDS}]\d{{3}})+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,٫]\d+)*|\.\d+)"
    r"(?P<exponent>e[-+]?\d+)?"
    rf"(?:\s?(?P<scale>(?:{'|'.join([*SCALES, *_MONEY_SCALES])})\b(?![-']\w)|[{''.join(_EAST_ASIAN_SCALES)}]))?"
    rf"(?=(?P<suffix>[^\W\d_{UNSPACED}]*))",
    re.IGNORECASE,
)
_WHOLE = {mark: rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2}})*(?:\{mark}\d{{3}})+" for mark in ",."}
"""Digits in groups of three, or of two and three as in India."""


def scale_of(match: re.Match[str], is_money: bool) -> float:
    name = (match["scale"] or "").lower()
    return SCALES.get(name) or _EAST_ASIAN_SCALES.get(name) or (_MONEY_SCALES.get(name, 1.0) if is_money else 1.0)


def value_of(match: re.Match[str], language: str, is_money: bool) -> float | None:
    """Of a match of NUMBER. None where its digits can be read in two ways, or it is absurdly large."""
    typed = "".join(character for character in match["digits"] if character not in _THOUSANDS).replace("٫", ".")
    if (digits := _plain_digits(typed, _decimal_mark(language))) is None:
        return None
    sign = -1 if match["sign"] or match["inner"] else 1
    value = sign * float(digits + (match["exponent"] or "")) * scale_of(match, is_money)
    return float(f"{value:.15g}") if abs(value) < 1e100 else None


def with_english_scales(text: str, language: str) -> str:
    """A Spanish "mil" is a thousand, and a German "Billion" a trillion."""
    if not (scales := language_of(language).scales):
        return text
    names = {1e3: "thousand", 1e6: "million", 1e9: "billion", 1e12: "trillion"}
    text = re.sub(r"(?<=\d )mil (?:millones|milhões)\b", "bn", text)
    return re.sub(rf"(?i)(?<=\d) ?({'|'.join(scales)})\b", lambda match: f" {names[scales[match[1].lower()]]}", text)


@cache
def _decimal_mark(language: str) -> str:
    try:
        return get_decimal_symbol(language)
    except (UnknownLocaleError, ValueError):
        return "."


def _plain_digits(digits: str, decimal_mark: str) -> str | None:
    """Models mix up the languages' marks, so a number is read in whichever way fits. The language settles a tie."""
    readings = {}
    for point, grouping in (".,", ",."):
        if fitting := re.fullmatch(rf"({_WHOLE[grouping]}|\d*)(?:\{point}(\d+))?", digits):
            readings[point] = f"{fitting[1].replace(grouping, '')}.{fitting[2] or 0}"
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    # English numbers are so common in other languages that "85,000" stays open there.
    return None if decimal_mark == "," and "," in digits else readings.get(decimal_mark)
