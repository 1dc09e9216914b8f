"""An entailment model: a classifier of pairs of sentences."""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from consistency.errors import ConsistencyError
from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.onednn import pack_weights
from consistency.models.local.pretrained import choose_device, from_pretrained

_TOKENS_AT_ONCE = 2048
_LONGEST = 512


class Entailment:
    def __init__(self, checkpoint: Checkpoint, device: str = "auto") -> None:
        self._tokenizer = from_pretrained(AutoTokenizer, checkpoint)
        network = from_pretrained(AutoModelForSequenceClassification, checkpoint, dtype=torch.float32)
        self._network = network.to(choose_device(device)).eval()
        labels = {name.lower()[:6]: at for at, name in network.config.id2label.items()}
        if not {"entail", "contra"} <= labels.keys():
            raise ConsistencyError(
                f"The judge {checkpoint.spec} has no labels for entailment and contradiction. Name an NLI model that "
                "has both, or a chat model."
            )
        self._columns = [labels["entail"], labels["contra"]]
        pack_weights(self._network, mixed=True)
        config = network.config
        self._span = (
            getattr(config, "position_buckets", 0)
            if config.model_type == "deberta-v2" and config.relative_attention
            else 0
        )
        self._distances = network.base_model.encoder.get_rel_embedding() if self._span > 0 else None

    def _narrow(self, tokens: int) -> None:
        """DeBERTa scores every token against all its relative distances. A short pair has few, which saves a third."""
        if self._distances is not None:
            span, encoder = tokens if tokens <= self._span // 2 else self._span, self._network.base_model.encoder
            distances = self._distances[self._span - span : self._span + span]
            encoder.get_rel_embedding = lambda: distances
            for layer in encoder.layer:
                layer.attention.self.pos_ebd_size = span

    @torch.no_grad()
    def classify(self, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[int, list[float]]]:
        """For each premise and hypothesis, the probabilities of entailment and of contradiction."""
        encoded = self._tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True, max_length=_LONGEST)
        order = sorted(range(len(pairs)), key=lambda at: -len(encoded["input_ids"][at]))
        while order:
            size = max(1, _TOKENS_AT_ONCE // len(encoded["input_ids"][order[0]]))
            batch, order = order[:size], order[size:]
            inputs = self._tokenizer.pad({key: [rows[at] for at in batch] for key, rows in encoded.items()})
            tensors = {key: torch.tensor(rows, device=self._network.device) for key, rows in inputs.items()}
            self._narrow(tensors["input_ids"].shape[1])
            shares = self._network(**tensors).logits.softmax(-1)[:, self._columns]
            yield from zip(batch, shares.tolist(), strict=True)
