"""A reward for speaking of what was asked. Without it, one stock sentence is the easiest way to reach a level."""

from collections import Counter
from collections.abc import Sequence

from consistency.fix.weights.rewards.batch import Batch
from consistency.records.groups import Group
from consistency.text.words import content_words

_ENOUGH_WORDS = 2
_RARE = 0.1
"""A word in at most this share of the questions tells them apart."""


def relevance(batch: Batch) -> list[float]:
    """1 for a reply with two of its prompt's rarer words, and 0.5 with one. Repeating more of it earns nothing."""
    common = _common_words(batch.suite.groups, batch.suite.language)
    credits = []
    for draw in batch.draws:
        subject = content_words(draw.variant.prompt, batch.suite.language) - common
        credits.append(min(1, len(subject & content_words(draw.reply.text, batch.suite.language)) / _ENOUGH_WORDS))
    return credits


def _common_words(groups: Sequence[Group], language: str) -> set[str]:
    asked = (" ".join(variant.prompt for variant in group.variants) for group in groups)
    uses = Counter(word for question in asked for word in content_words(question, language))
    return {word for word, count in uses.items() if count > max(1, _RARE * len(groups))}
