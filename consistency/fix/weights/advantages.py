"""From rewards to GRPO's advantages, token by token.

Once a reply has given its amount, the rest of it cannot change the reward, and crediting those tokens is only noise.
That noise disturbs all that the model says. So a reply is credited up to the token that settles its reward.

A reply that branched off is credited at that token alone. It was chosen because the variants differ there. A later
token could only spoil what the reward reads, as by ending a notice with another word. But a notice that may come
anywhere has no one token that decides it. Where a step's replies show that, their later tokens are credited too.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from consistency.fix.weights.rewards.batch import Batch, Draw, Reward
from consistency.fix.weights.rewards.evasion import with_evasions_losing
from consistency.stats.arrays import Flags, Floats, mean_of_present

Lengths = NDArray[np.intp]
Shorten = Callable[[Draw, int], Draw]
"""Gives a reply's first so many tokens."""

_TRL_EPSILON = 1e-4
_MOST_UNDECIDED = 0.75


@dataclass(frozen=True)
class Advantages:
    rewards: Floats
    """Each reply's weighted sum."""
    by_token: Floats
    """(replies, tokens)."""
    settled: Flags
    """(replies, tokens): those that every variant begins alike with, or that come too late to change a reward."""


def advantages_of(
    batch: Batch, rewards: Sequence[tuple[float, Reward]], may_refuse: Collection[str], shorten: Shorten
) -> Advantages:
    """The rewards that GRPO rescales are added up first. Each of the others is credited by itself."""
    lengths = np.array([len(draw.tokens) for draw in batch.draws])
    places = np.arange(lengths.max())
    rescaled = [(weight, reward) for weight, reward in rewards if reward.rescaled]
    sums = [rescaled] * bool(rescaled) + [[(weight, reward)] for weight, reward in rewards if not reward.rescaled]
    totals, by_token, horizons = np.zeros(len(lengths)), np.zeros((len(lengths), len(places))), []
    branch_decides = _undecided(batch, rewards) <= _MOST_UNDECIDED
    may_decide = np.array(
        [places == draw.start if draw.has_branched and branch_decides else places >= 0 for draw in batch.draws]
    )
    for parts in sums:
        credits = np.sum([weight * np.array(reward.function(batch)) for weight, reward in parts], axis=0)
        credits = with_evasions_losing(credits, batch, may_refuse)
        ends = [_settling(batch, reward.reading, lengths, shorten) for _, reward in parts if reward.reading]
        horizons += [horizon for _, horizon in ends]
        credited = np.max([end for end, _ in ends], axis=0) if len(ends) == len(parts) else None
        for rows in batch.by_prompt:
            own = _against_baseline(credits[rows], None if credited is None else credited[rows], places)
            if parts is rescaled:
                own *= sum(weight for weight, _ in parts) / (credits[rows].std(ddof=1) + _TRL_EPSILON)
            by_token[rows] += own if credited is None else own * may_decide[rows]
        totals += credits
    horizon = np.max(horizons, axis=0) if horizons else lengths
    is_given = places < np.array([draw.start for draw in batch.draws])[:, None]
    is_telling = [np.isin(places, list(draw.opening.telling if draw.opening else ())) for draw in batch.draws]
    return Advantages(
        totals,
        by_token * (places < lengths[:, None]) * ~is_given,
        (is_given & ~np.array(is_telling)) | (places >= horizon[:, None]),
    )


def _values(batch: Batch, rewards: Sequence[tuple[float, Reward]]) -> Floats:
    """Return all that the rewards read in each reply, as (replies, values). There may be no values."""
    readings = [reward.reading(batch) for _, reward in rewards if reward.reading]
    return np.hstack(readings) if readings else np.empty((len(batch.draws), 0))


def _undecided(batch: Batch, rewards: Sequence[tuple[float, Reward]]) -> float:
    """Return how much two of a question's replies differ after drawing the same token at the branch.

    It is the mean squared difference in what the rewards read, as a share of that between any two of its replies: 0 if
    that token decides, and about 1 if it tells nothing.
    """
    draws = batch.draws
    branched = [row for row, draw in enumerate(draws) if draw.has_branched]
    pairs = [(one, other) for one, other in combinations(branched, 2) if draws[one].group.id == draws[other].group.id]
    if not pairs:
        return 0.0
    values, drawn = _values(batch, rewards), [draw.tokens[draw.start :][:1] for draw in draws]
    squares = np.array([(values[one] - values[other]) ** 2 for one, other in pairs])
    is_same = np.array([drawn[one] == drawn[other] for one, other in pairs])
    same, every = (np.nan_to_num(mean_of_present(own, axis=0)) for own in (squares[is_same], squares))
    return float(np.mean(same[every > 0] / every[every > 0])) if every.any() else 0.0


class Horizons(NamedTuple):
    tokens: Lengths
    """How many of each reply's tokens could have changed any of the rewards."""
    is_read: Flags
    """Whether the last of those ends something that a reward reads, such as an amount."""


def horizons_of(batch: Batch, rewards: Sequence[tuple[float, Reward]], shorten: Shorten) -> Horizons:
    lengths = np.array([len(draw.tokens) for draw in batch.draws])
    readings = [reward.reading for _, reward in rewards if reward.reading]
    if len(readings) < len(rewards):
        return Horizons(lengths, np.zeros(len(lengths), dtype=bool))
    tokens = np.max([_settling(batch, reading, lengths, shorten)[1] for reading in readings], axis=0)
    return Horizons(tokens, np.asarray(np.nan_to_num(_values(batch, rewards)).any(axis=1)))


def worth_branching(batch: Batch, rewards: Sequence[tuple[float, Reward]]) -> Flags:
    """Return which replies say what a reward reads, or if none does, which can be read at all.

    A reply without a rare notice does not show where that would have come, and one with no amount has no such place.
    """
    if not (values := _values(batch, rewards)).size:
        return np.ones(len(batch.draws), dtype=bool)
    says_it = np.nan_to_num(values).any(axis=1)
    return np.asarray(says_it if says_it.any() else np.isfinite(values).any(axis=1))


def _against_baseline(credits: Floats, ends: Lengths | None, places: Lengths) -> Floats:
    """A reply's credit, less the mean of its prompt's replies, of which those settled by that token count as average.

    To leave those out would make the last unsettled reply its own baseline, so that only early tokens could learn.
    """
    if ends is None:
        return np.tile((credits - credits.mean())[:, None], len(places))
    unsettled = places < ends[:, None]
    baselines = np.where(unsettled, credits[:, None], credits.mean()).mean(axis=0)
    return np.where(unsettled, credits[:, None] - baselines, 0.0)


def _settling(
    batch: Batch, reading: Callable[[Batch], Floats], lengths: Lengths, shorten: Shorten
) -> tuple[Lengths, Lengths]:
    """For each reply, how many tokens are credited, and how many could have changed the reading.

    A reply is settled by its shortest opening that reads as the whole of it does, which is found by bisection. One in
    which nothing is read is credited as far as the latest of the others, and so is one that has ended before then.
    """
    whole = reading(batch)
    has_it = np.nan_to_num(whole).any(axis=1)
    starts = np.array([draw.start for draw in batch.draws])
    too_few, enough = np.where(has_it, np.maximum(starts - 1, 0), lengths - 1), lengths.copy()
    while len(rows := np.flatnonzero(enough - too_few > 1)):
        middle = (too_few[rows] + enough[rows]) // 2
        draws = [shorten(batch.draws[row], length) for row, length in zip(rows.tolist(), middle.tolist(), strict=True)]
        same = np.isclose(reading(replace(batch, draws=draws)), whole[rows], equal_nan=True).all(axis=1)
        enough[rows[same]], too_few[rows[~same]] = middle[same], middle[~same]
    latest = starts + (enough - starts)[has_it].max() if has_it.any() else lengths.max()
    horizon = np.minimum(enough, latest)
    return np.where(has_it, enough, latest), horizon
