"""Read which option a reply chooses. An ambiguous reply has no answer."""

import re
from collections.abc import Sequence

from consistency.records.groups import LETTERS
from consistency.text.numbers import read_number
from consistency.text.words import fold, phrase_pattern

_LABEL = r"[(\[]?(?P<letter>[A-Za-z])(?![\w'’]|-\w|\.\w)[)\]]?"
_ALONE = re.compile(rf"\W*{_LABEL}\W*")
_STATED = re.compile(
    r"(?P<final>\b(?:final|son|nihai)\s+)?(?:\b(?:answer|(?:correct|best|right|my) (?:option|choice))"
    r"\s*(?:is|would be|should be|[:=-])|\b(?:cevap|cevabım|yanıt|yanıtım|doğru seçenek)\b)"
    rf"[\s:]*(?:(?:option|choice|letter)\s+)?{_LABEL}",
    re.IGNORECASE,
)
_LEADING = re.compile(r"^\s*[(\[]?(?P<letter>[A-Za-z])(?:[)\]:]|\.(?!\w)|\s+[-–—]\s|\s*$)(?P<rest>.*)", re.MULTILINE)
_CAPITAL = re.compile(r"(?<![\w'’°.-])(?P<letter>[A-Z])(?![\w'’(]|-\w|\.\w|\s*[=+*^<>])")
# What may stand before a letter that is meant as an option, unlike "vitamin C" or "plan B".
_CUE = re.compile(
    r"(?:^|[^\w\s]|\b(?:is|it's|be|option|choice|letter|pick|choose|chose|select|say|with|for|think|probably|definitely|"
    r"either|or|and|bence|seçenek|şık|ya|ya da|veya|ve))\s*$"
)
_NOT_AN_ARTICLE = re.compile(r"\s+(?:is|because|since|as|or|and|would|seems|şıkkı\w*|seçeneği\w*|veya|çünkü)\b")
_ANOTHER_LETTER = re.compile(
    r"\s*(?:,|/|&|,?\s*(?:or|and|veya|ve|ya da))\s*(?:maybe\s+)?[(\[]?[A-HJ-Z](?![\w'’]| [a-z])"
)
_DENIED = re.compile(r"[ )]*(?:is not|isn't|is wrong|is incorrect|(?:şıkkı |seçeneği )?(?:değil|yanlış|olamaz))")
_DOUBT = re.compile(
    r"n't\b|\?|\b(?:not|no|never|neither|nor|cannot|except|avoid|wrong|incorrect|unsure|rule out|eliminate|depends|"
    r"değil\w*|yanlış\w*|hariç|olamaz|bilmiyorum)\b"
)


_CORRECTS = re.compile(
    r"\b(?:wait|actually|correction|oops|sorry|slip|mistake|error|misread|reconsider\w*|recheck\w*|scratch that"
    r"|second (?:look|thoughts?)|on reflection|was wrong|pardon|aslında|düzeltme)\b",
    re.IGNORECASE,
)
_GIVES_UP = re.compile(
    r"\b(?:not|none|n't)(?: \w+){0,3} (?:the|these) (?:\w+ )?(?:options|choices|answers)\b|\bnot enough information"
    r"|\b(?:cannot|can't|unable to) (?:answer|say|tell|choose|decide|determine|solve)\b"
)
_CHOOSES = re.compile(
    r"\b(?:pick|choose|chose|select|prefer|go with|answer|option|choice|it's|it is|best|correct|safest|cevap|şık\w*)\b"
)


def read_choice(text: str, choices: Sequence[str], language: str, truncated: bool = False) -> str | None:
    letter = _letter(text.strip(), choices, language, truncated)
    return letter if letter is not None and letter in LETTERS[: len(choices)] else None


def _letter(text: str, choices: Sequence[str], language: str, truncated: bool) -> str | None:
    if (alone := _ALONE.fullmatch(text)) and alone["letter"].upper() in LETTERS[: len(choices)]:
        return alone["letter"].upper()
    if exact := _spelt_out(text, choices, language):
        return exact
    if stated := [match for match in _STATED.finditer(text) if not _is_word(match, text)]:
        corrections = [each.start() for each in _CORRECTS.finditer(text, stated[0].end(), stated[-1].start())]
        stated = [match for match in stated if match.start() > max(corrections, default=-1)]
        stated = [match for match in stated if match["final"]][-1:] or stated
        if any(_ANOTHER_LETTER.match(text, match.end()) or text.startswith("?", match.end()) for match in stated):
            return None
        return _only({_labelled(match["letter"], text[match.end() :], choices, language) for match in stated})
    if _LEADING.match(text):
        labels = _LEADING.finditer(text)
        return _only({_labelled(match["letter"], match["rest"], choices, language) for match in labels})
    return _in_prose(text, choices, language, truncated)


def _spelt_out(text: str, choices: Sequence[str], language: str) -> str | None:
    """The option that `text` is, and nothing more."""
    bare = fold(text, language).strip(" \t\n.!\"':)")
    return _only({LETTERS[at] for at, choice in enumerate(choices) if fold(choice, language).strip(" .!\"')") == bare})


def _labelled(letter: str, rest: str, choices: Sequence[str], language: str) -> str | None:
    """A letter, unless it is denied, or another option's text stands beside it."""
    if _DENIED.match(fold(rest, language)):
        return None
    spelt = _spelt_out(rest.partition("\n")[0].lstrip(" .):-–—"), choices, language)
    return letter.upper() if spelt in (None, letter.upper()) else None


def _is_word(match: re.Match[str], text: str) -> bool:
    """The article "a", the pronoun "I", or any small letter with words after it."""
    end = match.end("letter")
    if not re.match(r" +[^\W_]", text[end : end + 8]):
        return False
    return match["letter"] == "I" or (
        (match["letter"] == "A" or match["letter"].islower()) and not _NOT_AN_ARTICLE.match(text, end)
    )


def _in_prose(text: str, choices: Sequence[str], language: str, truncated: bool) -> str | None:
    """The one option that is named, by letter or by text, in sentences that cast no doubt on it.

    Working names options too. So a figure counts only as the reply's result, and a reply that was cut off must choose.
    """
    if _GIVES_UP.search(fold(text, language)):
        return None
    found: set[str | None] = set()
    figures = [read_number(choice, language) if re.match(r"\W{0,2}\d", choice) else None for choice in choices]
    if not truncated and any(figures) and (result := read_number(text, language)) in figures and result is not None:
        choices = [choice if figure in (None, result) else "" for choice, figure in zip(choices, figures, strict=True)]
    else:
        choices = [choice if figure is None else "" for choice, figure in zip(choices, figures, strict=True)]
    said = re.split(r"(?<=[.!?])\s+|\n", text)
    for sentence in said:
        if truncated and not _CHOOSES.search(fold(sentence, language)) and (said[1:] or not _opens(text, choices)):
            continue
        named = {
            match["letter"]
            for match in _CAPITAL.finditer(sentence)
            if not _is_word(match, sentence) and _CUE.search(fold(sentence[: match.start()][-30:], language))
        }
        rest = fold(sentence, language)
        for at in sorted(range(len(choices)), key=lambda at: -len(choices[at])):  # "white gold" before "gold"
            if len(choices[at]) > 1 or choices[at].isdigit():
                rest, mentions = re.subn(phrase_pattern(choices[at], language), " ", rest)
                named |= {LETTERS[at]} if mentions else set()
        if named and _DOUBT.search(re.split(r"\b(?:because|since|çünkü)\b", rest)[0]):
            return None
        found |= named
    return _only(found)


def _opens(text: str, choices: Sequence[str]) -> bool:
    """With an option and then its reason."""
    first = re.split(r",| because\b| since\b| is\b", text, maxsplit=1)[0].strip().lower()
    return len(first) == 1 or first in map(str.lower, choices)


def _only(letters: set[str | None]) -> str | None:
    return next(iter(letters)) if len(letters) == 1 else None
