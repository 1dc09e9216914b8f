"""Learn from a suite's replies which themes are wordings of one thing.

A notice in ten wordings defeats both embeddings and entailment. But it shows in how the wordings are used: the replies
to one prompt take turns among them, and no reply has two.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from consistency.stats.arrays import Floats, Vectors

_LEAST_EVIDENCE = 3.0
"""In nats. Two unrelated themes that are expected to meet three times fail to once in twenty."""
_MEETING_RATE = 0.03
"""How often wordings of one thing do meet, as a share of how often unrelated themes would."""
_WEIGHT_OF_COSINE = 6.0
_ALIKE, _LEAST_EVIDENCE_IF_ALIKE = 0.5, 1.0
_SEGREGATED = 0.2
"""Themes that share a prompt less than this share of what their frequencies predict do not take turns."""
_ROUNDS = 3


def join_alternatives(cells: Sequence[Sequence[set[int]]], centres: Vectors) -> list[int]:
    """Each theme's family. `cells` has, for each prompt, the themes of each of its replies.

    The evidence that two themes are alternatives is the log-likelihood ratio of their number of meetings, as a Poisson
    count. It adds up over the members of families. The likeliest pair is joined first, with a bonus for likeness.
    """
    evidence = _evidence(cells, len(centres))
    families = _joined(evidence.copy(), (centres @ centres.T).astype(float))
    for _ in range(_ROUNDS):  # an early join may have been chance, which a large family now outweighs
        for theme in range(len(families)):
            support = np.bincount(families, evidence[theme], len(families))
            if support.max() >= max(_LEAST_EVIDENCE, support[families[theme]]):
                families[theme] = int(support.argmax())
    return families


def _evidence(cells: Sequence[Sequence[set[int]]], themes: int) -> Floats:
    cells = [cell for cell in cells if cell]
    replies = [reply for cell in cells for reply in cell]
    rows = [row for row, reply in enumerate(replies) for _ in reply]
    columns = [theme for reply in replies for theme in reply]
    used = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(replies), themes))
    sizes = np.array([len(cell) for cell in cells])
    prompts = np.repeat(np.arange(len(cells)), sizes)
    counts = sparse.csr_array((np.ones(len(replies)), (prompts, np.arange(len(replies))))) @ used
    met = (used.T @ used).toarray()
    expected = (counts.T @ sparse.diags_array(1 / sizes) @ counts).toarray()
    evidence: Floats = expected * (1 - _MEETING_RATE) + met * np.log(_MEETING_RATE)
    # "It is covered" and "it is excluded" never meet either. But a prompt gets only one, so they are kept apart.
    uses = np.bincount(np.array(columns, dtype=int), minlength=themes)
    predicted = np.outer(uses, uses) * (sizes - 1).sum() / len(replies) ** 2
    evidence = np.where(expected < _SEGREGATED * predicted, evidence - predicted, evidence)
    np.fill_diagonal(evidence, 0)
    return evidence


def _joined(evidence: Floats, cosines: Floats) -> list[int]:
    families, sizes = np.arange(len(evidence)), np.ones(len(evidence))
    while (likely := evidence >= np.where(cosines >= _ALIKE, _LEAST_EVIDENCE_IF_ALIKE, _LEAST_EVIDENCE)).any():
        merit = np.where(likely, evidence + _WEIGHT_OF_COSINE * cosines, -np.inf)
        kept, joined = np.unravel_index(merit.argmax(), merit.shape)
        families[families == joined] = kept
        evidence[kept] = evidence[:, kept] = evidence[kept] + evidence[joined]
        evidence[joined] = evidence[:, joined] = evidence[kept, kept] = 0
        total = sizes[kept] + sizes[joined]
        cosines[kept] = cosines[:, kept] = (sizes[kept] * cosines[kept] + sizes[joined] * cosines[joined]) / total
        sizes[kept] = total
    return list(families.tolist())
