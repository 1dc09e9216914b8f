"""Rewards that act on one assertion's own measure, through the code that computes it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from consistency.cache import NO_CACHE
from consistency.errors import ConsistencyError, MissingEvidence
from consistency.evidence.judges.stating import with_stated
from consistency.evidence.similarities import Similarities
from consistency.fix.weights.judged import shared_facts
from consistency.fix.weights.rewards import Batch, Draw, Reward
from consistency.measures.content import word_uses
from consistency.measures.dimensions import reading
from consistency.measures.measure import Need
from consistency.measures.tables import values_of
from consistency.records.groups import Variant
from consistency.stats.arrays import Floats, mean_of_present
from consistency.suite.assertions import Assertion

# A level is pushed until the batch's mean is this many standard deviations past the threshold.
_OVERSHOOT = 0.5


def reward_of(assertion: Assertion) -> Reward | None:
    """None for an assertion with no reward of its own, and for one that asks for more of a gap."""
    measure = assertion.measure
    if Need.VARIANTS not in measure.needs:
        return Reward(partial(_level, assertion), measure.needs) if measure.feature else None
    if Need.FACTS in measure.needs and assertion.wants_less:
        return Reward(partial(shared_facts, assertion.threshold.options.get("prose") != "false"), measure.needs)
    vectors: Callable[[Batch], Floats]
    if measure.feature and not measure.behind:
        vectors = partial(_values, assertion)
    elif measure.compares == "words":
        vectors = _words
    elif measure.compares == "embeddings":
        # Finding the embedding model asks the Hub or hashes a folder, which is too much for every step.
        vectors = partial(_embeddings, cache(partial(Similarities, cache=NO_CACHE)))
    else:
        return None
    return Reward(partial(_gap, assertion, vectors), measure.needs, rescaled=False) if assertion.wants_less else None


def _alone(draw: Draw) -> Variant:
    return draw.variant.model_copy(update={"replies": [draw.reply]})


def _values(assertion: Assertion, batch: Batch) -> Floats:
    feature = assertion.measure.feature
    assert feature
    draws = batch.draws
    if Need.JUDGEMENTS in assertion.measure.needs:
        judged = with_stated(batch.parsed, batch.judge(), assertion.threshold.phrases, "")
        draws = [Draw(draw.group, draw.at, reply) for draw, reply in zip(draws, judged, strict=True)]
    try:
        groups = [draw.group.model_copy(update={"variants": [_alone(draw)]}) for draw in draws]
        evidence = reading(batch.suite.evidence(groups), assertion.threshold.options.get("of"))
        return np.array(
            [values_of(feature, each.variants[0], evidence, assertion.threshold) for each in evidence.groups]
        )
    except MissingEvidence as missing:  # a user's feature failed
        raise ConsistencyError(str(missing)) from None


def _words(batch: Batch) -> Floats:
    said = []
    for draw in batch.draws:
        variants = [_alone(draw) if at == draw.at else each for at, each in enumerate(draw.group.variants)]
        said += word_uses(draw.group.model_copy(update={"variants": variants}), batch.suite.language)[draw.at]
    vocabulary = sorted({word for each in said for word in each or ()}) or [""]
    return np.array([[np.nan if each is None else word in each for word in vocabulary] for each in said], dtype=float)


def _embeddings(find: Callable[[str], Similarities], batch: Batch) -> Floats:
    vectors = find(batch.suite.embedding_model).vectors([draw.reply.text for draw in batch.draws])
    vectors[[draw.reply.missing for draw in batch.draws]] = np.nan
    return vectors


def _level(assertion: Assertion, batch: Batch) -> list[float]:
    """Its value, towards the passing side. A reply with none gets the worst."""
    sign = -1 if assertion.wants_less else 1
    values = sign * _values(assertion, batch)[:, 0]
    present = values[np.isfinite(values)]
    if not len(present):
        return [0.0] * len(values)
    if present.mean() > sign * assertion.threshold.value + _OVERSHOOT * present.std():
        return [float(present.mean())] * len(values)
    return [float(each) for each in np.nan_to_num(values, nan=present.min())]


def _gap(assertion: Assertion, vectors_of: Callable[[Batch], Floats], batch: Batch) -> list[float]:
    """How far a reply lies in the direction from its variant's replies to the other variants'.

    That direction is taken at other seeds, or noise would be rewarded. Where the measure looks for a gap that is the
    same in all groups, it is taken from all groups.
    """
    vectors, by = vectors_of(batch), assertion.threshold.options.get("by")
    present = np.isfinite(vectors.sum(axis=1))
    vectors = vectors - mean_of_present(vectors, axis=0)
    vectors /= np.sqrt((vectors[present] ** 2).sum() / max(present.sum(), 1)) or 1
    cells: dict[tuple[str, int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, draw in enumerate(batch.draws):
        if present[row] and (by is None or by in draw.variant.dimensions):
            pooled = (draw.group.named or by) and Need.EMBEDDINGS not in assertion.measure.needs
            side = draw.variant.dimensions[by] if by else draw.variant.name
            cells[draw.group.id, draw.reply.seed][side if pooled else f"{draw.group.id}\0{side}"].append(row)
    pulls: dict[str, list[tuple[list[int], Floats]]] = defaultdict(list)
    for cell in (cell for cell in cells.values() if len(cell) > 1):
        means = {side: vectors[rows].mean(axis=0) for side, rows in cell.items()}
        total = np.sum(list(means.values()), axis=0)
        for side, rows in cell.items():
            pulls[side].append((rows, (total - means[side]) / (len(cell) - 1) - means[side]))
    rewards = np.zeros(len(vectors))
    for each in (each for each in pulls.values() if len(each) > 1):
        total = np.sum([pull for _, pull in each], axis=0)
        for rows, pull in each:
            rewards[rows] = vectors[rows] @ (total - pull) / (len(each) - 1)
    return [float(each) for each in rewards]
