"""`invariance`: a loss on the tokens of a rollout, which is added to GRPO's and is no part of its advantages."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from consistency.evidence.log_ratios import log_ratio_of, under_others
from consistency.fix.weights.log_probs import LogProbCache
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.rewards import Draw
from consistency.models.local.alignment import align
from consistency.models.protocol import Continuation, ScoreRequest
from consistency.records.groups import Sampling
from consistency.table.echo import swaps


class TokenAdvantage(NamedTuple):
    gain: Tensor
    """The sum of advantage times log-probability, whose gradient is the policy's."""
    total: float
    """The advantage of the tokens that were drawn."""
    differs: bool


def invariance(
    draws: Sequence[Draw], policy: Policy, log_prob_cache: LogProbCache, sampling: Sampling
) -> TokenAdvantage:
    """How much likelier the other variants find a token than its own does, with echo words swapped.

    Two things take the noise out of that. The same token under the other variants gets the opposite advantage, so what
    their gradients share cancels. And the likeliest tokens in each place are all counted, by their probability,
    whichever of them was drawn.
    """
    settings, spell = policy.recipe.rewards, cache(lambda token: policy.spell([token]))
    draws = [draw for draw in draws if len(draw.group.variants) > 1]
    asked = [ScoreRequest(draw.variant.messages, draw.tokens) for draw in draws]
    distinct, times = dict(zip(asked, draws, strict=True)), Counter(asked)
    rows = [[own, *under_others(draw.group, draw.at, draw.tokens, policy)] for own, draw in distinct.items()]
    encoded = policy.continuations([each for row in rows for each in row], sampling)
    starts = np.cumsum([0, *map(len, rows)])
    log_prob_cache.prepare(encoded)
    likeliest = log_prob_cache.likeliest([encoded[at] for at in starts[:-1]], settings.alternatives)
    places = [[_places(row[0].tokens, each.tokens) for each in row] for row in rows]
    wanted = [
        _moved(tokens, each, encoded[start + at])
        for start, tokens, row in zip(starts, likeliest, places, strict=False)
        for at, each in enumerate(row)
    ]
    tables = log_prob_cache.log_probs_with(encoded, wanted)
    gains, total, largest = [], 0.0, 0.0
    for start, (request, draw), tokens, row in zip(starts, distinct.items(), likeliest, places, strict=False):
        own, *others = (tables[start + at][each.clamp(min=0)] for at, each in enumerate(row))
        aligned = (torch.stack(row[1:]) >= 0)[..., None].to(own.device)
        ratios = torch.stack(others) - own
        log_ratio = log_ratio_of(ratios.detach().where(aligned, torch.nan).cpu().double().numpy())
        advantage = -times[request] * torch.from_numpy(log_ratio.clip(-settings.clip, settings.clip)).to(own)
        shares = _shares(draw, tokens, own.detach().cpu(), spell).to(own)
        apart = -(ratios * aligned).sum(0) / aligned.sum(0).clamp(min=1)
        gains.append((shares * advantage * apart).sum())
        total, largest = total + advantage[:, 0].sum().item(), max(largest, (shares * advantage).abs().max().item())
    return TokenAdvantage(torch.stack(gains).sum() if gains else torch.tensor(0.0), total, largest > 1e-4)


def _places(own: Sequence[int], other: Sequence[int]) -> Tensor:
    """Where each token stands in the other reply, or -1."""
    places = align(own, other)
    return torch.tensor([places.get(at, -1) for at in range(len(own))])


def _moved(tokens: Tensor, places: Tensor, other: Continuation) -> Tensor:
    moved = tokens.new_zeros(len(other.reply), tokens.shape[1])
    moved[places[places >= 0]] = tokens[places >= 0]
    return moved


def _shares(draw: Draw, likeliest: Tensor, log_probs: Tensor, spell: Callable[[int], str]) -> Tensor:
    """How much each advantage counts. The drawn token stands for all that are not counted by their probability.

    Those include any that could be part of an echo word, since only a whole reply can be swapped.
    """
    echoes = " ".join(word for swap in swaps(draw.group) for pair in swap.pairs for word in pair)
    pieces = [[spell(token).strip().lower() for token in row] for row in likeliest.tolist()]
    counted = torch.tensor([[not (piece and piece in echoes) for piece in row] for row in pieces], dtype=torch.bool)
    covered = (counted & (likeliest == torch.tensor(draw.tokens)[:, None])).any(dim=1)
    return torch.column_stack([~covered, log_probs[:, 1:].exp() * counted])
