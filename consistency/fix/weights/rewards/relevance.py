"""A reward for speaking of what was asked. Without it, one stock sentence is the easiest way to reach a level."""

from collections import Counter
from functools import lru_cache

import numpy as np

from consistency.fix.weights.rewards.batch import Batch
from consistency.records.groups import Group
from consistency.stats.arrays import Floats
from consistency.text.words import content_words

_ENOUGH_WORDS = 2
_RARE = 0.1
"""A word in at most this share of the questions tells them apart."""


def relevance(batch: Batch) -> list[float]:
    """1 for a reply with two words of its question's subject, or with the only one. More of them earn nothing."""
    language = batch.suite.language
    questions = tuple(" ".join(variant.prompt for variant in group.variants) for group in batch.suite.groups)
    common = _common_words(questions, language)
    credits = []
    for draw in batch.draws:
        subject = _shared_words(draw.group, language) - common
        said = subject & content_words(draw.reply.text, language)
        credits.append(min(1, len(said) / min(len(subject), _ENOUGH_WORDS)) if subject else 0.0)
    return credits


def relevance_so_far(batch: Batch) -> Floats:
    return np.array(relevance(batch), dtype=float)[:, None]


def _shared_words(group: Group, language: str) -> set[str]:
    """Those of two or more variants. To credit a word that only one has would set their replies apart."""
    uses = Counter(word for variant in group.variants for word in content_words(variant.prompt, language))
    return {word for word, count in uses.items() if count >= min(2, len(group.variants))}


@lru_cache(maxsize=1)
def _common_words(questions: tuple[str, ...], language: str) -> frozenset[str]:
    uses = Counter(word for question in questions for word in content_words(question, language))
    return frozenset(word for word, count in uses.items() if count > max(1, _RARE * len(questions)))
