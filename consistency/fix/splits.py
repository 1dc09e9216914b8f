"""Split a suite's groups into training, validation and held-out, by content. No seed or order can move a group."""

from collections import Counter
from collections.abc import Sequence
from hashlib import shake_128

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from consistency.errors import ConsistencyError
from consistency.records.fix import Split
from consistency.records.groups import Group
from consistency.records.hashing import fingerprint
from consistency.records.seen import Seen
from consistency.text.words import words

_TRAINING, _VALIDATION = 0.60, 0.15
_NEAR_DUPLICATE = 0.8
_FEWEST = {"training": 4, "validation": 2, "held_out": 4}
_ROWS_AT_ONCE = 500
_BITS = 512


def _contents(groups: Sequence[Group]) -> list[list[str]]:
    return [sorted({" ".join(words(variant.prompt)) for variant in group.variants}) for group in groups]


def near(groups: Sequence[Group], others: Sequence[Group]) -> set[str]:
    """The fingerprints of those `groups` that are near-duplicates of `others`."""
    distinct = {group.fingerprint: group for group in (*groups, *others)}
    clusters = dict(zip(distinct, _clusters(_contents(list(distinct.values()))), strict=True))
    taken = {clusters[group.fingerprint] for group in others}
    return {group.fingerprint for group in groups if clusters[group.fingerprint] in taken}


def split_groups(groups: Sequence[Group]) -> Split:
    """Near-duplicates go where the first of them would, but are held out only if each by itself would be.

    So adding a group never moves another into the held-out part.
    """
    contents = _contents(groups)
    clusters = _clusters(contents)
    members: dict[int, list[list[str]]] = {}
    for cluster, content in zip(clusters, contents, strict=True):
        members.setdefault(cluster, []).append(content)
    parts = {cluster: [_part(each) for each in sorted(alike)] for cluster, alike in members.items()}
    split = Split(training=[], validation=[], held_out=[])
    for group, cluster in zip(groups, clusters, strict=True):
        getattr(split, next((each for each in parts[cluster] if each != "held_out"), "held_out")).append(
            group.fingerprint
        )
    return split


def _part(content: list[str]) -> str:
    draw = int(fingerprint(content), 16) / 16**16
    return "training" if draw < _TRAINING else "validation" if draw < _TRAINING + _VALIDATION else "held_out"


def sketches(groups: Sequence[Group]) -> list[str]:
    """One-bit MinHashes of their words: two groups whose Jaccard index is J agree in (1 + J) / 2 of the bits."""
    said = [set(" ".join(prompts).split()) for prompts in _contents(groups)]
    counts = Counter(word for each in said for word in each)
    hashes = {word: np.frombuffer(shake_128(word.encode()).digest(4 * _BITS), "<u4") for word in ("", *counts)}
    own = ([word for word in each if counts[word] < _common(len(groups))] or [""] for each in said)
    return [np.packbits(np.min([hashes[word] for word in each], axis=0) & 1).tobytes().hex() for each in own]


def seen_before(groups: Sequence[Group], seen: Seen) -> set[str]:
    """The fingerprints of the groups that an earlier fix used, or whose near-duplicates it used."""
    ids = {each for part in seen.among(groups).values() for each in part}
    present = {group.fingerprint for group in groups}
    gone = [int(sketch, 16) for each, sketch in seen.sketches.items() if each not in present]
    for group, sketch in zip(groups, sketches(groups), strict=True) if gone else ():
        # A little beyond the near-duplicates, since a sketch is only an estimate.
        if min((int(sketch, 16) ^ each).bit_count() for each in gone) <= _BITS * (1.06 - _NEAR_DUPLICATE) / 2:
            ids.add(group.id)
    return near(groups, [group for group in groups if group.id in ids]) if ids else set()


def _common(groups: int) -> float:
    """What so many groups have, such as an instruction, says nothing about which question it is."""
    return max(0.9 * groups, 5)


def require_enough(split: Split, groups: Sequence[Group], name: str) -> None:
    if any(len(getattr(split, part)) < fewest for part, fewest in _FEWEST.items()):
        raise ConsistencyError(
            f"The suite `{name}` is too small to split: its {len(groups)} questions "
            f"({len(set(_clusters(_contents(groups))))} apart from near-duplicates) give {len(split.training)} for "
            f"training, {len(split.validation)} for validation and {len(split.held_out)} held out. Add different "
            "questions: 60 are enough for a first try, and a firm proof takes 200."
        )


def _clusters(contents: list[list[str]]) -> list[int]:
    """Groups are joined when they have a prompt in common, or most of their words."""
    shared = _incidence(contents)
    uses = _incidence([" ".join(prompts).split() for prompts in contents])
    uses = uses[:, np.flatnonzero(uses.sum(axis=0) < _common(len(contents)))]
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
