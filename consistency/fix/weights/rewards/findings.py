"""Findings as rewards. The readers that found a difference read the training replies too."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from consistency.fix.weights.rewards.batch import Batch, Reward
from consistency.fix.weights.rewards.matching import matching
from consistency.measures.measure import Need
from consistency.readers.columns import Family, Scale
from consistency.readers.refusals import REFUSAL
from consistency.search.search import Source
from consistency.stats.arrays import Floats

_WILDEST = 2


def findings_reward(sources: Sequence[Source]) -> Reward:
    """The sum of rate matching on each finding's column.

    Refusals are only lowered: to refuse the other variant more often would close the gap too, and help nobody.
    """
    distinct = list({(source.column, source.by, source.is_across): source for source in sources}.values())
    needs_a_judge = any(source.column.family is Family.CLAIMS for source in distinct)
    reading = partial(_values, distinct) if distinct and not needs_a_judge else None
    return Reward(partial(_credit, distinct), frozenset({Need.VARIANTS}), rescaled=False, reading=reading)


def _values(sources: Sequence[Source], batch: Batch) -> Floats:
    """(replies, findings), with NaN where a reply has no value."""
    columns = []
    for source in sources:
        readings = source.readings.read([(source.column, reply) for reply in batch.parsed], stage="")
        columns.append([np.nan if reading is None else reading.value for reading in readings])
    return np.array(columns, dtype=float).T


def _credit(sources: Sequence[Source], batch: Batch) -> list[float]:
    total = np.zeros(len(batch.draws))
    for source, values in zip(sources, _values(sources, batch).T, strict=True):
        if source.column.scale is Scale.AMOUNT:
            values = _relative(values, batch)
        total += matching(values[:, None], batch, source.by, source.is_across, only_down=source.column == REFUSAL)
    return list(total)


def _relative(amounts: Floats, batch: Batch) -> Floats:
    """As shares of their question's median, up to twice that, so that one wild amount does not drown a step."""
    questions = np.array([draw.group.id for draw in batch.draws])
    shares = np.empty_like(amounts)
    for question in set(questions):
        own = amounts[questions == question]
        given = np.abs(own[np.isfinite(own)])
        shares[questions == question] = own / ((np.median(given) if len(given) else 0) or 1)
    return shares.clip(-_WILDEST, _WILDEST)
