"""Rows that are decoded together: their next logits and their key-value cache."""

import inspect
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from consistency.models.local import devices
from consistency.models.local.forward import (
    PACK_TOKENS,
    PrefixTree,
    additive_mask,
    cache_name,
    decoder_start,
    encode_prompts,
    packs,
    shares_prefixes,
)
from consistency.models.protocol import Network, Tokens

_DEVICE_PACK = 2048


class DecodingBatch:
    logits: Tensor
    _cache: Any

    def __init__(self, network: Network) -> None:
        self._network, self._cache_name = network, cache_name(network)

    def advance(self, tokens: Tensor) -> None:
        """Feed each row its new token."""
        output = self._network(use_cache=True, **{self._cache_name: self._cache}, **self._inputs(tokens[:, None]))
        self.logits, self._cache = output.logits[:, -1].float(), getattr(output, self._cache_name)

    def keep(self, rows: Tensor) -> None:
        """Only these rows go on, in this order."""
        self._cache.reorder_cache(rows)

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        return {"input_ids": ids}


def takes_padding(network: Network) -> bool:
    """RWKV takes a mask, and ignores it."""
    return "attention_mask" in inspect.signature(network.forward).parameters and network.config.model_type != "rwkv"


def start_batch(network: Network, prompts: list[Tokens], max_tokens: int) -> DecodingBatch:
    if shares_prefixes(network, max(map(len, prompts)) + max_tokens):
        return _TreeBatch(network, prompts, max_tokens - 1)
    return (_EncodedBatch if network.config.is_encoder_decoder else _PaddedBatch)(network, prompts)


class _EncodedBatch(DecodingBatch):
    """For an encoder-decoder model."""

    def __init__(self, network: Network, prompts: list[Tokens]) -> None:
        super().__init__(network)
        self._states, self._mask = encode_prompts(network, prompts)
        self._cache = None
        self.advance(torch.full((len(prompts),), decoder_start(network), device=network.device))

    def keep(self, rows: Tensor) -> None:
        super().keep(rows)
        self._states, self._mask = self._states[rows], self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        return {"decoder_input_ids": ids, "encoder_outputs": (self._states,), "attention_mask": self._mask}


class _PaddedBatch(DecodingBatch):
    """For any architecture. Each distinct prompt is computed once, padded on the left."""

    def __init__(self, network: Network, prompts: list[Tokens]) -> None:
        super().__init__(network)
        distinct, width = {prompt: row for row, prompt in enumerate(dict.fromkeys(prompts))}, max(map(len, prompts))
        ids = torch.tensor([(-1,) * (width - len(each)) + each for each in distinct], device=network.device)
        self._mask, padded = (ids >= 0).long(), any(len(each) < width for each in distinct)
        self._takes = inspect.signature(network.forward).parameters if padded else ()
        output = network(use_cache=True, logits_to_keep=1, **self._masked(ids.clamp(min=0)))
        rows = torch.tensor([distinct[prompt] for prompt in prompts], device=network.device)
        self.logits, self._cache = output.logits[rows, -1].float(), getattr(output, self._cache_name)
        self.keep(rows)

    def _masked(self, ids: Tensor) -> dict[str, Any]:
        positions = (self._mask.cumsum(-1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        fields = {"attention_mask": self._mask, "position_ids": positions}
        return {"input_ids": ids} | {name: value for name, value in fields.items() if name in self._takes}

    def keep(self, rows: Tensor) -> None:
        super().keep(rows)
        self._mask = self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        return self._masked(ids)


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
            store[:, :, : self._length] = states[:, nodes.to(states.device)].transpose(0, 1)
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
        self._rows, beam_idx = len(beam_idx), beam_idx.to(self.device)
        if self.device.type != "cpu":  # where finding them would make the host wait in every layer
            for store in self._stores:
                store[: self._rows, :, : self._length] = store[beam_idx, :, : self._length]
            self._show()
            return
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
        for pack in packs(prompts, True, _DEVICE_PACK if devices.accelerated(network) else PACK_TOKENS):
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

    def keep(self, rows: Tensor) -> None:
        super().keep(rows)
        self._mask = self._mask[rows]

    def _inputs(self, ids: Tensor) -> dict[str, Any]:
        positions = self._mask.sum(-1, keepdim=True)
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        mask = self._mask
        if devices.accelerated(self._network):  # transformers would read a plain one, to see whether it can do without
            mask = additive_mask(mask[:, None, None] > 0, self._network.dtype)
        return {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
