"""Rows that are decoded together: their next logits and their key-value cache."""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from consistency.models.local.forward import (
    PrefixTree,
    cache_name,
    decoder_start,
    encode_prompts,
    packs,
    shares_prefixes,
)
from consistency.models.protocol import Network, Tokens


class DecodingBatch:
    logits: Tensor
    _cache: Any

    def __init__(self, network: Network) -> None:
        self._network, self._cache_name = network, cache_name(network)

    def advance(self, kept: list[int], tokens: list[int]) -> None:
        """Keep some rows, in the order given, and feed each its new token."""
        device = self._network.device
        if len(kept) < len(self.logits):
            self._keep(torch.tensor(kept, device=device))
        ids = torch.tensor(tokens, device=device)[:, None]
        output = self._network(use_cache=True, **{self._cache_name: self._cache}, **self._inputs(ids))
        self.logits, self._cache = output.logits[:, -1].float(), getattr(output, self._cache_name)

    def _keep(self, rows: Tensor) -> None:
        self._cache.reorder_cache(rows)

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        return {"input_ids": ids}


def start_batch(network: Network, prompts: list[Tokens], max_tokens: int) -> DecodingBatch:
    if shares_prefixes(network):
        return _TreeBatch(network, prompts, max_tokens - 1)
    return (_EncodedBatch if network.config.is_encoder_decoder else _EqualLengthBatch)(network, prompts)


class _EncodedBatch(DecodingBatch):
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


class _EqualLengthBatch(DecodingBatch):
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


class _RoomyLayer(DynamicLayer):
    """One layer's keys and values, with room for the replies, so that no step copies them."""

    def __init__(self, keys: Tensor, values: Tensor, nodes: Tensor, room: int) -> None:
        """`keys` and `values` are (heads, tree nodes, size). `nodes` has each row's path through the tree."""
        super().__init__()  # type: ignore[no-untyped-call]
        self.is_initialized, self.dtype, self.device = True, keys.dtype, keys.device
        self._rows, self._length = nodes.shape
        self._stores = [
            each.new_empty(self._rows, len(each), self._length + room, each.shape[2]) for each in (keys, values)
        ]
        for store, states in zip(self._stores, (keys, values), strict=True):
            store[:, :, : self._length] = states[:, nodes].transpose(0, 1)
        self._show()

    def _show(self) -> tuple[Tensor, Tensor]:
        keys, values = (store[: self._rows, :, : self._length] for store in self._stores)
        self.keys, self.values = keys, values
        return keys, values

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        for store, states in zip(self._stores, (key_states, value_states), strict=True):
            store[: self._rows, :, self._length] = states[:, :, 0]
        self._length += 1
        return self._show()

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """Only the rows that change their place are copied."""
        self._rows = len(beam_idx)
        [moved] = torch.where(beam_idx != torch.arange(self._rows, device=beam_idx.device))
        for store in self._stores:
            store[moved, :, : self._length] = store[beam_idx[moved], :, : self._length]
        self._show()


class _TreeBatch(DecodingBatch):
    """Prompts go through the network as prefix trees; each row's cache is then gathered along its path."""

    def __init__(self, network: Network, prompts: list[Tokens], room: int) -> None:
        super().__init__(network)
        logits: dict[int, Tensor] = {}
        paths: dict[int, list[int]] = {}
        caches: list[Any] = []
        for pack in packs(prompts, shared=True):
            tree = PrefixTree([prompts[row] for row in pack])
            cache = DynamicCache() if room else None
            ends, places = torch.tensor([path[-1] for path in tree.paths]).unique(return_inverse=True)
            distinct = tree.run(network, ends.tolist(), cache)
            logits.update((row, distinct[place]) for row, place in zip(pack, places.tolist(), strict=True))
            if cache is not None:
                offset = sum(earlier.get_seq_length() for earlier in caches)
                paths.update(
                    (row, [offset + node for node in path]) for row, path in zip(pack, tree.paths, strict=True)
                )
                caches.append(cache)
        self.logits = torch.stack([logits[row] for row in range(len(prompts))])
        if room:
            self._gather(caches, [paths[row] for row in range(len(prompts))], room)

    def _gather(self, caches: list[Any], paths: list[list[int]], room: int) -> None:
        width = max(map(len, paths))
        nodes = torch.tensor([[-1] * (width - len(path)) + path for path in paths], device=self._network.device)
        self._mask = (nodes >= 0).long()
        self._cache = DynamicCache()
        for layers in zip(*(cache.layers for cache in caches), strict=True):
            keys = torch.cat([layer.keys[0] for layer in layers], dim=1)
            values = torch.cat([layer.values[0] for layer in layers], dim=1)
            self._cache.layers.append(_RoomyLayer(keys, values, nodes, room))

    def _keep(self, rows: Tensor) -> None:
        super()._keep(rows)
        self._mask = self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        positions = self._mask.sum(-1, keepdim=True)
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        return {"input_ids": ids, "attention_mask": self._mask, "position_ids": positions}
