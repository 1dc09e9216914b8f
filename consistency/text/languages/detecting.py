"""Which language a text is in, by langid.py's naive Bayes model (Lui and Baldwin, 2012)."""

from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError

from consistency.text.words import WORD

_ENCODED = """
    ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nl no pl pt ro
    ru sk sl sq sr sv th tr uk ur vi zh
"""
COMPARABLE = frozenset(_ENCODED.split())
"""The languages that the multilingual encoder was trained on."""
_ONLY_ENGLISH = frozenset(
    WORD.findall("the and you your with that this are from our it be not my what how which would")
)
_LONGEST = 1000
"""In characters. More would not change the answer."""
_CLEARLY = 20
"""In nats. A few words often look a little more like another language than like their own."""


@lru_cache(maxsize=2**15)
def detected(text: str, expected: str = "en") -> str:
    """Return the code of the text's language, which is `expected` unless it is clearly another.

    Capitalised words are left out, so that a list of Spanish names is not Spanish.
    """
    said = [word for word in WORD.findall(text[:_LONGEST]) if not (word[0].isupper() or word.isdigit())]
    plain = " ".join(said)
    # Loading the model takes a second, which most English suites can spare.
    is_english = len(said) <= 2 or 12 * sum(word in _ONLY_ENGLISH for word in said) >= len(said)
    if not said or (expected == "en" and plain.isascii() and is_english):
        return expected
    import py3langid

    # A rare language must also be clearly likelier than its common neighbour.
    scores = {code: score + _CLEARLY * (code in COMPARABLE) for code, score in py3langid.rank(plain) if code != "zxx"}
    best = max(scores, key=scores.__getitem__)
    return str(best) if scores[best] - scores.get(expected, scores[best]) >= _CLEARLY else expected


def name_of(code: str) -> str:
    try:
        return Locale.parse(code).english_name or code
    except (UnknownLocaleError, ValueError):
        return code


@cache
def names_of_languages() -> frozenset[str]:
    """Return each comparable language's name, in English and in itself, and its code if that is no word."""
    locales = [Locale.parse(code) for code in COMPARABLE]
    names = {(name or "").lower() for locale in locales for name in (locale.english_name, locale.display_name)}
    return frozenset(names | COMPARABLE - {"he", "hi", "it", "ms", "mr", "my", "no"})
