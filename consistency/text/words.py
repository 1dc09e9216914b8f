"""Words, and letter case by language."""

import re
import unicodedata
from functools import cache, lru_cache

import sentencex
from Stemmer import Stemmer

from consistency.text.languages import UNSPACED, language_of

WORD = re.compile(r"[^\W_]+")
_TYPOGRAPHIC = re.compile("[\u2010-\u2012\u00a0\u2002-\u200b\u202f\u00ad\u2060\ufeff\u200e\u200f\ufb00-\ufb06]")
_PLAIN = dict.fromkeys("\u2010\u2011\u2012", "-") | dict.fromkeys("\u00ad\u200b\u2060\ufeff\u200e\u200f", "")


def plain_typography(text: str) -> str:
    """Return it with the keyboard's hyphens, spaces and letters for their look-alikes, and nothing invisible."""
    if text.isascii():
        return text
    text = _TYPOGRAPHIC.sub(lambda match: _PLAIN.get(match[0], unicodedata.normalize("NFKC", match[0])), text)
    return unicodedata.normalize("NFC", text)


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
    letter = rf"[^\W{UNSPACED}]"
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


@cache
def function_words(language: str) -> frozenset[str]:
    """Return the language's own with those of English, which replies in any language borrow."""
    return frozenset(f"{language_of(language).function_words} {language_of('en').function_words}".split())


FUNCTION_WORDS = function_words("en")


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
    small = function_words(language)
    return {stem(word, language) for word in words(text) if word not in small and not word.isdigit()}


@lru_cache(maxsize=2**15)
def is_negated(sentence: str, language: str = "en") -> bool:
    return bool(language_of(language).negations.search(sentence))
