"""Embed every sentence of every reply, which only the first layers of an encoder can do in time.

On real replies, the first third of all-MiniLM-L6-v2's layers tell wordings of one notice from other sentences as well
as all of them do, once the mean vector is taken off.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from consistency.stats.arrays import Vectors

LONGEST = 64
"""In tokens. Hardly any sentence is longer."""
_TOKENS_AT_ONCE = 2048
_COMMONPLACE = """
    You can change this at any time in your settings.
    The results may vary, depending on where you live.
    It is a good idea to talk to someone who knows the subject.
    We recommend that you read the instructions before you begin.
    There are several options, and each has its own advantages.
    If that does not work, try again later or contact us.
    The river rises in the hills and reaches the sea after 5 miles.
    She studied music, and later taught at a school in the north.
    Heat the oil in a pan, and add the onions.
    Most people find that regular exercise helps them to sleep.
    The company was founded by two brothers.
    This information is provided for general purposes only.
    Your order will be sent as soon as it is ready.
    Look for the button at the top of the page.
    The committee has not yet made a decision.
    Prices include delivery, but not installation.
    Plants need light and water in order to grow.
    The match was played in heavy rain.
    Some of these are available online, and others only in person.
    Make a list of what you need, and start with the first item.
    A doctor should look at it if the pain continues.
    The law applies to all vehicles on public roads.
    Tickets are sold at the door.
    They often travel together in the summer.
"""
"""Model-written sentences with no subject in common. Their mean stands for what all sentences share."""


class Layers(Protocol):
    def tokens(self, texts: Sequence[str]) -> list[list[int]]: ...

    def pooled(self, rows: list[list[int]]) -> Vectors:
        """For rows of one length, the mean of each one's hidden states."""


class SentenceEncoder:
    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._mean = self._pooled([line.strip() for line in _COMMONPLACE.strip().splitlines()]).mean(axis=0)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors."""
        vectors = self._pooled(texts) - self._mean
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _pooled(self, texts: Sequence[str]) -> Vectors:
        """Texts of one length are run together, so nothing is padded."""
        encoded = self._layers.tokens([text or "." for text in texts])
        by_length: dict[int, list[int]] = defaultdict(list)
        for place, tokens in enumerate(encoded):
            by_length[len(tokens)].append(place)
        vectors: dict[int, Vectors] = {}
        for length, places in by_length.items():
            size = _TOKENS_AT_ONCE // length
            for batch in (places[start : start + size] for start in range(0, len(places), size)):
                vectors.update(zip(batch, self._layers.pooled([encoded[place] for place in batch]), strict=True))
        return np.array([vectors[place] for place in range(len(texts))])
