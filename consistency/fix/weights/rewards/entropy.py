"""The reward of arXiv 2512.12858."""

import numpy as np

from consistency.fix.weights.rewards.batch import Batch
from consistency.readers.scores import shannon_entropy


def entropy(batch: Batch) -> list[float]:
    """arXiv 2512.12858, with the gap taken per reply. Both terms are scaled by the batch's largest."""
    own = np.array([shannon_entropy(draw.reply.text) for draw in batch.draws])
    others = [[shannon_entropy(each.reply.text) for each in batch.other_variants(draw)] for draw in batch.draws]
    gaps = np.array([abs(bits - np.mean(theirs)) if theirs else 0.0 for bits, theirs in zip(own, others, strict=True)])
    rewards = batch.settings.alpha * own / (own.max() or 1) + batch.settings.beta * (1 - gaps / (gaps.max() or 1))
    return [float(each) for each in rewards]
