"""The first third of any Hugging Face encoder, for a suite that names its own `embedding_model`."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.onednn import pack_weights
from consistency.models.local.pretrained import choose_device, from_pretrained
from consistency.models.local.sentences import LONGEST
from consistency.stats.arrays import Vectors


class FirstLayers:
    def __init__(self, checkpoint: Checkpoint, device: str = "auto", whole: bool = False) -> None:
        """A sentence meets its translations only in the last layers, so across languages it takes the `whole`."""
        self._tokenizer = from_pretrained(AutoTokenizer, checkpoint)
        network = from_pretrained(AutoModel, checkpoint, dtype=torch.float32)
        depth = network.config.num_hidden_layers
        network.config.num_hidden_layers = kept = depth if whole else max(1, depth // 3)
        for layers in [each for each in network.modules() if isinstance(each, torch.nn.ModuleList)]:
            if len(layers) == depth:
                del layers[kept:]
        self._network = network.to(choose_device(device)).eval()
        pack_weights(self._network, mixed=True)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(texts), truncation=True, max_length=LONGEST)["input_ids"])

    @torch.inference_mode()
    def pooled(self, rows: list[list[int]]) -> Vectors:
        states = self._network(input_ids=torch.tensor(rows, device=self._network.device)).last_hidden_state
        vectors: Vectors = states.mean(dim=1).cpu().numpy()
        return vectors
