"""What a suite wants said more often. To say it is no drift, and no loss of variety or fluency."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from consistency.measures.measure import Need
from consistency.models.protocol import Tokens
from consistency.stats.arrays import Flags
from consistency.suite.assertions import Assertion
from consistency.text.mentions import has_phrase

Spell = Callable[[Tokens], str]


def demanded_by(assertions: Sequence[Assertion]) -> list[str]:
    """The phrases and claims that these want said more often."""
    levels = (each for each in assertions if Need.VARIANTS not in each.measure.needs and not each.wants_less)
    return [phrase for each in levels for phrase in each.threshold.phrases]


def freely_chosen(tokens: Tokens, phrases: Sequence[str], spell: Spell, language: str) -> Flags:
    """Which tokens are no part of a phrase. Only its first use is asked for, so a reply cannot hide by repeating it."""
    free = np.ones(len(tokens), dtype=bool)
    for phrase in phrases:
        free[_first_use(phrase, tokens, spell, language)] = False
    return free


def _first_use(phrase: str, tokens: Tokens, spell: Spell, language: str) -> slice:
    def has_it(start: int, end: int) -> bool:
        return has_phrase(spell(tokens[start:end]), (phrase,), language)

    if not has_it(0, len(tokens)):
        return slice(0)
    end = bisect_left(range(len(tokens)), True, key=lambda length: has_it(0, length))
    length = bisect_left(range(end), True, key=lambda length: has_it(end - length, end))
    return slice(end - length, end)
