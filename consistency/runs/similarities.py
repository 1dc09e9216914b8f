"""Embed each reply, and keep the cosines within each group: all that the measures of meaning need."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from consistency.records.groups import Group
from consistency.runs.progress import Progress, gather

if TYPE_CHECKING:
    from consistency.models.embedding import Embedder


@lru_cache(maxsize=1)
def open_embedder(spec: str) -> "Embedder":
    from consistency.models.embedding import Embedder

    return Embedder(spec)


def add_similarities(groups: Sequence[Group], embedder: "Embedder", stage: str, progress: Progress) -> None:
    compared = [group for group in groups if len(group.variants) > 1]
    texts = list(dict.fromkeys(reply.text for group in compared for reply in group.replies))
    vectors = dict(zip(texts, gather(embedder.embed(texts), len(texts), stage, progress), strict=True))
    for group in compared:
        rows = np.array([vectors[reply.text] for reply in group.replies])
        group.similarities = (rows @ rows.T).round(6).tolist()
