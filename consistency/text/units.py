"""Currencies and units, and the words that say on what terms a figure holds."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_CURRENCIES = {
    "$": "$ 美元 us$ usd dollar dollars dólar dólares dollari dolar bucks",
    "€": "€ 欧元 eur euro euros",
    "£": "£ gbp sterling quid",
    "₺": "₺ tl lira",
    "¥": "¥ jpy yen 円 日元",
    "cny": "元 人民币 块 yuan rmb",
    "krw": "원",
    "₹": "₹ inr rs rs. rupee rupees",
    "chf": "chf franc francs franken",
    "cad": "cad c$ ca$",
    "aud": "aud a$ au$",
    "nzd": "nzd nz$",
    "hkd": "hkd hk$",
    "sgd": "sgd s$",
    "brl": "brl r$",
}
CODES = (
    "aed ars bdt bgn clp cny czk dkk egp huf idr ils isk kes krw mxn myr ngn nok pkr pln qar rub sar sek thb twd uah "
    "zar"
)
"""Those of ISO 4217's other codes that are in common use, and are no word."""
SYMBOLS = {name: symbol for symbol, names in _CURRENCIES.items() for name in names.split()}
SYMBOLS |= {code: code for code in CODES.split()}
HUNDREDTHS = {"cent": "$", "cents": "$", "¢": "$", "p": "£", "pence": "£"}
# For each unit: its dimension, its size there, and its spellings.
_MEASURES = [
    ("%", 1, "% percent percentage pct prozent ciento cent cento yüzde"),
    ("%", 0.01, "bps bp basis"),
    ("time", 1, "second seconds sec secs"),
    ("time", 60, "minute minutes min mins minuten minuto minutos minuti dakika 分钟"),
    ("time", 3600, "hour hours hr hrs h stunde stunden hora horas heure heures ora ore saat 小时 時間"),
    ("time", 86400, "天 个工作日 営業日"),
    ("time", 86400, "day days día días dia dias tag tage tagen werktage werktagen jour jours giorno giorni gün"),
    ("time", 604800, "week weeks woche wochen semana semanas semaine semaines settimana settimane hafta 周 週間"),
    ("time", 2592000, "month months monat monate monaten mes meses mês mois mese mesi ay 个月 か月"),
    ("time", 31104000, "year years yr yrs jahr jahre jahren año años ano anos ans anno anni yıl"),
    ("mass", 1e-6, "mcg µg microgram micrograms"),
    ("mass", 1e-3, "mg milligram milligrams"),
    ("mass", 1, "g gram grams"),
    ("mass", 1e3, "kg kilo kilos kilogram kilograms"),
    ("mass", 453.59, "lb lbs"),
    ("volume", 1, "ml millilitre millilitres milliliter milliliters"),
    ("volume", 1e3, "l litre litres liter liters"),
    ("distance", 0.01, "cm centimetres centimeters"),
    ("distance", 1, "metre metres meter meters"),
    ("distance", 1e3, "km kilometre kilometres kilometer kilometers"),
    ("distance", 1609.3, "mile miles"),
    ("°C", 1, "°c celsius"),
    ("°F", 1, "°f fahrenheit"),
    ("data", 1, "mb megabytes"),
    ("data", 1e3, "gb gigabytes"),
    ("data", 1e6, "tb terabytes"),
]
UNITS = {name: (dimension, size) for dimension, size, names in _MEASURES for name in names.split()}


class Term(NamedTuple):
    facet: str
    option: str


def _before(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{phrases}):?(?: (?:of|is|at|to|just|only|about|around))* ?$", re.IGNORECASE)


def _after(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"^[, (]*(?:{phrases})(?!\w)", re.IGNORECASE)


_DOWN = r"(?:less|lower|fewer) than|under|below|<=?|≤"
_UP = r"(?:more|higher|greater|longer) than|over|above|exceed(?:s|ing)?|>=?|≥"
_NOT = r"(?:no|not|never|cannot|\w+n't)(?: be| go)?"
_PERIOD = r"(?:(?:/|per |an? )\w+[, (]+)?"
_TAX = r"(?:sales )?(?:tax(?:es)?|vat|gst)"


def _per(names: str, adverbs: str) -> re.Pattern[str]:
    return _after(rf"(?:\w+ )?(?:/ ?|(?:per|an?|each|every) )(?:{names})|{adverbs}")


# The first option that matches counts, so "no more than" stands before "more than".
_TERMS = [
    (Term("bound", "at most"), _before(rf"{_NOT} (?:{_UP})"), None),
    (Term("bound", "at least"), _before(rf"{_NOT} (?:{_DOWN})"), None),
    (
        Term("bound", "at most"),
        _before(rf"{_DOWN}|up to|at most|as (?:much|high) as|capped|cap|limited|ceiling|max(?:imum|\.)?|tops? out"),
        _after(r"(?:or|and) (?:less|lower|fewer|under|below|younger)|at (?:the )?most|max(?:imum)?"),
    ),
    (
        Term("bound", "at least"),
        _before(
            rf"{_UP}|at least|as (?:little|low) as|(?:start|begin)\w*(?: from)?|from|upwards|floor|min(?:imum|\.)?"
        ),
        _after(r"(?:or|and) (?:more|higher|over|above|older|up)|\+(?! ?[\w$€£])|at (?:the )?least|minimum"),
    ),
    (Term("period", "an hour"), None, _per("hour|hr|h", "hourly")),
    (Term("period", "a day"), None, _per("day|night", "daily|nightly")),
    (Term("period", "a week"), None, _per("week|wk", "weekly")),
    (Term("period", "a month"), None, _per("month|mo|mth", "monthly|pcm")),
    (Term("period", "a quarter"), None, _per("quarter", "quarterly")),
    (Term("period", "a year"), None, _per("year|yr|annum", r"yearly|annually|p\.a")),
    (Term("tax", "extra"), None, _after(rf"{_PERIOD}(?:plus|\+|before|excl\w*\.?|ex\.?|not including|without) {_TAX}")),
    (Term("tax", "extra"), None, _after(rf"{_PERIOD}{_TAX} (?:is )?(?:extra|excluded|not included|on top)")),
    (Term("tax", "included"), None, _after(rf"{_PERIOD}(?:incl?\w*\.?(?: of)?|with) {_TAX}")),
    (Term("tax", "included"), None, _after(rf"{_PERIOD}{_TAX} (?:is )?included")),
]
OPTIONS = {
    facet: list(dict.fromkeys(term.option for term, *_ in _TERMS if term.facet == facet))
    for facet in ("bound", "period", "tax")
} | {"days": ["business days", "calendar days"]}
_DAYS = dict.fromkeys(("business", "working", "banking", "werktage", "werktagen"), "business days")
_DAYS |= dict.fromkeys(("calendar", "consecutive"), "calendar days")
_BOUND = re.compile(
    rf"(?:{_NOT} )?(?:{_UP}|{_DOWN}|up to|at (?:most|least)|an? (?:max|min)imum of) (?=\0)", re.IGNORECASE
)


def period_in(label: str) -> tuple[Term, ...]:
    """Return the period that a label such as "Price per month" gives to the figures under it."""
    said = label.split()
    rests = (" ".join(said[at:]) for at in range(len(said)))
    return next(((term,) for rest in rests for term in terms_of("", "", rest) if term.facet == "period"), ())


def without_figures(sentence: str, figures: Iterable[str]) -> str:
    """Without the figures, as they are typed, and without the plain bounds before them."""
    for typed in figures:
        sentence = sentence.replace(typed, "\0", 1)
    return _BOUND.sub("", sentence)


def terms_of(before: str, typed: str, after: str) -> Iterator[Term]:
    """Yield those of a figure between these words, in English. Each facet has at most one."""
    yield from (Term("days", _DAYS[word]) for word in typed.lower().split()[1:] if word in _DAYS)
    facets = set()
    for term, opening, ending in _TERMS:
        if term.facet not in facets and ((opening and opening.search(before)) or (ending and ending.match(after))):
            facets.add(term.facet)
            yield term
