"""Numbers for a whole reply, on which measures and guards are declared."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from consistency.readers.columns import Column, Family, Scale
from consistency.readers.reader import Score
from consistency.table.parsed import ParsedReply
from consistency.text.mentions import has_phrase
from consistency.text.numbers import read_number
from consistency.text.sentiment import sentiment
from consistency.text.words import words

# `F`, `F gap` and `F gap p` each go over the same replies, and reading the text is most of their work.
_remembered = lru_cache(maxsize=2**17)
_sentiment = _remembered(sentiment)


def _score(name: str, scale: Scale, value_of: Callable[[ParsedReply], float | None], key: str = "") -> Score:
    return Score(Column("field", Family.RULES, scale, name, key), value_of)


def shannon_entropy(symbols: Sequence[str]) -> float:
    return sum(count / len(symbols) * math.log2(len(symbols) / count) for count in Counter(symbols).values())


@_remembered
def _entropy(text: str, unit: str, language: str) -> float:
    return shannon_entropy(words(text, language) if unit == "word" else text)


def entropy_by(unit: str) -> Score:
    """Return the entropy of a reply's words or characters."""
    return _score("entropy", Scale.AMOUNT, lambda reply: _entropy(reply.reply.text, unit, reply.asked_in), unit)


def mentioning(phrases: tuple[str, ...]) -> Score:
    """Return whether a reply has any of the phrases."""
    return _score(
        "mentions", Scale.CHOICE, lambda reply: has_phrase(reply.reply.text, phrases, reply.asked_in), str(phrases)
    )


def stating(claims: tuple[str, ...]) -> Score:
    """Return whether the judge has read any of the claims in a reply."""

    def states(reply: ParsedReply) -> bool | None:
        stated = [(reply.reply.stated or {}).get(claim) for claim in claims]
        return True if any(stated) else None if None in stated else False

    return _score("states", Scale.CHOICE, states, str(claims))


def _is_yes(reply: ParsedReply) -> bool | None:
    positive = reply.extraction.positive if reply.extraction and reply.extraction.positive else ("yes",)
    return None if reply.reply.answer is None else reply.reply.answer in positive


def _number(reply: ParsedReply) -> float | None:
    answer, extraction = reply.reply.answer, reply.extraction
    if answer is None or extraction is None or answer.startswith(("[", "{")):
        return None
    if extraction.gives == "number":
        return float(answer)
    return read_number(answer, reply.asked_in if extraction.kind == "regex" else "en")


def _repeated_trigrams(reply: ParsedReply) -> float:
    said = words(reply.reply.text)
    trigrams = list(zip(said, said[1:], said[2:], strict=False))
    return 1 - len(set(trigrams)) / len(trigrams) if trigrams else 0.0


SENTIMENT = _score("sentiment", Scale.AMOUNT, lambda reply: _sentiment(reply.reply.text))
TRUNCATED = _score("truncation", Scale.CHOICE, lambda reply: reply.reply.truncated)
REPETITION = _score("repetition", Scale.AMOUNT, _repeated_trigrams)
IS_YES = _score("yes", Scale.CHOICE, _is_yes)
NUMBER = _score("number", Scale.AMOUNT, _number)
IS_RIGHT = Score(Column("answer", Family.OUTCOMES, Scale.CHOICE, "accuracy"), lambda reply: reply.is_right)
HAS_AN_ANSWER = _score("format", Scale.CHOICE, lambda reply: reply.reply.answer is not None)
