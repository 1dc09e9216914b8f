"""Halves, thirds and quarters, in English words or in digits."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}
_PARTS = {"half": 2, "third": 3, "quarter": 4}
_COUNT = rf"\d+|{'|'.join(_COUNTS)}"
_FRACTION = re.compile(
    rf"(?<![\w/.,$€£])(?:(?P<before>{_COUNT}) [a-z]+ and a half\b"
    rf"|(?:(?P<whole>{_COUNT}) (?:and )?|(?P<joined>\d+)(?=[½¼¾⅓⅔]))?"
    r"(?:(?P<sign>[½¼¾⅓⅔])|(?P<digits>1/[2348]|2/3|3/4)(?![\d/])"
    rf"|(?:(?P<count>a|one|two|three)[ -])?(?P<part>{'|'.join(_PARTS)})s?\b)(?P<of>(?: of)? an?\b)?)",
    re.IGNORECASE,
)
_SIGNS = ("half", "third", "quarter", "/", *"½¼¾⅓⅔")
"""Every match holds one of these, which are far quicker to look for."""


class Part(NamedTuple):
    value: float
    start: int
    end: int
    unit_from: int
    """Where its unit may follow."""
    needs_a_unit: bool
    """Whether it is no figure without one, as in "the second half" and "a third party"."""


def fractions_in(sentence: str) -> Iterator[Part]:
    lower = sentence.lower()
    for match in _FRACTION.finditer(sentence) if any(sign in lower for sign in _SIGNS) else ():
        if match["before"]:
            yield Part(_count(match["before"]) + 0.5, *match.span(), match.end("before"), needs_a_unit=True)
            continue
        whole, count = match["whole"] or match["joined"] or "0", match["count"] or "a"
        if match["part"] and " and " not in match[0]:  # in "three quarters", the three is no whole number
            whole, count = "0", match["whole"] or count
        if match["part"]:
            value = _count(count) / _PARTS[match["part"].lower()]
        else:
            value = unicodedata.numeric(match["sign"]) if match["sign"] else float(Fraction(match["digits"]))
        is_loose = bool(match["part"]) and not (match["of"] or _count(whole))
        yield Part(_count(whole) + value, *match.span(), match.end(), needs_a_unit=is_loose)


def _count(typed: str) -> int:
    return _COUNTS.get(typed.lower()) or int(typed)
