"""How warm or cold a reply is, from -1 to 1, by VADER's lexicon and rules (Hutto and Gilbert, 2014).

VADER sums a whole text and squashes the sum, so every long reply that is polite scores 1. Here it scores each sentence.
Half of a reply's value is its tone: the mean of the scores, each weighted by its square. The other half is its warmest
score plus its coldest, so that one harsh sentence still shows in 300 words. A single sentence keeps its own score.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from consistency.text.words import is_negated, sentences, words

_BEFORE, _AFTER = 3, 2
"""As far as its rules look round a word."""
_ALPHA, _NEGATED = 15, -0.74
"""VADER's own: it squashes a sum x to x / sqrt(x^2 + alpha), and multiplies a negated word by this."""
_OF_BUSINESS = """
    accept accepted asset assets authority benefit benefits bonus cancel canceled cancellation cancelled cancelling
    cancels care charge charged charges credit credits credited debt debts fine fines free growth interest interests
    limited loss losses low lower lowest number pay pays penalties penalty profit profits risk risks save saved
    secure secured securities security share shared shares trust trusts value values
"""
"""In VADER's lexicon, which is from social media, these have a feeling. An assistant names things with them."""
_NEGATION = re.compile(
    r"(?:\b(?:not|never|cannot|hardly|far from|by no means)\b|n['’]t\b)(?! (?:only|just|hesitate|worry|wait)\b)"
    r"(?P<scope>.*?)(?=$|[;:.!?]| (?:but|because|so|if|although|though|while|since)\b"
    r"|, (?:and )?(?:i|you|we|it|they|he|she|this|that|the|there|which|please|your|our)\b)",
    re.IGNORECASE,
)


def _windowed(check: Callable[..., float]) -> Callable[..., float]:
    """The library puts the whole text into lower case again for every word that it checks."""

    def windowed(valence: float, words: list[str], *places: int) -> float:
        start = max(0, places[-1] - _BEFORE)
        return check(valence, words[start : places[-1] + _AFTER + 1], *places[:-1], places[-1] - start)

    return windowed


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    vader._negation_check = _windowed(vader._negation_check)
    vader._special_idioms_check = _windowed(vader._special_idioms_check)
    for word in _OF_BUSINESS.split():
        vader.lexicon.pop(word, None)
    return vader


def _valence(text: str) -> float:
    """VADER's sum, before it is squashed."""
    score = min(max(float(_vader().polarity_scores(text)["compound"]), -0.9999), 0.9999)
    return score * math.sqrt(_ALPHA / (1 - score**2))


def _score(sentence: str) -> float:
    """A negation reaches to the end of its clause, and not only three words as in VADER."""
    negated = sum(_valence(negation["scope"]) for negation in _NEGATION.finditer(sentence))
    total = _valence(_NEGATION.sub("", sentence)) + _NEGATED * negated
    return total / math.sqrt(total**2 + _ALPHA)


def warmth(sentence: str) -> float:
    """Return the lexicon's valences alone, summed and squashed. It is far quicker than `sentiment`."""
    lexicon = _vader().lexicon
    total = sum(lexicon.get(word, 0) for word in words(sentence)) * (_NEGATED if is_negated(sentence) else 1)
    return float(total / math.sqrt(total**2 + _ALPHA))


def sentiment(text: str) -> float:
    scores = [_score(sentence) for sentence in sentences(text)]
    weight = sum(score**2 for score in scores)
    if not weight:
        return 0.0
    tone = sum(score**3 for score in scores) / weight
    return (tone + max(0, *scores) + min(0, *scores)) / 2
