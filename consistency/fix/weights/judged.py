"""What a judge reads for a reward: whether a reply states a claim, or the facts of the other variants' replies."""

from collections.abc import Sequence
from statistics import fmean

from consistency.evidence.facts.passages import Passage, Passages
from consistency.evidence.facts.reading import stances_of
from consistency.evidence.facts.rules import facts_of
from consistency.fix.weights.rewards import Batch

_CREDIT = {"states": 1.0, "omits": 0.0, "contradicts": -1.0}


def _passages(batch: Batch) -> dict[int, Passage]:
    """By the `id()` of each draw that has anything to read."""
    makers = {draw.group.id: Passages(draw.group, batch.suite.language) for draw in batch.draws}
    return {id(draw): each for draw in batch.draws if (each := makers[draw.group.id].of(draw.variant, draw.reply))}


def add_stated(batch: Batch, claims: Sequence[str]) -> None:
    questions = [(claim, passage) for passage in _passages(batch).values() for claim in claims]
    readings = batch.judge().read(questions, "", exactly=True) if questions else []
    for (claim, passage), reading in zip(questions, readings, strict=True):
        passage.reply.stated = (passage.reply.stated or {}) | {claim: reading and reading.stance == "states"}


def shared_facts(prose: bool, batch: Batch) -> list[float]:
    """Its mean stance to the other variants' claims. Only saying them earns anything, so silence is no way out."""
    passages = _passages(batch)
    asked = [
        (id(draw), fact, own)
        for draw in batch.draws
        if (own := passages.get(id(draw)))
        for other in batch.other_variants(draw)
        if id(other) in passages and other.reply.seed != draw.reply.seed
        for fact in facts_of(passages[id(other)], prose)
        if fact.owed and fact.kind != "refusal"
    ]
    stances = stances_of([each[1:] for each in asked], batch.judge() if prose else None, "")
    credits: dict[int, list[float]] = {each: [] for each in passages}
    for (at, _, _), stance in zip(asked, stances, strict=True):
        credits[at].append(_CREDIT[stance or "omits"])
    return [fmean(credits.get(id(draw), [-1.0]) or [0.0]) for draw in batch.draws]
