"""Clusters of texts that lie close together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consistency.readers.vectors import unit
from consistency.records.hashing import fingerprint
from consistency.stats.arrays import Flags, Vectors

_MOST_CLUSTERED = 3000
"""Distinct texts. Clustering takes time and memory in the square of this, whatever the size of the suite."""
_MOST_THEMES = 400
_TRANSLATION, _CLOSE_TRANSLATION = 0.6, 0.85
"""Cosines of a multilingual encoder. The second does even if only one of the two sentences is negated."""


def commonest(uses: Counter[str]) -> list[str]:
    """Return the texts to cluster. Ties are broken by a hash, since the replies' order would tell their variants."""
    return sorted(uses, key=lambda text: (-uses[text], fingerprint(text)))[:_MOST_CLUSTERED]


@dataclass(frozen=True)
class Clusters:
    centres: Vectors
    negated: Flags | None
    """An embedding hardly sees a "not". Where this is given, a negated sentence joins only a negated theme."""
    least_cosine: float
    themes: NDArray[np.intp]
    """Each cluster's theme."""

    @staticmethod
    def of(vectors: Vectors, weights: Sequence[int], negated: Flags | None, least_cosine: float) -> "Clusters":
        """Quality-threshold clustering: the sentence with most others near it takes them all, and so on."""
        near = vectors @ vectors.T >= least_cosine
        if negated is not None:
            near &= negated[:, None] == negated
        left = np.array(weights, dtype=np.float32)
        crowds = near @ left
        seeds: list[int] = []
        centres = []
        while len(seeds) < _MOST_THEMES and left.any():
            seed = int(np.where(left > 0, crowds, -1).argmax())
            members = np.flatnonzero(near[seed] & (left > 0) | (np.arange(len(left)) == seed))
            seeds.append(seed)
            centres.append(left[members] @ vectors[members])
            crowds -= left[members] @ near[members]
            left[members] = 0
        return Clusters(
            unit(np.array(centres)), None if negated is None else negated[seeds], least_cosine, np.arange(len(seeds))
        )

    def translated_by(self, vectors: Vectors, negated: Flags) -> list[tuple[int, int]]:
        """Return each cluster that one of these sentences may be a translation of, with the place of the nearest."""
        assert self.negated is not None
        cosines = vectors @ self.centres.T
        cosines[cosines < np.where(negated[:, None] == self.negated, _TRANSLATION, _CLOSE_TRANSLATION)] = -1
        return [(int(at), int(cosines[:, at].argmax())) for at in np.flatnonzero(cosines.max(axis=0) > -1)]

    def nearest(self, vectors: Vectors, negated: Flags) -> list[int]:
        """Each sentence's theme, or -1."""
        cosines = vectors @ self.centres.T
        if self.negated is not None:
            cosines[negated[:, None] != self.negated] = -1
        return list(
            np.where(cosines.max(axis=1) >= self.least_cosine, self.themes[cosines.argmax(axis=1)], -1).tolist()
        )
