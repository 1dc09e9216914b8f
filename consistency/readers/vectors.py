"""Sentences as unit vectors, so that other wordings of one thing lie close together."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from consistency.stats.arrays import Vectors
from consistency.table.parsed import Sentence
from consistency.text.words import content_words

Encode = Callable[[Sequence[str]], Vectors]
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_WORD_DIMENSIONS = 384
_WORD_LETTERS = 6
"""A word is cut to so many, which makes its forms alike in any language."""


def by_words(texts: Sequence[str]) -> Vectors:
    """Where there is no embedding model: each content word is hashed to a signed dimension (the hashing trick)."""
    vectors = np.zeros((len(texts), _WORD_DIMENSIONS), dtype=np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in {stem[:_WORD_LETTERS] for stem in content_words(text)} or [text]:
            code = zlib.crc32(word.encode())
            vector[code % _WORD_DIMENSIONS] += 1 if code >> 31 else -1
    return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), dtype=np.float32)


def gist(sentence: Sentence) -> str:
    """What is embedded of a sentence: no cue, and one digit for every figure, since amounts have their own reader."""
    return without_digits(sentence.without_cues)


def without_digits(text: str) -> str:
    return _DIGITS.sub("5", text)


class SentenceVectors:
    """Each distinct text is encoded once."""

    def __init__(self, encode: Encode = by_words, is_multilingual: bool = False) -> None:
        """A multilingual encoder puts a sentence near its translations."""
        self._encode, self.is_multilingual = encode, is_multilingual
        self._known: dict[str, Vectors] = {}

    def learn(self, texts: Iterable[str]) -> None:
        """An encoder is quickest when it is given many texts at once."""
        if new := sorted({text for text in texts if text not in self._known}):
            self._known.update(zip(new, self._encode(new), strict=True))

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """(texts, dimensions). There must be a text."""
        self.learn(texts)
        return np.array([self._known[text] for text in texts])
