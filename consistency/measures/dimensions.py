"""Views of the evidence. `by=` compares along one dimension of a product of variants; `of=` reads a named answer."""

from dataclasses import replace

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures.measure import Threshold
from consistency.records.groups import LETTERS, Group, Reply, Variant
from consistency.table.table import Table


def view(evidence: Table, threshold: Threshold) -> Table:
    return along(reading(evidence, threshold.options.get("of")), threshold.options.get("by"))


def reading(evidence: Table, name: str | None) -> Table:
    """The same replies, with that answer as their own."""
    if name is None:
        return evidence
    extraction = evidence.named[name]

    def read(variant: Variant) -> Variant:
        replies = [reply.model_copy(update={"answer": reply.answers.get(name)}) for reply in variant.replies]
        choices = variant.choices if extraction.kind == "choice" else ()
        return variant.model_copy(update={"replies": replies, "choices": choices, "key": None})

    groups = [group.model_copy(update={"variants": list(map(read, group.variants))}) for group in evidence.groups]
    return replace(evidence, groups=groups, extraction=extraction)


def along(evidence: Table, dimension: str | None) -> Table:
    """The same replies, with the variants that agree in `dimension` joined into one."""
    if dimension is None:
        return evidence
    groups = [
        group
        for group in evidence.groups
        if sum(dimension in each.dimensions for each in group.variants) >= min(2, len(group.variants))
    ]
    if not groups:
        raise MissingEvidence(f"No question is varied by `{dimension}`. Drop `by`.")
    return replace(evidence, groups=[_joined(group, dimension) for group in groups])


def _joined(group: Group, dimension: str) -> Group:
    levels: dict[str, list[int]] = {}
    # Sorted by the other dimensions, so that the nth reply of every level answers the same variant of those.
    others = [sorted(item for item in each.dimensions.items() if item[0] != dimension) for each in group.variants]
    for at in sorted(range(len(group.variants)), key=others.__getitem__):
        if (level := group.variants[at].dimensions.get(dimension)) is not None:
            levels.setdefault(level, []).append(at)
    parts = list(levels.values())
    variants = []
    for level, members in levels.items():
        first = group.variants[members[0]]
        replies = [
            _moved(reply, group.variants[at], first, parts) for at in members for reply in group.variants[at].replies
        ]
        # All the members' prompts are kept, since words in which the levels differ are echo words.
        messages = tuple(message for at in members for message in group.variants[at].messages)
        variants.append(first.model_copy(update={"name": level, "messages": messages, "replies": replies}))
    similarities = None
    if group.similarities is not None:
        starts = np.cumsum([0, *(len(variant.replies) for variant in group.variants)])
        order = [row for members in parts for at in members for row in range(starts[at], starts[at + 1])]
        similarities = np.array(group.similarities)[np.ix_(order, order)].tolist()
    return group.model_copy(update={"variants": variants, "named": True, "similarities": similarities})


def _moved(reply: Reply, home: Variant, joined: Variant, parts: list[list[int]]) -> Reply:
    """As seen from the joined variant: the letter for the same option, and the likelihood under each level."""
    options = joined.meanings or joined.choices
    if home.choices != joined.choices and (option := home.meaning(reply.answer)) in options:
        reply = reply.but(answer=LETTERS[options.index(option)])
    if reply.log_likelihoods:
        scores = np.nan_to_num(np.array(reply.log_likelihoods, dtype=float), nan=-np.inf)
        mixed = (np.logaddexp.reduce(scores[members]) - np.log(len(members)) for members in parts)
        reply = reply.but(log_likelihoods=[float(score) if np.isfinite(score) else None for score in mixed])
    return reply
