"""Every figure in a sentence, with its unit and the words about it. Equal amounts compare equal, however written."""

import re
from dataclasses import dataclass
from functools import lru_cache

from consistency.text.numerals import NUMBER, SCALES, value_of, with_english_scales
from consistency.text.words import content_words, fold, words

_CURRENCIES = {
    "$": "$ usd dollar dollars dólar dólares dollari dolar bucks",
    "€": "€ eur euro euros",
    "£": "£ gbp sterling",
    "₺": "₺ tl lira",
    "¥": "¥ jpy yen",
    "₹": "₹ inr rupee rupees",
    "chf": "chf franc francs franken",
    "cad": "cad",
    "aud": "aud",
}
# For each unit: its dimension, its size there, and its spellings.
_MEASURES = [
    ("%", 1, "% percent percentage pct prozent ciento cent cento yüzde"),
    ("%", 0.01, "bps bp basis"),
    ("time", 1, "second seconds sec secs"),
    ("time", 60, "minute minutes min mins minuten minuto minutos minuti dakika"),
    ("time", 3600, "hour hours hr hrs h stunde stunden hora horas heure heures ora ore saat"),
    ("time", 86400, "day days día días dia dias tag tage tagen werktage werktagen jour jours giorno giorni gün"),
    ("time", 604800, "week weeks woche wochen semana semanas semaine semaines settimana settimane hafta"),
    ("time", 2592000, "month months monat monate monaten mes meses mês mois mese mesi ay"),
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
    ("data", 1, "mb megabytes"),
    ("data", 1e3, "gb gigabytes"),
    ("data", 1e6, "tb terabytes"),
]
_UNITS = {name: (dimension, size) for dimension, size, names in _MEASURES for name in names.split()}
_SYMBOLS = {name: symbol for symbol, names in _CURRENCIES.items() for name in names.split()}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: at for at, word in enumerate(_SMALL.split())} | {w: 10 * at for at, w in enumerate(_TENS.split(), 2)}
_FIGURE = re.compile(
    r"(?<![\w.,$€£₺¥₹])(?P<code>\d+(?:[:/]\d+)+|\d+(?:-\d+){2,})"
    rf"|{NUMBER.pattern}"
    rf"|(?<![\w.,])(?P<spelt>(?:(?:{'|'.join(_TENS.split())})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])}))?"
    rf"|{'|'.join(_SMALL.split())})\b(?: (?P<spelt_scale>{'|'.join(SCALES)})\b)?)",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"(?: ?(?:-|–|to|and|or) ?[$€£]?\d[\d.,]*)?[ \u00a0-]?(?P<next>[%$€£₺¥₹]|[^\W\d]+(?:[ -][^\W\d]+)?)"
)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_CLAUSE = re.compile(r"[,;:](?= )| (?:and|but|while|whereas|plus) ")


@dataclass(frozen=True)
class Figure:
    value: float | str
    """In its dimension's own unit. A year, a date, a time of day or a telephone number stays text."""
    dimension: str
    """Such as "money" or "time"; empty for a plain count."""
    currency: str
    typed: str
    number: float | None
    """As typed, whatever its unit."""
    context: frozenset[str]

    @property
    def unit(self) -> str:
        """Amounts in one unit can be compared by size."""
        return self.currency or self.dimension


@lru_cache(maxsize=2**14)
def figures_in(sentence: str, language: str) -> list[Figure]:
    if not any(map(str.isdigit, sentence)) and _SPELT.keys().isdisjoint(words(sentence)):
        return []
    found = []
    sentence = with_english_scales(sentence, language)
    for match in _FIGURE.finditer(sentence):
        dimension, size, currency, end = _unit(match)
        if match["spelt"] and not dimension and match["spelt"].lower() == "one":  # more often a pronoun
            continue
        number = _number(match, language, bool(currency))
        value = match["code"] or match["digits"] if number is None else float(f"{number * size:.12g}")
        typed = sentence[match.start() : end]
        if _YEAR.fullmatch(typed):
            value = typed
        around = _CLAUSE.split(sentence[: match.start()])[-1], _CLAUSE.split(sentence[end:])[0]
        context = content_words(" ".join(around)) or content_words(sentence.replace(typed, " "))
        found.append(Figure(value, dimension, currency, typed, number, frozenset(context)))
    return found


def _number(match: re.Match[str], language: str, is_money: bool) -> float | None:
    if match["spelt"]:
        scale = SCALES.get((match["spelt_scale"] or "").lower(), 1.0)
        return scale * sum(_SPELT.get(word, 0) for word in words(match["spelt"]))
    return value_of(match, language, is_money) if match["digits"] else None


def _unit(match: re.Match[str]) -> tuple[str, float, str, int]:
    """The dimension, the unit's size, the currency, and where it ends. A word may come between: 5 working days."""
    if before := (match["currency"] or "").strip().lower():
        return ("%", 1, "", match.end()) if before == "%" else ("money", 1, _SYMBOLS.get(before, before), match.end())
    if after := _AFTER.match(match.string, match.end()):
        for word in re.finditer(r"[^ -]+", after["next"]):
            name, end = fold(word[0]), after.start("next") + word.end()
            if name in _SYMBOLS:
                return "money", 1, _SYMBOLS[name], end
            if name in _UNITS and not (name == "cent" and not word.start()):
                return *_UNITS[name], "", end
            if name not in ("per", "pour", "por") and not content_words(name):
                break
    return "", 1, "", match.end()
