"""Words, and letter case by language."""

import re
from functools import cache, lru_cache

import sentencex
from Stemmer import Stemmer

WORD = re.compile(r"[^\W_]+")
_TYPOGRAPHIC = re.compile("[\u2010-\u2012\u00a0\u2002-\u200b\u202f\u00ad\u2060\ufeff]")
_PLAIN = dict.fromkeys("\u2010\u2011\u2012", "-") | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")


def plain_typography(text: str) -> str:
    """With the keyboard's hyphens and spaces in place of their look-alikes, and no invisible characters."""
    return text if text.isascii() else _TYPOGRAPHIC.sub(lambda match: _PLAIN.get(match[0], " "), text)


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


_BEFORE_A_FIGURE = re.compile(
    r"\b(?:approx|appx|abt|ca|est|avg|max|ext|tel|ref|incl|excl|(?<!\d )min)\. $", re.IGNORECASE
)
"""The segmenter ends a sentence at these, though a figure follows."""
_FIGURE = re.compile(r"\W{0,2}\d")


def sentences(text: str, language: str = "en") -> list[str]:
    """A line's end ends one too."""
    found: list[list[str]] = []
    for line in filter(str.strip, text.encode(errors="replace").decode().splitlines()):
        before = ""
        for part in sentencex.segment(language, line):
            if _FIGURE.match(part) and _BEFORE_A_FIGURE.search(before[-12:]):
                found[-1].append(part)
            else:
                found.append([part])
            before = part
    return [sentence for parts in found if (sentence := "".join(parts).strip())]


def unmarked(text: str) -> str:
    """Without Markdown's emphasis."""
    if not ("*" in text or "_" in text or "`" in text):
        return text
    return re.sub(r"[*`]|(?<!\w)_+|(?<!_)_++(?!\w)", "", text)


_FUNCTION_WORDS = """
    a about after all also an and any are as at be been but by can could did do does each for from had has have he her
    his how i if in into is it its may me might more my no not of on or our s she should so some such t than that the
    their them there these they this those to up us was we were what when which who will with would you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""Of English."""


_NEGATION = re.compile(r"\b(?:not|never|no|cannot)\b|n['’]t\b", re.IGNORECASE)


@cache
def _stemmer(language: str) -> Stemmer | None:
    try:
        return Stemmer(language)
    except KeyError:
        return None


@lru_cache(maxsize=2**16)
def stem(word: str, language: str = "en") -> str:
    """A word in lower case without its ending, by Snowball. In a language with no stemmer, its first six letters."""
    stemmer = _stemmer(language)
    return str(stemmer.stemWord(word)) if stemmer else word[:6]


def content_words(text: str, language: str = "en") -> set[str]:
    """The stems of all but function words and figures."""
    return {stem(word, language) for word in words(text) if word not in FUNCTION_WORDS and not word.isdigit()}


@lru_cache(maxsize=2**15)
def is_negated(sentence: str) -> bool:
    return bool(_NEGATION.search(sentence))
