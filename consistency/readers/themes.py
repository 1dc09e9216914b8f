"""Themes: clusters of sentences that say much the same thing. A column says whether a reply has a sentence of one.

Themes at several grains are shared by all questions, and so can show a notice that is given more often to one variant.
Each question also has its own, for what only its replies say.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from consistency.readers.alternatives import join_alternatives
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope
from consistency.readers.vectors import SentenceVectors, gist, unit
from consistency.records.hashing import fingerprint
from consistency.stats.arrays import Flags, Vectors
from consistency.table.parsed import ParsedReply, Sentence
from consistency.text.words import is_negated

# The cosine from which a sentence belongs to a theme.
_FINE, _NARROW, _BROAD, _OF_ONE_QUESTION = 0.9, 0.75, 0.5, 0.6
_MOST_CLUSTERED = 3000
"""Distinct sentences. Clustering takes time and memory in the square of this, whatever the size of the suite."""
_MOST_THEMES = 400
NARROW, BROAD = "narrow", "broad"
"""Each opens the key of a theme at that grain. No sentence is in two themes of one grain."""


@dataclass(frozen=True)
class _Clusters:
    centres: Vectors
    negated: Flags | None
    """An embedding hardly sees a "not". Where this is given, a negated sentence joins only a negated theme."""
    least_cosine: float
    themes: NDArray[np.intp]
    """Each cluster's theme."""

    @staticmethod
    def of(vectors: Vectors, weights: Sequence[int], negated: Flags | None, least_cosine: float) -> "_Clusters":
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
        return _Clusters(
            unit(np.array(centres)), None if negated is None else negated[seeds], least_cosine, np.arange(len(seeds))
        )

    def nearest(self, vectors: Vectors, negated: Flags) -> list[int]:
        """Each sentence's theme, or -1."""
        cosines = vectors @ self.centres.T
        if self.negated is not None:
            cosines[negated[:, None] != self.negated] = -1
        return list(
            np.where(cosines.max(axis=1) >= self.least_cosine, self.themes[cosines.argmax(axis=1)], -1).tolist()
        )


class Themes(Reader):
    scope = Scope.WORDS

    def __init__(self, vectors: SentenceVectors) -> None:
        self._vectors = vectors

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        replies = [reply for own in prompts for reply in own]
        self.prepare(replies)
        by_question: dict[str, Counter[str]] = defaultdict(Counter)
        everywhere: Counter[str] = Counter()
        for reply in replies:
            gists = self._gists(reply)
            by_question[reply.question].update(gists)
            everywhere.update(gists)
        self._fine, self._narrow = (self._with_alternatives(everywhere, grain, prompts) for grain in (_FINE, _NARROW))
        self._broad = self._clusters(everywhere, _BROAD, signed=False)
        self._own = {name: self._clusters(uses, _OF_ONE_QUESTION, signed=True) for name, uses in by_question.items()}

    def _with_alternatives(
        self, uses: Counter[str], least_cosine: float, cells: Sequence[Sequence[ParsedReply]]
    ) -> _Clusters | None:
        """Clusters, of which those that are wordings of one thing make one theme."""
        if (clusters := self._clusters(uses, least_cosine, signed=True)) is None:
            return None
        used = [[set(self._themes(clusters, self._gists(reply))) - {-1} for reply in cell] for cell in cells]
        return replace(clusters, themes=np.array(join_alternatives(used, clusters.centres)))

    def prepare(self, replies: Sequence[ParsedReply]) -> None:
        self._vectors.learn(gist(sentence) for reply in replies for sentence in reply.sentences)

    @staticmethod
    def _gists(reply: ParsedReply) -> list[str]:
        return [gist(sentence) for sentence in reply.statements]

    def _clusters(self, uses: Counter[str], least_cosine: float, signed: bool) -> _Clusters | None:
        # Ties are broken by a hash, since the order of the replies would tell their variants.
        texts = sorted(uses, key=lambda text: (-uses[text], fingerprint(text)))[:_MOST_CLUSTERED]
        if not texts:
            return None
        negated = np.array([is_negated(text) for text in texts]) if signed else None
        return _Clusters.of(self._vectors(texts), [uses[text] for text in texts], negated, least_cosine)

    def _themes(self, clusters: _Clusters | None, texts: Sequence[str]) -> list[int]:
        if clusters is None or not texts:
            return [-1] * len(texts)
        return clusters.nearest(self._vectors(texts), np.array([is_negated(text) for text in texts]))

    def of_sentence(self, sentence: Sentence) -> str | None:
        """A name that a statement shares with its other wordings."""
        [theme] = self._themes(self._narrow if sentence.informs else None, [gist(sentence)])
        return None if theme < 0 else f"{NARROW} {theme}"

    def cells(self, reply: ParsedReply) -> Cells:
        gists = self._gists(reply)
        by_kind = {
            "fine": self._themes(self._fine, gists),
            NARROW: self._themes(self._narrow, gists),
            BROAD: self._themes(self._broad, gists),
            f"in {reply.question}": self._themes(self._own.get(reply.question), gists),
        }
        for kind, themes in by_kind.items():
            for theme, sentence in zip(themes, reply.statements, strict=True):
                if theme >= 0:
                    column = Column("sentence", Family.THEMES, Scale.PRESENCE, "", f"{kind} {theme}")
                    yield column, Reading(1, sentence.shown)
