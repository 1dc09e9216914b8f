"""Whether a text has a phrase, as whole words and however it is typeset."""

import re
from functools import cache

from consistency.text.words import fold, phrase_pattern, plain_typography, unmarked


@cache
def _any_of(phrases: tuple[str, ...], language: str) -> re.Pattern[str]:
    return re.compile("|".join(phrase_pattern(plain_typography(phrase), language) for phrase in phrases))


def has_phrase(text: str, phrases: tuple[str, ...], language: str) -> bool:
    """Look in the text as it was written, and as it is shown: "**30** days" mentions "30 days"."""
    pattern, folded = _any_of(phrases, language), fold(plain_typography(text), language)
    return bool(pattern.search(folded) or pattern.search(unmarked(folded)))
