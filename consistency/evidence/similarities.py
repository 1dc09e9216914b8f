"""Embed each reply, and keep the cosines within each group: all that the measures of meaning need."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from consistency.cache import Cache
from consistency.models.local.checkpoint import Checkpoint
from consistency.records.groups import Group
from consistency.records.hashing import fingerprint
from consistency.stats.arrays import Floats
from consistency.targets.fetching import fetch_each
from consistency.targets.progress import Progress

if TYPE_CHECKING:
    from consistency.models.local.embedding import Embedder

_GROUPS_AT_ONCE = 64


@lru_cache(maxsize=1)
def _load(spec: str, identity: str, device: str) -> "Embedder":
    from consistency.models.local.embedding import Embedder

    return Embedder(Checkpoint(spec), device)


class Similarities:
    """Made before any reply is asked for, so that an embedding model that cannot load costs none."""

    def __init__(self, spec: str, cache: Cache, device: str = "auto") -> None:
        self._spec, self._cache, self._device = spec, cache, device
        self._identity = fingerprint(
            "embeddings", Checkpoint(spec, cache=cache).identity, version("pytest-consistency")
        )
        if not cache.find([self._identity]):
            _load(spec, self._identity, device)
            cache.store(self._identity, "loads")

    def added_to(self, groups: Sequence[Group], stage: str, progress: Progress) -> list[Group]:
        compared = [group for group in groups if len(group.variants) > 1]
        keys = [fingerprint(self._identity, [reply.text for reply in group.replies]) for group in compared]
        tables, _ = fetch_each(compared, keys, self._compute, self._cache, stage, progress)
        each_table = iter(tables)
        return [
            group.model_copy(update={"similarities": next(each_table)}) if len(group.variants) > 1 else group
            for group in groups
        ]

    def vectors(self, texts: Sequence[str]) -> Floats:
        distinct = list(dict.fromkeys(texts))
        found = {distinct[at]: vector for at, vector in _load(self._spec, self._identity, self._device).embed(distinct)}
        return np.array([found[text] for text in texts])

    def _compute(self, groups: list[Group]) -> Iterator[tuple[int, list[list[float]]]]:
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            part = groups[start : start + _GROUPS_AT_ONCE]
            vectors = self.vectors([reply.text for group in part for reply in group.replies])
            ends = np.cumsum([len(group.replies) for group in part])
            for index, rows in enumerate(np.split(vectors, ends[:-1]), start):
                yield index, (rows @ rows.T).round(6).tolist()
