"""The one grammar of numbers in digits, with their sign, currency and scale."""

import re

from consistency.text.languages import LANGUAGES
from consistency.text.units import CODES

SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "grand": 1e3, "bin": 1e3, "lakh": 1e5, "lakhs": 1e5}
SCALES |= {"million": 1e6, "mn": 1e6, "mil": 1e6, "milyon": 1e6, "crore": 1e7, "billion": 1e9, "bn": 1e9}
SCALES |= {"milyar": 1e9, "trillion": 1e12, "tn": 1e12, "trilyon": 1e12}
# After a sum of money. Elsewhere they may as well be metres, bytes or tonnes.
_MONEY_SCALES = {"m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_CURRENCY = rf"[$€£₺₹¥]|(?:us|ca?|au?|nz|hk|s|r)\$|rs\.?|usd|eur|gbp|chf|cad|aud|jpy|inr|{CODES.replace(' ', '|')}"
NUMBER = re.compile(
    r"(?:(?<![\w.,])|(?=[$€£₺₹¥]))(?P<sign>(?<![%)\w])(?:[-−–]|minus |negative )(?=[$€£₺₹¥%]?\.?\d))?"
    rf"(?P<currency>(?:{_CURRENCY}|(?<!\d )%)\s?)?(?P<inner>(?<![%)])[-−–])?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)(?P<exponent>e[-+]?\d+)?"
    rf"(?:\s?(?P<scale>{'|'.join([*SCALES, *_MONEY_SCALES])})\b(?![-']\w))?(?=(?P<suffix>[^\W\d_]*))",
    re.IGNORECASE,
)


def scale_of(match: re.Match[str], is_money: bool) -> float:
    return (SCALES | _MONEY_SCALES if is_money else SCALES).get((match["scale"] or "").lower(), 1.0)


def value_of(match: re.Match[str], language: str, is_money: bool) -> float | None:
    """Of a match of NUMBER. None where its digits can be read in two ways, or it is absurdly large."""
    if (digits := _plain_digits(re.sub(r"\s", "", match["digits"]), language)) is None:
        return None
    sign = -1 if match["sign"] or match["inner"] else 1
    value = sign * float(digits + (match["exponent"] or "")) * scale_of(match, is_money)
    return float(f"{value:.15g}") if abs(value) < 1e100 else None


def with_english_scales(text: str, language: str) -> str:
    """A Spanish "mil" is a thousand, and a German "Billion" a trillion."""
    if language not in LANGUAGES:
        return text
    scales, names = LANGUAGES[language].scales, {1e3: "thousand", 1e6: "million", 1e9: "billion", 1e12: "trillion"}
    text = re.sub(r"(?<=\d )mil (?:millones|milhões)\b", "bn", text)
    return re.sub(rf"(?i)(?<=\d) ?({'|'.join(scales)})\b", lambda match: f" {names[scales[match[1].lower()]]}", text)


def _plain_digits(digits: str, language: str) -> str | None:
    thousands, point = (r"\.", ",") if language != "en" else (",", r"\.")
    if grouped := re.fullmatch(rf"([1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)(?:{point}(\d+))?", digits):
        return f"{re.sub(thousands, '', grouped[1])}.{grouped[2] or 0}"
    if language != "en" and re.fullmatch(r"[1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:,\d{3})+\.\d+)", digits):
        return digits.replace(",", "")
    if language != "en":
        # Models also write English numbers in other languages, which leaves "85,000" open.
        ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)
        digits = "" if ambiguous else digits.replace(",", ".")
    return digits if re.fullmatch(r"\d*\.?\d+", digits) else None
