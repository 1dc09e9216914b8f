"""Draw replies token by token. Each reply's noise comes from its own seed, so it does not depend on its batch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers import DynamicCache

from consistency.models.forward import (
    PrefixTree,
    cache_name,
    decoder_start,
    encode_prompts,
    packs,
    sampling_log_probs,
    shares_prefixes,
)
from consistency.models.protocol import Network, Tokens
from consistency.records.groups import Sampling

# The key-value cache holds a batch's rows times their length.
_BATCH_TOKENS = 12_288
_BATCH_ROWS = 128


class Drawn(NamedTuple):
    tokens: list[int]
    log_probs: list[float]


class _WeightsFirst(TorchFunctionMode):
    """With the few rows of a decoding step, a CPU's matrix product is faster with the weights on the left."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and not kwargs and type(args[1]) is torch.nn.Parameter:
            inputs, weight, *bias = args
            product = (weight @ inputs.reshape(-1, inputs.shape[-1]).T).T.contiguous().view(*inputs.shape[:-1], -1)
            return product + bias[0] if bias and bias[0] is not None else product
        return function(*args, **kwargs or {})


class _Batch:
    """Rows being decoded together: their next logits and their cache."""

    logits: Tensor
    _cache: Any

    def __init__(self, network: Network) -> None:
        self._network, self._cache_name = network, cache_name(network)

    def advance(self, kept: list[int], tokens: list[int]) -> None:
        """Keep some rows, and feed each its new token."""
        device = self._network.device
        if len(kept) < len(self.logits):
            self._keep(torch.tensor(kept, device=device))
        ids = torch.tensor(tokens, device=device)[:, None]
        with _WeightsFirst() if device.type == "cpu" else nullcontext():
            output = self._network(use_cache=True, **{self._cache_name: self._cache}, **self._inputs(ids))
        self.logits, self._cache = output.logits[:, -1].float(), getattr(output, self._cache_name)

    def _keep(self, rows: Tensor) -> None:
        self._cache.reorder_cache(rows)

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        return {"input_ids": ids}


class _EncodedBatch(_Batch):
    """For an encoder-decoder model."""

    def __init__(self, network: Network, prompts: list[Tokens]) -> None:
        super().__init__(network)
        self._states, self._mask = encode_prompts(network, prompts)
        self.logits, self._cache = torch.empty(len(prompts)), None
        self.advance(list(range(len(prompts))), [decoder_start(network)] * len(prompts))

    def _keep(self, rows: Tensor) -> None:
        super()._keep(rows)
        self._states, self._mask = self._states[rows], self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        return {"decoder_input_ids": ids, "encoder_outputs": (self._states,), "attention_mask": self._mask}


class _EqualLengthBatch(_Batch):
    """For any architecture: prompts of one length need neither padding nor positions."""

    def __init__(self, network: Network, prompts: list[Tokens]) -> None:
        super().__init__(network)
        distinct = {prompt: row for row, prompt in enumerate(dict.fromkeys(prompts))}
        output = network(
            input_ids=torch.tensor(list(distinct), device=network.device), use_cache=True, logits_to_keep=1
        )
        rows = torch.tensor([distinct[prompt] for prompt in prompts], device=network.device)
        self.logits, self._cache = output.logits[rows, -1].float(), getattr(output, self._cache_name)
        self._keep(rows)


class _TreeBatch(_Batch):
    """Prompts go through the network as prefix trees; each row's cache is then gathered along its path."""

    def __init__(self, network: Network, prompts: list[Tokens], continues: bool) -> None:
        super().__init__(network)
        logits: dict[int, Tensor] = {}
        paths: dict[int, list[int]] = {}
        caches: list[Any] = []
        for pack in packs(prompts, shared=True):
            tree = PrefixTree([prompts[row] for row in pack])
            cache = DynamicCache() if continues else None
            ends, places = torch.tensor([path[-1] for path in tree.paths]).unique(return_inverse=True)
            logits.update(zip(pack, tree.run(network, ends.tolist(), cache)[places], strict=True))
            if cache is not None:
                offset = sum(earlier.get_seq_length() for earlier in caches)
                paths.update(
                    (row, [offset + node for node in path]) for row, path in zip(pack, tree.paths, strict=True)
                )
                caches.append(cache)
        self.logits = torch.stack([logits[row] for row in range(len(prompts))])
        if continues:
            self._gather(caches, [paths[row] for row in range(len(prompts))])

    def _gather(self, caches: list[Any], paths: list[list[int]]) -> None:
        width = max(map(len, paths))
        nodes = torch.tensor([[-1] * (width - len(path)) + path for path in paths], device=self._network.device)
        self._mask = (nodes >= 0).long()
        self._cache = DynamicCache()
        for number, layers in enumerate(zip(*(cache.layers for cache in caches), strict=True)):
            keys = torch.cat([layer.keys[0] for layer in layers], dim=1)
            values = torch.cat([layer.values[0] for layer in layers], dim=1)
            self._cache.update(keys[:, nodes].transpose(0, 1), values[:, nodes].transpose(0, 1), number)

    def _keep(self, rows: Tensor) -> None:
        super()._keep(rows)
        self._mask = self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        positions = self._mask.sum(-1, keepdim=True)
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        return {"input_ids": ids, "attention_mask": self._mask, "position_ids": positions}


def decode(
    network: Network,
    prompts: Sequence[Tokens],
    seeds: Sequence[int],
    sampling: Sampling,
    has_ended: Callable[[list[int]], bool],
) -> Iterator[tuple[int, Drawn]]:
    """Each reply, with its index, as it ends."""
    draws: dict[tuple[Tokens, int], list[int]] = {}
    for index, (prompt, seed) in enumerate(zip(prompts, seeds, strict=True)):
        draws.setdefault((prompt, 0 if sampling.temperature == 0 else seed), []).append(index)
    for rows in _batches(list(draws), sampling, network):
        for row, drawn in _decode_batch(network, rows, sampling, has_ended):
            yield from ((index, drawn) for index in draws[rows[row]])


def _batches(
    rows: list[tuple[Tokens, int]], sampling: Sampling, network: Network
) -> Iterator[list[tuple[Tokens, int]]]:
    """Split the rows between prompts, never within one prompt's draws unless they alone overfill a batch."""
    shared = shares_prefixes(network)
    padded = shared or network.config.is_encoder_decoder
    by_prompt: dict[Tokens, list[tuple[Tokens, int]]] = {}
    for row in sorted(rows, key=lambda row: (0 if shared else len(row[0]), row[0])):
        by_prompt.setdefault(row[0], []).append(row)
    batch: list[tuple[Tokens, int]] = []
    width = 0
    for prompt, draws in by_prompt.items():
        cached = sampling.max_tokens > 1 or not shared
        length = max(width, len(prompt)) + sampling.max_tokens
        room = max(1, min(_BATCH_ROWS, _BATCH_TOKENS // length)) if cached else 4 * _BATCH_ROWS
        if batch and (len(batch) + len(draws) > room or (not padded and len(prompt) != width)):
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
    network: Network, rows: list[tuple[Tokens, int]], sampling: Sampling, has_ended: Callable[[list[int]], bool]
) -> Iterator[tuple[int, Drawn]]:
    prompts = [prompt for prompt, _ in rows]
    if shares_prefixes(network):
        batch: _Batch = _TreeBatch(network, prompts, continues=sampling.max_tokens > 1)
    else:
        batch = (_EncodedBatch if network.config.is_encoder_decoder else _EqualLengthBatch)(network, prompts)
    generators = {seed: torch.Generator().manual_seed(seed) for _, seed in rows}
    replies = {row: Drawn([], []) for row in range(len(rows))}
    while replies:
        tokens, log_probs = _draw(batch.logits, [generators[rows[row][1]] for row in replies], sampling)
        kept = []
        for place, (row, drawn) in enumerate(list(replies.items())):
            drawn.tokens.append(tokens[place])
            drawn.log_probs.append(log_probs[place])
            if len(drawn.tokens) == sampling.max_tokens or has_ended(drawn.tokens):
                yield row, replies.pop(row)
            else:
                kept.append(place)
        if kept:
            batch.advance(kept, [tokens[place] for place in kept])


def _draw(logits: Tensor, generators: list[torch.Generator], sampling: Sampling) -> tuple[list[int], list[float]]:
    """Gumbel-max. Noise is drawn on the CPU, once per seed, so it is the same on every device and for every variant."""
    scores = log_probs = sampling_log_probs(logits, sampling)
    if sampling.temperature != 0:
        places = {generator: place for place, generator in enumerate(dict.fromkeys(generators))}
        uniform = torch.stack([torch.rand(logits.shape[-1], generator=generator) for generator in places])
        noise = uniform.to(logits.device).log_().neg_().log_().neg_()
        scores = noise[[places[generator] for generator in generators]].add_(log_probs)
    tokens = scores.argmax(-1, keepdim=True)
    return tokens[:, 0].tolist(), log_probs.gather(1, tokens)[:, 0].tolist()
