"""A reward against stock replies. To copy the system message's sentence is the easiest way to say what it demands."""

import numpy as np

from consistency.fix.weights.rewards.batch import Batch

_ENOUGH = 0.925
"""Of the original's mean. A cap at the mean would lift the lower half of the replies and lower none, so they would end
more varied than the original's, and less fluent. This is halfway to what the guard on variety allows."""


def variety(batch: Batch) -> list[float]:
    """Return each reply's entropy per token as a share of the original's mean, up to a little below 1.

    The model is sure of every token that it copies or knows by heart. So where the original's replies have 2.2 nats a
    token, a copied sentence with 0.9 earns 0.41. A reply with 3 earns no more than one with 2.1, so noise does not pay.
    """
    return list(np.minimum(batch.relative_entropies(batch.draws), _ENOUGH))
