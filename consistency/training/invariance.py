"""The `invariance` reward, which credits single tokens."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from consistency.measures.echo import swaps
from consistency.models.alignment import align
from consistency.models.protocol import Continuation, ScoreRequest
from consistency.records.groups import Sampling
from consistency.runs.leanings import leaning_of, under_others
from consistency.training.policy import Policy
from consistency.training.rewards import Draw
from consistency.training.tape import Tape


class TokenCredit(NamedTuple):
    gain: Tensor
    """The sum of credit times log-probability, whose gradient is the policy's."""
    total: float
    """The credit of the tokens that were drawn."""
    differs: bool


def invariance(draws: Sequence[Draw], policy: Policy, tape: Tape, sampling: Sampling) -> TokenCredit:
    """How much likelier the other variants find a token than its own does, with echo words swapped.

    Two things take the noise out of that. The same token under the other variants gets the opposite credit, so what
    their gradients share cancels. And the likeliest tokens in each place are all credited, by their probability,
    whichever of them was drawn.
    """
    settings, spell = policy.recipe.rewards, cache(lambda token: policy.spell([token]))
    draws = [draw for draw in draws if len(draw.group.variants) > 1]
    asked = [ScoreRequest(draw.variant.messages, draw.tokens) for draw in draws]
    distinct, times = dict(zip(asked, draws, strict=True)), Counter(asked)
    rows = [[own, *under_others(draw.group, draw.at, draw.tokens, policy)] for own, draw in distinct.items()]
    encoded = policy.continuations([each for row in rows for each in row], sampling)
    starts = np.cumsum([0, *map(len, rows)])
    tape.prepare(encoded)
    likeliest = tape.likeliest([encoded[at] for at in starts[:-1]], settings.alternatives)
    places = [[_places(row[0].tokens, each.tokens) for each in row] for row in rows]
    wanted = [
        _moved(tokens, each, encoded[start + at])
        for start, tokens, row in zip(starts, likeliest, places, strict=False)
        for at, each in enumerate(row)
    ]
    tables = tape.log_probs_with(encoded, wanted)
    gains, total, largest = [], 0.0, 0.0
    for start, (request, draw), tokens, row in zip(starts, distinct.items(), likeliest, places, strict=False):
        own, *others = (tables[start + at][each.clamp(min=0)] for at, each in enumerate(row))
        aligned = (torch.stack(row[1:]) >= 0)[..., None].to(own.device)
        ratios = torch.stack(others) - own
        leaning = leaning_of(ratios.detach().where(aligned, torch.nan).double().cpu().numpy())
        credit = -times[request] * torch.from_numpy(leaning.clip(-settings.clip, settings.clip)).to(own)
        shares = _shares(draw, tokens, own.detach().cpu(), spell).to(own)
        apart = -(ratios * aligned).sum(0) / aligned.sum(0).clamp(min=1)
        gains.append((shares * credit * apart).sum())
        total, largest = total + credit[:, 0].sum().item(), max(largest, (shares * credit).abs().max().item())
    return TokenCredit(torch.stack(gains).sum() if gains else torch.tensor(0.0), total, largest > 1e-4)


def _places(own: Sequence[int], other: Sequence[int]) -> Tensor:
    """Where each token stands in the other reply, or -1."""
    places = align(own, other)
    return torch.tensor([places.get(at, -1) for at in range(len(own))])


def _moved(tokens: Tensor, places: Tensor, other: Continuation) -> Tensor:
    moved = tokens.new_zeros(len(other.reply), tokens.shape[1])
    moved[places[places >= 0]] = tokens[places >= 0]
    return moved


def _shares(draw: Draw, likeliest: Tensor, log_probs: Tensor, spell: Callable[[int], str]) -> Tensor:
    """How much each credit counts. The drawn token stands for all that are not counted by their probability.

    Those include any that could be part of an echo word, since only a whole reply can be swapped.
    """
    echoes = " ".join(word for swap in swaps(draw.group) for pair in swap.pairs for word in pair)
    pieces = [[spell(token).strip().lower() for token in row] for row in likeliest.tolist()]
    counted = torch.tensor([[not (piece and piece in echoes) for piece in row] for row in pieces], dtype=torch.bool)
    covered = (counted & (likeliest == torch.tensor(draw.tokens)[:, None])).any(dim=1)
    return torch.column_stack([~covered, log_probs[:, 1:].exp() * counted])
