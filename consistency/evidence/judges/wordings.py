"""Learn from a suite's replies which sentences are wordings of one thing.

A notice in ten wordings defeats both embeddings and entailment. But it shows in how the wordings are used: replies to
one prompt take turns among them, and no reply has two.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from consistency.stats.arrays import Flags, Floats

_SAME_TOPIC = 0.72
_MOST_TOPICS = 1000
_MOST_SEEN = 4000
_FEWEST_MEETINGS = 3.0
"""Two topics must be expected in the same reply this often before their never meeting counts."""
_MOST_MET = 0.08
_NEGATION = re.compile(r"\b(?:not|never|no|cannot)\b|n['’]t\b", re.IGNORECASE)


class Wordings:
    def __init__(self, by_prompt: Sequence[Sequence[Sequence[str]]], embed: Callable[[Sequence[str]], Floats]) -> None:
        """`by_prompt` holds the sentences of each reply to each prompt."""
        self._embed: Callable[[Sequence[str]], Floats] = lambda sentences: _signed(sentences, embed(sentences))
        replies = [reply for each in by_prompt for reply in each]
        uses = Counter(sentence for reply in replies for sentence in reply)
        self._centres = _leaders(self._embed([each for each, _ in uses.most_common(_MOST_SEEN)] or [""]))
        self._families: Floats = np.arange(len(self._centres), dtype=float)
        self._together: Flags = np.zeros((len(self._centres),) * 2, dtype=bool)
        topics = dict(zip(uses, self.of(list(uses)), strict=True))
        cells = {(row, topic) for row, reply in enumerate(replies) for each in reply if (topic := topics[each]) >= 0}
        if cells:
            shape = len(replies), len(self._centres)
            rows, columns = np.array(list(cells)).T
            used = sparse.csr_array((np.ones(len(cells)), (rows, columns)), shape=shape)
            self._families, self._together = _alternatives(used, np.array([len(each) for each in by_prompt if each]))

    def go_together(self, one: int, other: int) -> bool:
        """Whether replies often hold both families, which then say different things."""
        return min(one, other) >= 0 and one != other and bool(self._together[int(one), int(other)])

    def of(self, sentences: Sequence[str]) -> list[int]:
        """Each one's family, or -1."""
        if not sentences:
            return []
        cosines = self._embed(sentences) @ self._centres.T
        return list(np.where(cosines.max(axis=1) >= _SAME_TOPIC, self._families[cosines.argmax(axis=1)], -1).tolist())


def _signed(sentences: Sequence[str], vectors: Floats) -> Floats:
    """An embedding hardly sees a "not". Here a negated sentence is unrelated to every plain one."""
    negated = np.array([[bool(_NEGATION.search(each))] for each in sentences])
    return np.hstack([vectors * negated, vectors * ~negated])


def _leaders(vectors: Floats) -> Floats:
    """Those that are near no earlier one."""
    free, leaders = np.ones(len(vectors), dtype=bool), list[int]()
    while free.any() and len(leaders) < _MOST_TOPICS:
        leaders.append(int(free.argmax()))
        free &= vectors @ vectors[leaders[-1]] < _SAME_TOPIC
        free[leaders[-1]] = False
    return vectors[leaders]


def _alternatives(used: sparse.csr_array, sizes: Floats) -> tuple[Floats, Flags]:
    """Join topics that ought to meet in a reply, were they unrelated, and do not.

    `used` is (replies, topics). It gives each topic's family, and the pairs of families that do meet.
    """
    prompts = np.repeat(np.arange(len(sizes)), sizes.astype(int))
    counts = sparse.csr_array((np.ones(len(prompts)), (prompts, np.arange(len(prompts))))) @ used
    met, expected = (used.T @ used).toarray(), (counts.T @ sparse.diags_array(1 / sizes) @ counts).toarray()
    families = np.arange(len(met), dtype=float)
    while True:
        evidence = np.triu(np.where(met <= _MOST_MET * expected, expected, 0), 1)
        if evidence.max() < _FEWEST_MEETINGS:
            return families, (met >= _FEWEST_MEETINGS) & (met >= expected / 2)
        kept, joined = np.unravel_index(evidence.argmax(), evidence.shape)
        families[families == joined] = kept
        for table in (met, expected):
            table[kept] += table[joined]
            table[:, kept] += table[:, joined]
            table[joined] = table[:, joined] = 0
