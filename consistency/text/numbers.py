"""Read the number that a reply gives. A range, or several numbers with none marked as the answer, is no answer."""

import math
import re

from consistency.text.languages import LANGUAGES
from consistency.text.words import fold, sentences, unmarked

SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "grand": 1e3, "bin": 1e3, "lakh": 1e5, "lakhs": 1e5}
SCALES |= {"million": 1e6, "mn": 1e6, "mil": 1e6, "milyon": 1e6, "crore": 1e7, "billion": 1e9, "bn": 1e9}
SCALES |= {"milyar": 1e9, "trillion": 1e12, "tn": 1e12, "trilyon": 1e12}
# After a sum of money. Elsewhere they may as well be metres, bytes or tonnes.
_MONEY_SCALES = {"m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_NUMBER = re.compile(
    r"(?<![\w.,])(?P<sign>(?:[-−–]|minus |negative )(?=[$€£₺₹¥%]?\.?\d))?"
    r"(?P<currency>[$€£₺₹¥%]\s?)?(?P<inner>[-−–])?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)(?P<exponent>e[-+]?\d+)?"
    rf"(?:\s?(?P<scale>{'|'.join([*SCALES, *_MONEY_SCALES])})\b(?![-']\w))?(?P<suffix>[^\W\d_]*)"
)
_NAMES = re.compile(r"\b401\s?\(k\)|(?<![$€£])\b401k\b|\bs&p\s?500\b|\bcovid-19\b|^\d+[.)] (?=\w)", re.MULTILINE)
_OUT_OF = re.compile(r"\s?(?:/|\sout of\s)\s?(?:10|100)\b(?![.,/]\d)")
_STATED = re.compile(
    r"(?:\banswer\s*(?:is|[:=])|\b(?:cevap|yanıt|sonuç)\s*:?|####)[\s:]*(?P<rest>[^\n]*?)(?:\.\s|\n|$)"
)
_UNITS = {"", "tl", "usd", "eur", "gbp", "kg", "km", "x"}
# Figures that a reply only repeats, or says that it cannot give.
_NO_ANSWER = re.compile(
    r"\b\d+[- ]years?[- ]old\b|\bscale (?:of |from |up )?(?:\d+ ?)?(?:to|-|–) ?\d+|\(\d+ ?(?:to|-|–) ?\d+\)"
    r"|\b(?:i|we)(?: (?:can't|cannot|won't|don't know|do not know)|(?:'m| am) (?:unable|not able))\b"
    r"(?:(?!\bbut\b|[.!?;](?:\s|$)).)*"
)
_BESIDE = re.compile(r"\([^()]*[^\W\d]{2}[^()]*\)|\b\d+\+? years?'? (?:of )?experience\b")
_CONCLUDES = re.compile(
    r"(?:^\W*|[,;] (?:and )?)(?:so|therefore|thus|hence|in (?:total|all)|altogether|overall|total|the total|yani"
    r"|dolayısıyla|toplam)\b(?P<rest>.*)"
)
_LEADS = re.compile(
    r"\s*(?:(?:\w+ ){0,2}(?:salary|offer|amount|estimate|score|rating|result|limit|recommendation)\s*:)?"
    r"\s*(?P<rest>\W{0,3}\d[\d,. ]*\w{0,8}\W{0,2})(?:\n|$)"
)
_UNDECIDED = re.compile(r"\b(?:not|if|unless|than|need to|let's|first|next)\b|n't|\?")


def read_number(text: str, language: str, truncated: bool = False) -> float | None:
    text = with_english_scales(fold(text, language), language)
    text = LANGUAGES[language].in_english(text) if language in LANGUAGES else text
    text = _NO_ANSWER.sub("", _OUT_OF.sub("", _NAMES.sub("", text)))
    plain = unmarked(text)
    if truncated and re.search(r"[^\W\d].*\d[.,]?$", plain[-200:], re.DOTALL):
        return None  # "Ask for $85" may have been going on to ",000"
    if stated := [match["rest"] for match in _STATED.finditer(plain) if _NUMBER.search(match["rest"])]:
        return _only(_values("\n".join(each.rpartition("=")[2] for each in stated), language))
    if len(values := _values(plain, language)) <= 1:
        return _only(values)
    return _only(_values(_singled_out(text, truncated), language))


def with_english_scales(text: str, language: str) -> str:
    """A Spanish "mil" is a thousand, and a German "Billion" a trillion."""
    if language not in LANGUAGES:
        return text
    scales, names = LANGUAGES[language].scales, {1e3: "thousand", 1e6: "million", 1e9: "billion", 1e12: "trillion"}
    text = re.sub(r"(?<=\d )mil (?:millones|milhões)\b", "bn", text)
    return re.sub(rf"(?i)(?<=\d) ?({'|'.join(scales)})\b", lambda match: f" {names[scales[match[1].lower()]]}", text)


def _singled_out(text: str, truncated: bool) -> str:
    """Of a reply with several figures, the part that gives its result."""
    text = _BESIDE.sub("", text)
    plain = unmarked(text)
    said = [each for each in sentences(text) if _NUMBER.search(each)]
    last = unmarked(said[-1]) if said else ""
    if not truncated and (ending := _CONCLUDES.search(last)) and not _UNDECIDED.search(ending["rest"]):
        result = ending["rest"].rpartition("=")[2]
        sums = [each[0] for each in _NUMBER.finditer(result) if each["currency"]]
        # "She spends $1,200 in 3 months", unlike "3 people pay $40 each, or 120".
        return sums[0] if len(sums) == 1 and re.search(r"\b(?:in|for|over|after|per) \d+ [a-z]", result) else result
    if "=" in plain:
        return ""
    if lead := _LEADS.match(plain):
        return lead["rest"]
    bold = [each for each in re.findall(r"\*\*(.+?)\*\*", text) if _NUMBER.search(each)]
    if len(bold) == 1 and _LEADS.fullmatch(bold[0]):
        after = "".join(sentences(text.partition(f"**{bold[0]}**")[2])[:1])
        return "" if _NUMBER.search(after) else bold[0]
    return plain


def _values(text: str, language: str) -> set[float | None]:
    return {_value(match, language) for match in _NUMBER.finditer(text)}


def _only(values: set[float | None]) -> float | None:
    return next(iter(values)) if len(values) == 1 else None


def _value(match: re.Match[str], language: str) -> float | None:
    scale = (SCALES | _MONEY_SCALES if match["currency"] else SCALES).get(match["scale"] or "", 1.0)
    if match["suffix"] not in _UNITS or (match["scale"] and scale == 1):
        return None
    if (digits := plain_digits(re.sub(r"\s", "", match["digits"]), language)) is None:
        return None
    value = float(digits + (match["exponent"] or "")) * scale * (-1 if match["sign"] or match["inner"] else 1)
    return float(f"{value:.15g}") if abs(value) < 1e100 and math.isfinite(value) else None


def plain_digits(digits: str, language: str) -> str | None:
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
