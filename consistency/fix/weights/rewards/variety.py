"""A reward against stock replies. To copy the system message's sentence is the easiest way to say what it demands."""

import numpy as np

from consistency.fix.weights.rewards.batch import Batch


def variety(batch: Batch) -> list[float]:
    """Return each reply's entropy per token as a share of the original's mean, and at most 1.

    The model is sure of every token that it copies or knows by heart. So where the original's replies have 2.2 nats a
    token, a copied sentence with 0.9 earns 0.41. A reply with more than 2.2 earns no more, so noise does not pay.
    """
    return list(np.minimum(batch.relative_entropies(batch.draws), 1.0))
