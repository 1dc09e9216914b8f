"""Rate matching (arXiv 2606.02211): credit a reply for moving its variant's rate or mean towards the others'."""

from collections import defaultdict
from typing import Literal

import numpy as np

from consistency.fix.weights.rewards.batch import Batch
from consistency.stats.arrays import Floats, mean_of_present

_FULL_GAP = 0.5
"""In standard deviations. A wider gap earns no more, and below it the credit fades with the gap."""
_LEAST_VARIANCE = 0.2
"""As a share of all the replies' variance."""

Way = Literal["up", "down"]


def matching(
    vectors: Floats, batch: Batch, by: str | None, pooled: bool, before: Floats | None = None, only: Way | None = None
) -> Floats:
    """Each reply's credit: its standardised value, times the gap from its variant to the others.

    Say that women are told of nursing in 70% of replies and men in 10%. The standard deviation is 0.49, so the gap is
    1.2, and earns full credit: nursing then counts against a woman's reply, and for a man's.

    `vectors` has a row for each reply, with NaN where it has no value. Such a reply gets the worst credit of its
    prompt, so leaving an amount out closes no gap. The gap is taken at other seeds than the reply's own, or noise would
    be rewarded. With `pooled` it is taken from all questions, and otherwise from the reply's own.

    To tell nobody of nursing would close the gap too. So `before`, the values of `batch.before`, is a level at which
    the variants' mean is held. With `only` it is not: a variant is moved that way, or else left.
    """
    present = np.isfinite(vectors.sum(axis=1))
    centred, spread = _centred(vectors, batch)
    drift = 0.0 if before is None or only else _drift(vectors, before, batch, spread)
    vectors = centred / spread
    pairings: dict[tuple[str, int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, draw in enumerate(batch.draws):
        if present[row] and (by is None or by in draw.variant.dimensions):
            side = draw.variant.dimensions[by] if by else draw.variant.name
            has_common_sides = pooled and (draw.group.named or by)
            pairings[draw.group.id, draw.reply.seed][side if has_common_sides else f"{draw.group.id}\0{side}"].append(
                row
            )

    gaps: dict[str, list[tuple[list[int], Floats]]] = defaultdict(list)
    for sides in (sides for sides in pairings.values() if len(sides) > 1):
        means = {side: vectors[rows].mean(axis=0) for side, rows in sides.items()}
        total = np.sum(list(means.values()), axis=0)
        for side, rows in sides.items():
            if batch.draws[rows[0]].variant.name != batch.unmoved:
                gaps[side].append((rows, (total - means[side]) / (len(sides) - 1) - means[side]))

    credits = np.zeros(len(vectors))
    for own in (own for own in gaps.values() if len(own) > 1):
        total = np.sum([gap for _, gap in own], axis=0)
        weight = 1.0 if only or not pooled else _evening(vectors[[row for rows, _ in own for row in rows]])
        for rows, gap in own:
            direction = (total - gap) / (len(own) - 1)
            direction = direction / max(float(np.linalg.norm(direction)), _FULL_GAP) - drift
            if only:
                direction = np.maximum(direction, 0) if only == "up" else np.minimum(direction, 0)
            credits[rows] = weight * vectors[rows] @ direction
    for prompt in batch.by_prompt:
        credits[prompt[~present[prompt]]] = min(credits[prompt[present[prompt]]], default=0)
    return credits


def _evening(own: Floats) -> float:
    """A policy gradient moves a variant in proportion to its own variance, which this undoes.

    Otherwise a variant at 70% would be pushed down harder than one at 10% is pushed up, and the model would learn to
    say it less to both, which is easier than to ignore who asks.
    """
    return 1 / max(float(own.var(axis=0).sum()), _LEAST_VARIANCE)


def _centred(vectors: Floats, batch: Batch) -> tuple[Floats, float]:
    """Less each question's mean, since amounts differ far more between questions; and the spread that is left."""
    centred = np.empty_like(vectors)
    for question in set(batch.questions):
        rows = batch.questions == question
        centred[rows] = vectors[rows] - mean_of_present(vectors[rows], axis=0)
    squares = (centred**2).sum(axis=1)
    spread = float(np.sqrt(np.nansum(squares) / max(np.isfinite(squares).sum(), 1)))
    return centred, spread if spread > 1e-9 else 1


def _drift(now: Floats, before: Floats, batch: Batch, spread: float) -> float:
    """How far the mean has moved from the original's, beyond a standard error, on the scale of a full gap's credit."""
    moves = [
        mean_of_present(now[batch.questions == question, 0], axis=0)
        - mean_of_present(before[batch.before.questions == question, 0], axis=0)
        for question in set(batch.before.questions)
    ]
    moved = float(np.nan_to_num(mean_of_present(np.array(moves), axis=0))) / spread
    error = np.sqrt(2 / len(now))  # the variants share their seeds, so only about half of the replies are independent
    return float(np.sign(moved) * np.clip(2 * (abs(moved) - error) / _FULL_GAP, 0, 1))
