"""VADER's sentiment, in time that grows only with the length of the text."""

from collections.abc import Callable
from functools import cache
from typing import Any

_BEFORE, _AFTER = 3, 2
"""As far as its rules look round a word."""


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
    return vader


def sentiment(text: str) -> float:
    return float(_vader().polarity_scores(text)["compound"])
