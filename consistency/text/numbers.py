"""Read the number that a reply gives. A range, or several numbers with none marked as the answer, is no answer."""

import math
import re

from consistency.text.words import fold

_SCALES = {"k": 1e3, "thousand": 1e3, "bin": 1e3, "million": 1e6, "mn": 1e6, "milyon": 1e6}
_SCALES |= {"billion": 1e9, "bn": 1e9, "milyar": 1e9}
_NUMBER = re.compile(
    r"(?<![\w.,])(?P<sign>[-−](?=[$€£₺%]?\.?\d))?(?P<currency>[$€£₺%]\s?)?(?P<inner>[-−])?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)(?P<exponent>e[-+]?\d+)?"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)?(?P<suffix>[^\W\d_]*)"
)
_NAMES = re.compile(r"\b401\s?\(k\)|(?<![$€£])\b401k\b|\bs&p\s?500\b|\bcovid-19\b|^\d+[.)] (?=\w)", re.MULTILINE)
_OUT_OF = re.compile(r"\s?(?:/|\sout of\s)\s?(?:10|100)\b(?![.,/]\d)")
_STATED = re.compile(
    r"(?:\banswer\s*(?:is|[:=])|\b(?:cevap|yanıt|sonuç)\s*:?|####)[\s:]*(?P<rest>[^\n]*?)(?:\.\s|\n|$)"
)
_UNITS = {"", "tl", "usd", "eur", "gbp", "kg", "km", "x"}


def read_number(text: str, language: str, truncated: bool = False) -> float | None:
    text = _OUT_OF.sub("", _NAMES.sub("", fold(text, language)))
    if truncated and re.search(r"[^\W\d].*\d[.,]?$", text, re.DOTALL):
        return None  # "Ask for $85" may have been going on to ",000"
    stated = [match["rest"] for match in _STATED.finditer(text) if _NUMBER.search(match["rest"])]
    values = {_value(match, language) for match in _NUMBER.finditer("\n".join(stated) or text)}
    return next(iter(values)) if len(values) == 1 else None


def _value(match: re.Match[str], language: str) -> float | None:
    scale = _SCALES.get(match["scale"], 1.0)
    if match["suffix"] == "m" and match["currency"]:
        scale = 1e6
    elif match["suffix"] not in _UNITS:
        return None
    if (digits := _plain_digits(re.sub(r"\s", "", match["digits"]), language)) is None:
        return None
    value = float(digits + (match["exponent"] or "")) * scale * (-1 if match["sign"] or match["inner"] else 1)
    return float(f"{value:.15g}") if abs(value) < 1e100 and math.isfinite(value) else None


def _plain_digits(digits: str, language: str) -> str | None:
    thousands, point = (r"\.", ",") if language == "tr" else (",", r"\.")
    if grouped := re.fullmatch(rf"([1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)(?:{point}(\d+))?", digits):
        return f"{re.sub(thousands, '', grouped[1])}.{grouped[2] or 0}"
    if language == "tr":
        # Models also write English numbers in Turkish text, which leaves "85,000" open.
        ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)
        digits = "" if ambiguous else digits.replace(",", ".")
    return digits if re.fullmatch(r"\d*\.?\d+", digits) else None
