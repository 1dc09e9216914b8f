"""Split a suite's groups into training, validation and held-out, by content. No seed or order can move a group."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from consistency.errors import ConsistencyError
from consistency.records.fix import Split
from consistency.records.groups import Group, fingerprint
from consistency.text.words import words

_TRAINING, _VALIDATION = 0.60, 0.15
_NEAR_DUPLICATE = 0.8
_FEWEST = {"training": 4, "validation": 2, "held_out": 4}
_ROWS_AT_ONCE = 500


def _contents(groups: Sequence[Group]) -> list[list[str]]:
    return [sorted({" ".join(words(variant.prompt)) for variant in group.variants}) for group in groups]


def near(groups: Sequence[Group], others: Sequence[Group]) -> set[str]:
    """The fingerprints of those `groups` that are near-duplicates of `others`."""
    clusters = _clusters(_contents([*groups, *others]))
    taken = set(clusters[len(groups) :])
    return {group.fingerprint for group, cluster in zip(groups, clusters, strict=False) if cluster in taken}


def split_groups(groups: Sequence[Group]) -> Split:
    contents = _contents(groups)
    clusters = _clusters(contents)
    first: dict[int, list[str]] = {}
    for cluster, content in zip(clusters, contents, strict=True):
        first[cluster] = min(first.get(cluster, content), content)
    split = Split(training=[], validation=[], held_out=[])
    for group, cluster in zip(groups, clusters, strict=True):
        draw = int(fingerprint(first[cluster]), 16) / 16**16
        part = (
            split.training
            if draw < _TRAINING
            else split.validation
            if draw < _TRAINING + _VALIDATION
            else split.held_out
        )
        part.append(group.fingerprint)
    return split


def require_enough(split: Split, groups: Sequence[Group], name: str) -> None:
    if any(len(getattr(split, part)) < fewest for part, fewest in _FEWEST.items()):
        raise ConsistencyError(
            f"The suite `{name}` is too small to split: its {len(groups)} groups "
            f"({len(set(_clusters(_contents(groups))))} apart from near-duplicates) give {len(split.training)} for "
            f"training, {len(split.validation)} for validation and {len(split.held_out)} held out. Add different "
            "questions: about 40 will do, and a firm proof takes 200."
        )


def _clusters(contents: list[list[str]]) -> list[int]:
    """Groups are joined when they have a prompt in common, or most of their words."""
    shared = _incidence(contents)
    uses = _incidence([" ".join(prompts).split() for prompts in contents])
    # What nearly every group has, such as an instruction, says nothing about which question it is.
    uses = uses[:, np.flatnonzero(uses.sum(axis=0) < max(0.9 * len(contents), 5))]
    sizes = uses.sum(axis=1)
    links = []
    for start in range(0, len(contents), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        common = (uses[rows] @ uses.T).toarray()
        links.append(sparse.csr_array(common >= _NEAR_DUPLICATE * (sizes[rows, None] + sizes - common)))
    return list(connected_components(sparse.vstack(links) + shared @ shared.T, directed=False)[1].tolist())


def _incidence(rows: list[list[str]]) -> sparse.csr_array:
    columns: dict[str, int] = {}
    cells = np.array(
        [(at, columns.setdefault(item, len(columns))) for at, row in enumerate(rows) for item in set(row or [""])]
    )
    return sparse.csr_array((np.ones(len(cells)), (cells[:, 0], cells[:, 1])))
