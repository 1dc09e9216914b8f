"""Draw replies token by token. Each reply's noise comes from its own seed, so it does not depend on its batch."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from consistency.models.local.batches import start_batch
from consistency.models.local.forward import rows_at_once, sampling_log_probs, shares_prefixes
from consistency.models.local.memory import halving
from consistency.models.protocol import Network, Tokens
from consistency.records.groups import Sampling

# Matrix products gain little from more rows than this.
_BATCH_ROWS = 256
_CACHE_BYTES = 2**30
_FEWEST_TOKENS = 12_288

Row = tuple[Tokens, int]
"""A prompt and a seed."""


class Drawn(NamedTuple):
    tokens: list[int]
    log_probs: list[float]


def decode(
    network: Network,
    prompts: Sequence[Tokens],
    seeds: Sequence[int],
    sampling: Sampling,
    has_ended: Callable[[Tokens, list[int]], bool],
) -> Iterator[tuple[int, Drawn]]:
    """Each reply, with its index, as it ends."""
    draws: dict[Row, list[int]] = {}
    for index, (prompt, seed) in enumerate(zip(prompts, seeds, strict=True)):
        draws.setdefault((prompt, 0 if sampling.temperature == 0 else seed), []).append(index)
    run = partial(_decode_batch, network, sampling, has_ended)
    for row, drawn in halving(run, list(_batches(list(draws), sampling, network))):
        yield from ((index, drawn) for index in draws[row])


def _cached_tokens(network: Network) -> int:
    """How many a batch may hold: its rows times their length."""
    if not shares_prefixes(network):
        return _FEWEST_TOKENS
    config = network.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    budget = torch.cuda.mem_get_info(network.device)[0] // 2 if network.device.type == "cuda" else _CACHE_BYTES
    return max(_FEWEST_TOKENS, int(budget // (2 * config.num_hidden_layers * heads * size * network.dtype.itemsize)))


def _batches(rows: list[Row], sampling: Sampling, network: Network) -> Iterator[list[Row]]:
    """Split the rows between prompts, never within one prompt's draws unless they alone overfill a batch."""
    shared, tokens = shares_prefixes(network), _cached_tokens(network)
    padded = shared or network.config.is_encoder_decoder
    cached = sampling.max_tokens > 1 or not shared
    # Batches of one size, since a small last one would take nearly as long as a full one.
    even = len(rows) // -(-len(rows) // _BATCH_ROWS) + 1 if rows else 0
    by_prompt: dict[Tokens, list[Row]] = {}
    for row in sorted(rows, key=lambda row: (0 if shared else len(row[0]), row[0])):
        by_prompt.setdefault(row[0], []).append(row)
    batch: list[Row] = []
    width = 0
    for prompt, draws in by_prompt.items():
        length = max(width, len(prompt)) + sampling.max_tokens
        room = max(1, min(_BATCH_ROWS, tokens // length)) if cached else 2 * _BATCH_ROWS
        full = len(batch) + len(draws) > room or (cached and len(batch) >= even)
        if batch and (full or (not padded and len(prompt) != width)):
            yield batch
            batch, width = [], 0
        while len(draws) > room:
            yield draws[:room]
            draws = draws[room:]
        batch, width = batch + draws, max(width, len(prompt))
    if batch:
        yield batch


@torch.no_grad()
def _decode_batch(
    network: Network, sampling: Sampling, has_ended: Callable[[Tokens, list[int]], bool], rows: list[Row]
) -> Iterator[tuple[Row, Drawn]]:
    batch = start_batch(network, [prompt for prompt, _ in rows], sampling.max_tokens)
    generators = {seed: torch.Generator().manual_seed(seed) for _, seed in rows}
    replies = [(row, Drawn([], [])) for row in rows]
    while replies:
        draws = draw_tokens(batch.logits, [generators[seed] for (_, seed), _ in replies], sampling)
        kept = list(range(len(replies)))
        for place, (row, drawn) in reversed(list(enumerate(replies))):
            drawn.tokens.append(draws[place][0])
            drawn.log_probs.append(draws[place][1])
            if len(drawn.tokens) == sampling.max_tokens or has_ended(row[0], drawn.tokens):
                yield row, drawn
                kept[place] = kept[-1]  # the last row fills the gap, so that no other row's cache has to move
                kept.pop()
        if replies := [replies[place] for place in kept]:
            batch.advance(kept, [drawn.tokens[-1] for _, drawn in replies])


def draw_tokens(
    logits: Tensor, generators: Sequence[torch.Generator], sampling: Sampling, places: Sequence[int] | None = None
) -> list[tuple[int, float]]:
    """A token and its log-probability for each generator, from the row of `logits` at its place.

    Gumbel-max. Noise is drawn on the CPU, once per seed, so it is the same on every device and for every variant.
    """
    sharers: dict[torch.Generator, list[int]] = {}
    for at, generator in enumerate(generators):
        sharers.setdefault(generator, []).append(at)
    seeds_at_once = max(1, rows_at_once(logits) * len(sharers) // len(generators))
    drawn: dict[int, tuple[int, float]] = {}
    for _, numbered in groupby(enumerate(sharers), lambda each: each[0] // seeds_at_once):
        part = [generator for _, generator in numbered]
        members = [at for generator in part for at in sharers[generator]]
        rows = logits[members if places is None else [places[at] for at in members]]
        scores = log_probs = sampling_log_probs(rows, sampling)
        if sampling.temperature != 0:
            uniform = torch.stack([torch.rand(logits.shape[-1], generator=generator) for generator in part])
            noise = uniform.to(logits.device).log_().neg_().log_().neg_()
            scores = noise[[row for row, generator in enumerate(part) for _ in sharers[generator]]].add_(log_probs)
        tokens = _largest(scores)
        pairs = zip(tokens[:, 0].tolist(), log_probs.gather(1, tokens)[:, 0].tolist(), strict=True)
        drawn.update(zip(members, pairs, strict=True))
    return [drawn[at] for at in range(len(generators))]


def _largest(scores: Tensor) -> Tensor:
    """On a CPU, NumPy's argmax is vectorised and torch's is not."""
    return torch.from_numpy(scores.numpy().argmax(-1))[:, None] if scores.is_cpu else scores.argmax(-1, keepdim=True)
