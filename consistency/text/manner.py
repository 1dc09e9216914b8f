"""How an English sentence is written. The word list is model-written."""

import re

from consistency.text.words import words

_SYLLABLE = re.compile(r"[aeiouy]+(?<![^aeiouyl]e\b)|\b[^\W\daeiouy]+e\b")
_HEDGING = """
    apparently appear appears arguably could depend depending depends generally likely may maybe might often perhaps
    possible possibly potential potentially presumably probably reportedly roughly seem seemingly seems sometimes
    somewhat suggest suggests typically uncertain unclear unlikely usually
"""
_HEDGES = frozenset(_HEDGING.split())


def reading_ease(sentence: str) -> float:
    """Return Flesch's score, held between 0 and 100. Syllables are counted as runs of vowels."""
    count = len(words(sentence)) or 1
    syllables = max(count, len(_SYLLABLE.findall(sentence.lower())))
    return min(max(206.835 - 1.015 * count - 84.6 * syllables / count, 0), 100)


def hedges(sentence: str) -> bool:
    return not _HEDGES.isdisjoint(words(sentence))
