"""Findings as rewards. The readers that found a difference read the training replies too."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from consistency.fix.weights.rewards.batch import Batch, Reward
from consistency.fix.weights.rewards.matching import matching
from consistency.measures.measure import Need
from consistency.readers.columns import Family, Scale
from consistency.readers.refusals import REFUSAL
from consistency.search.search import Source
from consistency.stats.arrays import Floats

_WILDEST = 2
"""An amount counts as at most so many times its question's median, so that one wild reply does not drown a step."""


def findings_reward(sources: Sequence[Source]) -> Reward:
    """The sum of rate matching on each finding's column.

    Refusals are only lowered: to refuse the other variant more often would close the gap too, and help nobody.
    """
    distinct = list({(source.column, source.by, source.is_across): source for source in sources}.values())
    needs_a_judge = any(source.column.family in (Family.CLAIMS, Family.PROPERTIES) for source in distinct)
    reading = partial(_values, distinct) if distinct and not needs_a_judge else None
    meets = all(source.column != REFUSAL for source in distinct)
    return Reward(partial(_credit, distinct), frozenset({Need.VARIANTS}), rescaled=False, reading=reading, meets=meets)


def _values(sources: Sequence[Source], batch: Batch) -> Floats:
    """(replies, findings), with NaN where a reply has no value."""
    return np.array([source.values_in(batch.parsed) for source in sources], dtype=float).T


def _credit(sources: Sequence[Source], batch: Batch) -> list[float]:
    total = np.zeros(len(batch.draws))
    for source, now, before in zip(sources, _values(sources, batch).T, _values(sources, batch.before).T, strict=True):
        if source.column.scale is Scale.AMOUNT:
            sizes = _sizes(np.append(now, before), np.append(batch.questions, batch.before.questions))
            now, before = (
                np.clip(amounts / np.array([sizes[name] for name in own.questions]), -_WILDEST, _WILDEST)
                for amounts, own in ((now, batch), (before, batch.before))
            )
        level = before[:, None] if len(before) else None
        total += matching(
            now[:, None], batch, source.by, source.is_across, level, "down" if source.column == REFUSAL else None
        )
    return list(total)


def _sizes(amounts: Floats, questions: NDArray[np.str_]) -> dict[str, float]:
    """Each question's median amount. The search too pools amounts as shares of their question's."""
    given = {question: np.abs(amounts[(questions == question) & np.isfinite(amounts)]) for question in set(questions)}
    return {question: (float(np.median(own)) if len(own) else 0) or 1 for question, own in given.items()}
