"""Words, and letter case by language."""

import re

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
