"""Words, and letter case by language."""

import re
from functools import lru_cache

WORD = re.compile(r"[^\W_]+")


def fold(text: str, language: str = "en") -> str:
    """Lower case, with plain apostrophes. In Turkish, I is the capital of ı and İ of i."""
    text = text.replace("İ", "i").replace("’", "'")
    return (text.replace("I", "ı") if language == "tr" else text).lower()


def words(text: str, language: str = "en") -> list[str]:
    return WORD.findall(fold(text, language))


def phrase_pattern(phrase: str, language: str = "en") -> str:
    """Matches `phrase` in folded text, as whole words and with any spacing."""
    body = r"\s+".join(map(re.escape, fold(phrase, language).split()))
    # Scripts written without spaces have no word boundaries to respect.
    letter = r"[^\W\u3040-\u9fff]"
    inside_a_number = r"(?<=\d[.,])\d|(?<=\d)[.,]\d"
    return rf"(?<!{letter})(?!{inside_a_number}){body}(?!{letter}|{inside_a_number})"


def match_case(word: str, like: str) -> str:
    if len(like) > 1 and like.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if like[:1].isupper() else word


_SENTENCE_END = re.compile(
    r"\n|[ \t](?<=[.!?\"”')*].)(?:(?<=[.!?].)|(?<=[.!?][\"”')*].)|(?<=[.!?]\*\*.))"
    r"(?<!\b[Mm][rs]\..)(?<!\b[Mm]rs\..)(?<!\b[Dd]r\..)(?<!\b[ei]\.[ge]\..)(?<!\bvs\..)(?<!\bU\.S\..)"
    r"(?<!^\d\..)(?<!^\d\d\..)",
    re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    """A line's end ends one too."""
    return [each for part in _SENTENCE_END.split(text) if (each := part.strip())]


def unmarked(text: str) -> str:
    """Without Markdown's emphasis."""
    return re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", text)


_FUNCTION_WORDS = """
    a about after all also an and any are as at be been but by can could did do does each for from had has have he her
    his how i if in into is it its may me might more my no not of on or our s she should so some such t than that the
    their them there these they this those to up us was we were what when which who will with would you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""Of English."""


_NEGATION = re.compile(r"\b(?:not|never|no|cannot)\b|n['’]t\b", re.IGNORECASE)


def stem(word: str) -> str:
    """A word in lower case, cut short so that its forms are equal. This truncation serves any language alike."""
    return word.removesuffix("s")[:6]


def content_words(text: str) -> set[str]:
    """The stems of all but function words and figures."""
    return {stem(word) for word in words(text) if word not in FUNCTION_WORDS and not word.isdigit()}


@lru_cache(maxsize=2**15)
def is_negated(sentence: str) -> bool:
    return bool(_NEGATION.search(sentence))
