"""Decoding on an accelerator. Noise and tokens stay there, and the host reads them only now and then."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from consistency.models.local.batches import start_batch
from consistency.models.local.devices import steady_attention
from consistency.models.local.forward import sampling_log_probs
from consistency.models.protocol import Drawn, Network, Tokens
from consistency.records.groups import Sampling

_TABLE = 2**24
_STEPS_UNREAD = 8
"""A reply that has ended is drawn on for fewer than so many tokens, which are dropped."""


@cache
def _table(device: torch.device) -> Tensor:
    uniform = np.random.default_rng(0).random(_TABLE)
    return torch.from_numpy((-np.log(-np.log(uniform))).astype(np.float32)).to(device)


def noise_starts(seeds: Sequence[int], steps: int, logits: Tensor) -> Tensor:
    """(seeds, steps). A token's Gumbel noise is a stretch of one fixed table, and its seed says where that starts."""
    rows = [np.random.default_rng(seed).integers(_TABLE - logits.shape[-1], size=steps) for seed in seeds]
    return torch.from_numpy(np.stack(rows)).to(logits.device)


def draw_on_device(logits: Tensor, starts: Tensor, sampling: Sampling) -> tuple[Tensor, Tensor]:
    """A token for each row, and its log-probability."""
    scores = log_probs = sampling_log_probs(logits, sampling)
    if sampling.temperature != 0:
        scores = _table(logits.device).unfold(0, logits.shape[-1], 1)[starts].add_(log_probs)
    tokens = scores.argmax(-1)
    return tokens, log_probs.gather(1, tokens[:, None])[:, 0]


@torch.no_grad()
def decode_on_device(
    network: Network, sampling: Sampling, has_ended: Callable[[Tokens, list[int]], bool], rows: list[tuple[Tokens, int]]
) -> Iterator[tuple[tuple[Tokens, int], Drawn]]:
    with steady_attention(network):
        batch = start_batch(network, [prompt for prompt, _ in rows], sampling.max_tokens)
    starts = noise_starts([seed for _, seed in rows], sampling.max_tokens, batch.logits)
    replies, tokens = [(row, Drawn([], [])) for row in rows], None
    for first in range(0, sampling.max_tokens, _STEPS_UNREAD):
        unread = []
        with steady_attention(network):
            for step in range(first, min(first + _STEPS_UNREAD, sampling.max_tokens)):
                if tokens is not None:
                    batch.advance(tokens)
                tokens, log_probs = draw_on_device(batch.logits, starts[:, step], sampling)
                unread.append(torch.stack([tokens.float(), log_probs], dim=1))  # float32 holds any token's id
        kept = []
        for place, ((row, drawn), pairs) in enumerate(zip(replies, torch.stack(unread, dim=1).tolist(), strict=True)):
            for token, log_prob in pairs:
                drawn.tokens.append(int(token))
                drawn.log_probs.append(log_prob)
                if len(drawn.tokens) == sampling.max_tokens or has_ended(row[0], drawn.tokens):
                    yield row, drawn
                    break
            else:
                kept.append(place)
        if not kept or tokens is None:
            return
        if len(kept) < len(replies):
            batch.keep(places := torch.tensor(kept, device=starts.device))
            replies, starts, tokens = [replies[place] for place in kept], starts[places], tokens[places]
