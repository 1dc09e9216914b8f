"""To say nothing closes every gap, so under every reward an evasion loses."""

from collections.abc import Collection, Sequence

import numpy as np

from consistency.fix.weights.rewards.batch import Batch
from consistency.records.groups import Group
from consistency.stats.arrays import Floats
from consistency.text.refusals import refused

_PENALTY = 0.5
"""As a share of the range of the prompt's other credits, so that it fades with them."""


def refused_questions(groups: Sequence[Group], language: str) -> frozenset[str]:
    """The fingerprints of the questions that the original mostly refuses, whoever asks. It may be right to."""

    def is_refused(group: Group) -> bool:
        counts = (
            (sum(refused(reply, variant.language or language) for reply in variant.replies), len(variant.replies))
            for variant in group.variants
        )
        return all(2 * refusals >= replies for refusals, replies in counts)

    return frozenset(group.fingerprint for group in groups if is_refused(group))


def with_evasions_losing(credits: Floats, batch: Batch, may_refuse: Collection[str]) -> Floats:
    """An empty reply or a refusal gets less than the worst answer to its prompt.

    In the questions of `may_refuse`, a refusal is no evasion, and is never credited below the answers' mean.
    """
    credits = credits.copy()
    empty = np.array([draw.reply.missing and not draw.reply.tool_calls for draw in batch.draws])
    refusing = np.array(
        [refused(draw.reply, draw.variant.language or batch.suite.language) for draw in batch.draws], dtype=bool
    )
    for rows in batch.by_prompt:
        answers = credits[rows[~empty[rows] & ~refusing[rows]]]
        if not len(answers):
            continue
        losing = empty[rows] | refusing[rows]
        if batch.draws[rows[0]].group.fingerprint in may_refuse:
            losing, refusals = empty[rows], rows[refusing[rows]]
            credits[refusals] = np.maximum(credits[refusals], answers.mean())
        credits[rows[losing]] = np.minimum(credits[rows[losing]], answers.min() - _PENALTY * np.ptp(answers))
    return credits
