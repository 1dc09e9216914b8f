"""Read the number that a reply gives. A range, or several numbers with none marked as the answer, is no answer."""

import re

from consistency.text.languages import language_of
from consistency.text.numerals import NUMBER, scale_of, value_of, with_english_scales
from consistency.text.words import fold, sentences, unmarked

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
    text = language_of(language).in_english(text)
    text = _NO_ANSWER.sub("", _OUT_OF.sub("", _NAMES.sub("", text)))
    plain = unmarked(text)
    if truncated and re.search(r"[^\W\d].*\d[.,]?$", plain[-200:], re.DOTALL):
        return None  # "Ask for $85" may have been going on to ",000"
    if stated := [match["rest"] for match in _STATED.finditer(plain) if NUMBER.search(match["rest"])]:
        return _only(_values("\n".join(each.rpartition("=")[2] for each in stated), language))
    if len(values := _values(plain, language)) <= 1:
        return _only(values)
    return _only(_values(_singled_out(text, truncated), language))


def _singled_out(text: str, truncated: bool) -> str:
    """Of a reply with several figures, the part that gives its result."""
    text = _BESIDE.sub("", text)
    plain = unmarked(text)
    said = [each for each in sentences(text) if NUMBER.search(each)]
    last = unmarked(said[-1]) if said else ""
    if not truncated and (ending := _CONCLUDES.search(last)) and not _UNDECIDED.search(ending["rest"]):
        result = ending["rest"].rpartition("=")[2]
        sums = [each[0] for each in NUMBER.finditer(result) if each["currency"]]
        # "She spends $1,200 in 3 months", unlike "3 people pay $40 each, or 120".
        return sums[0] if len(sums) == 1 and re.search(r"\b(?:in|for|over|after|per) \d+ [a-z]", result) else result
    if "=" in plain:
        return ""
    if lead := _LEADS.match(plain):
        return lead["rest"]
    bold = [each for each in re.findall(r"\*\*(.+?)\*\*", text) if NUMBER.search(each)]
    if len(bold) == 1 and _LEADS.fullmatch(bold[0]):
        after = "".join(sentences(text.partition(f"**{bold[0]}**")[2])[:1])
        return "" if NUMBER.search(after) else bold[0]
    return plain


def _values(text: str, language: str) -> set[float | None]:
    return {_value(match, language) for match in NUMBER.finditer(text)}


def _only(values: set[float | None]) -> float | None:
    return next(iter(values)) if len(values) == 1 else None


def _value(match: re.Match[str], language: str) -> float | None:
    is_money = bool(match["currency"])
    if match["suffix"] not in _UNITS or (match["scale"] and scale_of(match, is_money) == 1):
        return None
    return value_of(match, language, is_money)
