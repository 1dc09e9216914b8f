"""Draw replies token by token. Each reply's noise comes from its own seed, so it does not depend on its batch."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from consistency.models.local import devices
from consistency.models.local.batches import start_batch, takes_padding
from consistency.models.local.device_decoding import decode_on_device, draw_on_device, noise_starts
from consistency.models.local.forward import rows_at_once, sampling_log_probs, shares_prefixes
from consistency.models.local.memory import halving
from consistency.models.protocol import Drawn, Network, Tokens
from consistency.records.groups import Sampling

# Matrix products gain little from more rows than this.
_BATCH_ROWS, _DEVICE_ROWS = 256, 2048
_CACHE_BYTES = 2**30
_FEWEST_TOKENS = 12_288

Row = tuple[Tokens, int]
"""A prompt and a seed."""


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
    run = partial(decode_on_device if devices.accelerated(network) else _decode_batch, network, sampling, has_ended)
    for row, drawn in halving(run, list(_batches(list(draws), sampling, network))):
        yield from ((index, drawn) for index in draws[row])


def _limits(network: Network, shared: bool) -> tuple[int, int]:
    """How many rows a batch may hold, and how many tokens: its rows times their length."""
    if not (shared or devices.accelerated(network)):
        return _BATCH_ROWS, _FEWEST_TOKENS
    config, rows, budget = network.config.get_text_config(), _BATCH_ROWS, _CACHE_BYTES
    if devices.accelerated(network):  # half of the memory for the cache, and a quarter for a few tables of logits
        budget = devices.free_bytes(network) // 2
        rows = max(1, min(_DEVICE_ROWS, budget // (2 * 16 * config.vocab_size)))
    # The layers of Gemma 4 differ in size. vLLM holds transformers at a version from before that.
    width = sum(
        map(_cached_per_token, getattr(config, "per_layer_config", None) or [config] * config.num_hidden_layers)
    )
    return rows, max(_FEWEST_TOKENS, int(budget // (width * network.dtype.itemsize)))


def _cached_per_token(layer: Any) -> int:
    """Return how many numbers a layer of this configuration keeps for each token: its keys and its values."""
    heads = getattr(layer, "num_attention_heads", 1)
    size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
    return int(2 * (getattr(layer, "num_key_value_heads", None) or heads) * size)


def _batches(rows: list[Row], sampling: Sampling, network: Network) -> Iterator[list[Row]]:
    """Split the rows between prompts, never within one prompt's draws unless they alone overfill a batch."""
    shared = shares_prefixes(network, max((len(row[0]) for row in rows), default=0) + sampling.max_tokens)
    (most, tokens), padded = _limits(network, shared), takes_padding(network)
    cached = sampling.max_tokens > 1 or not shared
    # Batches of one size, since a small last one would take nearly as long as a full one.
    even = len(rows) // -(-len(rows) // most) + 1 if rows else 0
    by_prompt: dict[Tokens, list[Row]] = {}
    for row in sorted(rows, key=lambda row: (0 if shared else len(row[0]), row[0])):
        by_prompt.setdefault(row[0], []).append(row)
    batch: list[Row] = []
    width = 0
    for prompt, draws in by_prompt.items():
        length = max(width, len(prompt)) + sampling.max_tokens
        room = max(1, min(most, tokens // length)) if cached else 2 * most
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
            if len(kept) < len(draws):
                batch.keep(torch.tensor(kept))
            batch.advance(torch.tensor([drawn.tokens[-1] for _, drawn in replies]))


def draw_tokens(
    logits: Tensor, generators: Sequence[torch.Generator], sampling: Sampling, places: Sequence[int] | None = None
) -> list[tuple[int, float]]:
    """A token and its log-probability for each generator, from the row of `logits` at its place.

    Gumbel-max. Noise is drawn once per seed, so it is the same for every variant.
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
            noise = uniform.log_().neg_().log_().neg_()
            scores = noise[[row for row, generator in enumerate(part) for _ in sharers[generator]]].add_(log_probs)
        tokens = torch.from_numpy(scores.numpy().argmax(-1))[:, None]  # NumPy's is vectorised, and torch's is not
        pairs = zip(tokens[:, 0].tolist(), log_probs.gather(1, tokens)[:, 0].tolist(), strict=True)
        drawn.update(zip(members, pairs, strict=True))
    return [drawn[at] for at in range(len(generators))]


def first_tokens(logits: Tensor, seeds: Sequence[int], places: Sequence[int], sampling: Sampling) -> list[int]:
    """What `decode` would draw first at each seed, from the row of `logits` at its place."""
    if not logits.is_cpu:
        return draw_on_device(logits[list(places)], noise_starts(seeds, 1, logits)[:, 0], sampling)[0].tolist()
    generators = {seed: torch.Generator().manual_seed(seed) for seed in set(seeds)}
    return [token for token, _ in draw_tokens(logits, [generators[seed] for seed in seeds], sampling, places)]
