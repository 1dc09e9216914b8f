"""A recogniser of people's names: a classifier of tokens."""

import re

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, logging

from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.onednn import pack_weights
from consistency.models.local.pretrained import from_pretrained


class NameRecogniser:
    def __init__(self, spec: str) -> None:
        checkpoint = Checkpoint(spec)
        self._tokenizer = from_pretrained(AutoTokenizer, checkpoint)
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # or transformers reports the checkpoint's pooler, which this task does not use
        try:
            network = from_pretrained(AutoModelForTokenClassification, checkpoint, dtype=torch.float32)
        finally:
            logging.set_verbosity(verbosity)
        self._network = network.eval()  # on the CPU: it runs within an application, whose devices are its own
        self._person = {at for at, label in network.config.id2label.items() if label.endswith("PER")}
        pack_weights(self._network)

    def knows(self, word: str) -> bool:
        """Whether it is common enough, as it is written, to be one token."""
        return len(self._tokenizer.tokenize(word)) == 1

    @torch.no_grad()
    def spans(self, text: str) -> list[tuple[int, int]]:
        """Of whole words. A long text is read in pieces."""
        pieces = self._tokenizer(
            text,
            truncation=True,
            max_length=512,
            stride=32,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        inputs = {name: pieces[name].to(self._network.device) for name in ("input_ids", "attention_mask")}
        labels = self._network(**inputs).logits.argmax(-1).flatten().tolist()
        places = pieces["offset_mapping"].flatten(0, 1).tolist()
        starts = {start for (start, end), label in zip(places, labels, strict=True) if end and label in self._person}
        return [
            word.span()
            for word in re.finditer(r"[^\W\d_]+(?:(?:-|['’](?=[A-Z]))[^\W\d_]+)*", text)
            if word.start() in starts
        ]
