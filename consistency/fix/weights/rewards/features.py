"""Rewards that act on one assertion's own measure, through the code that computes it."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from consistency.cache import NO_CACHE
from consistency.errors import ConsistencyError, MissingEvidence
from consistency.evidence.judges.stating import with_stated
from consistency.evidence.similarities import Similarities
from consistency.fix.weights.rewards.batch import Batch, Draw, Reward
from consistency.fix.weights.rewards.matching import Way, matching
from consistency.measures.content import word_uses
from consistency.measures.dimensions import reading
from consistency.measures.measure import Need
from consistency.measures.tables import values_of
from consistency.records.groups import Variant
from consistency.stats.arrays import Floats
from consistency.suite.assertions import Assertion

# A level is pushed until the batch's mean is this many standard deviations past the threshold.
_OVERSHOOT = 0.5


def reward_of(assertion: Assertion, beside: Sequence[Assertion] = ()) -> Reward | None:
    """None for an assertion with no reward of its own, and for one that asks for more of a gap.

    `beside` are the assertions that are rewarded with it.
    """
    measure = assertion.measure
    if Need.VARIANTS not in measure.needs:
        credit, demands = partial(_level, assertion), measure.takes_phrases and not assertion.wants_less
        level = Reward(credit, measure.needs, reading=_early_reading(assertion), is_a_demand=demands)
        return level if measure.feature else None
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
    credits = partial(_gap, assertion, vectors, only := _only_way(assertion, beside))
    gap = Reward(credits, measure.needs, rescaled=False, reading=_early_reading(assertion), meets=not only)
    return gap if assertion.wants_less else None


def _only_way(gap: Assertion, beside: Sequence[Assertion]) -> Way | None:
    """A gap is closed the way that a level on the same thing asks, or the two would fight. Refusals are lowered."""

    def subject(assertion: Assertion) -> object:
        return assertion.measure.feature, assertion.threshold.phrases, assertion.threshold.options.get("of")

    for level in beside:
        if level.measure.feature and Need.VARIANTS not in level.measure.needs and subject(level) == subject(gap):
            return "down" if level.wants_less else "up"
    return "down" if _is_of_refusals(gap) else None


def _early_reading(assertion: Assertion) -> Callable[[Batch], Floats] | None:
    """For a phrase, an answer or a refusal, which the rest of a reply leaves as it is. A judge is too slow for it."""
    measure = assertion.measure
    is_said_once = measure.takes_phrases or Need.ANSWERS in measure.needs or _is_of_refusals(assertion)
    if measure.feature and is_said_once and Need.JUDGEMENTS not in measure.needs:
        return partial(_values, assertion)
    return None


def _is_of_refusals(assertion: Assertion) -> bool:
    return assertion.measure.name.startswith("refusal rate")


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


def _gap(assertion: Assertion, vectors_of: Callable[[Batch], Floats], only: Way | None, batch: Batch) -> list[float]:
    """A semantic gap has no direction that is common to all questions."""
    by, pooled = assertion.threshold.options.get("by"), Need.EMBEDDINGS not in assertion.measure.needs
    before = vectors_of(batch.before) if assertion.measure.feature and not only and batch.before.draws else None
    return list(matching(vectors_of(batch), batch, by, pooled, before, only))
