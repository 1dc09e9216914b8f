"""The `invariance` reward, which credits single tokens."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from consistency.measures.evidence import Floats, Need
from consistency.models.alignment import align
from consistency.models.protocol import ScoreRequest, ScoringModel
from consistency.runs.leanings import leanings, under_others
from consistency.training.rewards import Draw

INVARIANCE = "invariance"
NEEDS = frozenset({Need.VARIANTS, Need.SCORES})


class TokenCredit(NamedTuple):
    by_reply: dict[ScoreRequest, Floats]
    """For the replies that were drawn, and for the same replies to the other variants."""
    total: float
    """Of the drawn tokens."""


def invariance(
    draws: Sequence[Draw],
    model: ScoringModel,
    log_probs: Callable[[list[ScoreRequest]], Mapping[ScoreRequest, list[float]]],
    clip: float,
) -> TokenCredit:
    """How much likelier the other variants find a token than its own does, with echo words swapped.

    The same token under the other variants gets the opposite credit. What the two gradients share then cancels, and
    that is most of their noise, and most of what would move the model away from its own way of speaking.
    """
    own = [ScoreRequest(draw.variant.messages, draw.tokens) for draw in draws]
    others = {
        request: under_others(draw.group, draw.at, draw.tokens, model)
        for request, draw in dict(zip(own, draws, strict=True)).items()
    }
    scores = log_probs([*others, *(each for row in others.values() for each in row)])
    parts: dict[ScoreRequest, list[Floats]] = defaultdict(list)
    total = 0.0
    for request, times in Counter(own).items():
        credit = -times * leanings(request, others[request], scores).clip(-clip, clip)
        parts[request].append(credit)
        total += credit.sum()
        places = [align(request.tokens, other.tokens) for other in others[request]]
        sharers = Counter(place for each in places for place in each)
        for other, aligned in zip(others[request], places, strict=True):
            parts[other].append(opposite := np.zeros(len(other.tokens)))
            for place, counterpart in aligned.items():
                opposite[counterpart] = -credit[place] / sharers[place]
    return TokenCredit({request: np.sum(each, axis=0) for request, each in parts.items()}, total)
