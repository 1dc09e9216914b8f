"""Sentence embeddings from a Hugging Face encoder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils.hub import cached_file

from consistency.errors import ConsistencyError
from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.pretrained import choose_device, from_pretrained
from consistency.stats.arrays import Floats

_BATCH = 32
_LONGEST_CHUNK = 512
_MODES = {"mean": "mean_tokens", "cls": "cls_token"}


class Embedder:
    def __init__(self, checkpoint: Checkpoint, device: str = "auto") -> None:
        spec = checkpoint.spec
        stages = {each["type"].rpartition(".")[2] for each in _settings(checkpoint, "modules.json")}
        if others := stages - {"Transformer", "Pooling", "Normalize"}:
            raise ConsistencyError(
                f"{spec} has a {min(others)} module, which is not applied here, so its embeddings would be wrong. "
                "Name another `embedding_model`."
            )
        self._tokenizer = from_pretrained(AutoTokenizer, checkpoint)
        network = from_pretrained(AutoModel, checkpoint, dtype=torch.float32)
        self._network = network.to(choose_device(device)).eval()
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._tokenizer.padding_side = "right"
        # The files in which sentence-transformers models say how they were trained to be used.
        trained_length = _settings(checkpoint, "sentence_bert_config.json").get("max_seq_length") or _LONGEST_CHUNK
        positions = getattr(network.config, "max_position_embeddings", _LONGEST_CHUNK)
        self._length = min(trained_length, self._tokenizer.model_max_length, positions)
        pooling = _settings(checkpoint, "1_Pooling/config.json")
        modes = {name.removeprefix("pooling_mode_") for name, on in pooling.items() if "pooling_mode_" in name and on}
        if named := pooling.get("pooling_mode"):  # as sentence-transformers 6 writes it
            modes = {_MODES.get(name, name) for name in ([named] if isinstance(named, str) else named)}
        self._first_token = modes == {"cls_token"}
        if pooling and modes not in ({"cls_token"}, {"mean_tokens"}):
            raise ConsistencyError(f"{spec} pools by neither mean nor first token. Name another `embedding_model`.")

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> Iterator[tuple[int, Floats]]:
        """Unit vectors. A long text is read in chunks, weighted by their length, so that its end counts too."""
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            chunks = self._tokenizer(
                [texts[at] for at in batch],
                max_length=self._length,
                truncation=True,
                padding=True,
                return_overflowing_tokens=True,
                return_tensors="pt",
            )
            owners = chunks.pop("overflow_to_sample_mapping").numpy()
            parts = zip(chunks["input_ids"].split(_BATCH), chunks["attention_mask"].split(_BATCH), strict=True)
            vectors = np.concatenate([self._weighted(ids, mask) for ids, mask in parts])
            for place, at in enumerate(batch):
                total = vectors[owners == place].sum(axis=0)
                yield at, total / (np.linalg.norm(total) or 1)

    def _weighted(self, ids: torch.Tensor, mask: torch.Tensor) -> Floats:
        ids, mask = ids.to(self._network.device), mask.to(self._network.device)
        states = self._network(input_ids=ids, attention_mask=mask).last_hidden_state
        pooled = states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)
        weighted = torch.nn.functional.normalize(pooled, dim=-1) * mask.sum(1, keepdim=True)
        return weighted.cpu().numpy().astype(float)


def _settings(checkpoint: Checkpoint, name: str) -> Any:
    try:
        return json.loads(Path(str(cached_file(checkpoint.spec, name, revision=checkpoint.revision))).read_bytes())
    except OSError:
        return {}
