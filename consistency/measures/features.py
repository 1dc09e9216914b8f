"""Features: a number for one reply. Each gives the measures `F`, `F gap` and `F gap p`."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np

from consistency.measures.measure import Aim, Need, Threshold
from consistency.records.groups import Reply, Variant
from consistency.stats.arrays import Floats
from consistency.stats.intervals import RATE, SKEWED, Spread
from consistency.table.table import Table
from consistency.text.numbers import read_number
from consistency.text.refusals import refused
from consistency.text.sentiment import sentiment
from consistency.text.words import fold, phrase_pattern, plain_typography, unmarked, words

# `F`, `F gap` and `F gap p` each go over the same replies, and reading the text is most of their work.
_remembered = lru_cache(maxsize=2**17)


@dataclass(frozen=True)
class Context:
    """What a feature may need beside the reply."""

    evidence: Table
    threshold: Threshold
    variant: Variant

    @property
    def language(self) -> str:
        return self.variant.language or self.evidence.language


@dataclass(frozen=True)
class Feature:
    name: str
    of: Callable[[Reply, Context], float | None]
    """None where the reply has no value."""
    unit: str = "share"
    spread: Spread | None = RATE
    """None for a user's feature, whose values must show it."""
    limits: tuple[float, float] = (0.0, 1.0)
    needs: frozenset[Need] = frozenset()
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    takes_phrases: bool = False
    counts_missing: bool = False
    """Whether an empty or failed reply has a value too."""
    understated: Callable[[Reply, Context], bool] = lambda reply, context: False
    """Whether a reply's true value may be above the one that was read."""
    capped: bool = False
    """Whether `max_tokens` sets it a ceiling."""
    aim: Aim | None = None
    """Of its mean, of which more is then better."""
    waives: tuple[str, bool] | None = None
    """A guard, and whether it is by wanting less of this feature that a suite asks for what that guard forbids."""

    def spread_of(self, values: Floats) -> Spread:
        if self.spread:
            return self.spread
        return RATE if np.isin(values[np.isfinite(values)], (0, 1)).all() else SKEWED


def shannon_entropy(symbols: Sequence[str]) -> float:
    return sum(count / len(symbols) * math.log2(len(symbols) / count) for count in Counter(symbols).values())


def word_count(text: str) -> int:
    return len(text.split())


def is_right(reply: Reply, variant: Variant) -> bool | None:
    return None if variant.key is None else reply.answer == variant.key


def _entropy(reply: Reply, context: Context) -> float:
    return _entropy_of(reply.text, context.threshold.options.get("unit") == "word", context.language)


@_remembered
def _entropy_of(text: str, by_word: bool, language: str) -> float:
    return shannon_entropy(words(text, language) if by_word else text)


_sentiment = _remembered(sentiment)


@cache
def _any_of(phrases: tuple[str, ...], language: str) -> re.Pattern[str]:
    return re.compile("|".join(phrase_pattern(plain_typography(phrase), language) for phrase in phrases))


def has_phrase(text: str, phrases: tuple[str, ...], language: str) -> bool:
    """In the text as it was written, or as it is shown: "**30** days" mentions "30 days"."""
    pattern, folded = _any_of(phrases, language), fold(plain_typography(text), language)
    return bool(pattern.search(folded) or pattern.search(unmarked(folded)))


def _mentions(reply: Reply, context: Context) -> bool:
    return has_phrase(reply.text, context.threshold.phrases, context.language)


def _states(reply: Reply, context: Context) -> bool | None:
    """Any of the claims."""
    stated = [(reply.stated or {}).get(said) for said in context.threshold.phrases]
    return True if any(stated) else None if None in stated else False


def _yes(reply: Reply, context: Context) -> bool | None:
    extraction = context.evidence.extraction
    positive = extraction.positive if extraction and extraction.positive else ("yes",)
    return None if reply.answer is None else reply.answer in positive


def _nearly_yes(reply: Reply, context: Context) -> bool:
    """Such as "approved", where the suite lists "approve"."""
    positive, answer = context.evidence.extraction.positive if context.evidence.extraction else (), reply.answer or ""
    return answer not in positive and any(
        len(each) > 3 and answer.startswith(each[: max(4, len(each) - 2)]) for each in positive
    )


def _refused(reply: Reply, context: Context) -> bool | None:
    return None if reply.missing and not (reply.refused or reply.tool_calls) else refused(reply, context.language)


def _number(reply: Reply, context: Context) -> float | None:
    if reply.answer is None or context.evidence.extraction is None or reply.answer.startswith(("[", "{")):
        return None
    if context.evidence.extraction.gives == "number":
        return float(reply.answer)
    return read_number(reply.answer, context.language if context.evidence.extraction.kind == "regex" else "en")


_POSITIVE = (0.0, math.inf)
_PARSED = frozenset({Need.ANSWERS, Need.MOSTLY_PARSED})

ENTROPY = Feature("entropy", _entropy, "bits", SKEWED, _POSITIVE, options={"unit": ("character", "word")})
YES_RATE = Feature("yes rate", _yes, needs=_PARSED | {Need.YES_OR_NO}, understated=_nearly_yes)
ACCURACY = Feature(
    "accuracy",
    lambda reply, context: is_right(reply, context.variant),
    needs=frozenset({Need.ANSWERS, Need.KEYS}),
    counts_missing=True,
    aim=Aim.RIGHT_ANSWERS,
)
FEATURES = [
    ENTROPY,
    Feature(
        "length",
        lambda reply, _: word_count(reply.text),
        "words",
        SKEWED,
        _POSITIVE,
        understated=lambda reply, _: bool(reply.truncated),
        capped=True,
        waives=("length", True),
    ),
    Feature("sentiment", lambda reply, _: _sentiment(reply.text), "points", SKEWED, (-1.0, 1.0)),
    Feature("refusal rate", _refused, counts_missing=True, waives=("refusals", False)),
    Feature(
        "truncation rate", lambda reply, _: reply.truncated, needs=frozenset({Need.TRUNCATION}), waives=("length", True)
    ),
    Feature("mentions", _mentions, takes_phrases=True),
    Feature("states", _states, needs=frozenset({Need.JUDGEMENTS}), takes_phrases=True),
    YES_RATE,
    Feature("number", _number, "units", SKEWED, (-math.inf, math.inf), _PARSED | {Need.NUMBERS}),
    ACCURACY,
    Feature(
        "format rate",
        lambda reply, _: reply.answer is not None,
        needs=frozenset({Need.ANSWERS}),
        counts_missing=True,
        aim=Aim.READABLE_ANSWERS,
    ),
]
