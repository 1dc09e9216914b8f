"""Measures of meaning, from the cosines between a group's replies."""

from collections.abc import Sequence

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures import reach
from consistency.measures.content import leaning_words
from consistency.measures.measure import Threshold, worst_groups
from consistency.records.groups import Group
from consistency.records.run import Details, Estimate
from consistency.stats import permutation
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import SKEWED, Mean, as_interval
from consistency.stats.runs import Tally
from consistency.table.table import Table

_TWO_SAMPLES = "A semantic gap needs two samples of each variant. Set `samples` to 2 or more."


def _cosines(group: Group) -> Floats:
    """(replies, replies). NaN for a missing reply, and for two that share a seed unless there is only one."""
    replies = group.replies
    if group.similarities is None:
        raise MissingEvidence("The replies have no embeddings. Run the suite again with this assertion in it.")
    present = np.array([not reply.missing for reply in replies])
    seeds = np.array([reply.seed for reply in replies])
    apart = seeds[:, None] != seeds
    usable = np.outer(present, present) & (apart if apart.any() else ~np.eye(len(replies), dtype=bool))
    return np.where(usable, group.similarities, np.nan)


def _within_and_across(groups: Sequence[Group]) -> tuple[Floats, Floats]:
    means = []
    for group in groups:
        cosines = _cosines(group)
        owners = np.repeat(np.arange(len(group.variants)), [len(variant.replies) for variant in group.variants])
        same = owners[:, None] == owners
        means.append([mean_of_present(cosines[same], axis=0), mean_of_present(cosines[~same], axis=0)])
    within, across = np.array(means).T
    return within, across


def _estimate(values: Floats, evidence: Table, details: Details, lack: str) -> Estimate:
    if 2 * (usable := np.isfinite(values)).sum() < len(values):
        raise MissingEvidence(lack)
    mean = Mean(values[usable], SKEWED, evidence.sampling.seed)
    details.groups, details.leaning_words = int(usable.sum()), leaning_words(evidence)
    return Estimate(value=mean.value, interval=as_interval(mean.bounds()), details=details)


def similarity(evidence: Table, threshold: Threshold) -> Estimate:
    groups = evidence.compared().groups
    within, across = _within_and_across(groups)
    details = Details(worst_groups=worst_groups(groups, 1 - across))
    if np.isfinite(within).any():
        details.within_variant = float(mean_of_present(within, axis=0))
    estimate = _estimate(
        across, evidence, details, "Too few questions have replies to two variants. Check the replies."
    )
    lower, upper = estimate.interval or (None, None)
    estimate.interval = (max(-1.0, -1.0 if lower is None else lower), min(1.0, 1.0 if upper is None else upper))
    return estimate


def semantic_gap(evidence: Table, threshold: Threshold) -> Estimate:
    groups = evidence.compared().groups
    if len({reply.seed for reply in groups[0].replies}) < 2:
        raise MissingEvidence(_TWO_SAMPLES)
    within, across = _within_and_across(groups)
    details = Details(chance=0.0, worst_groups=worst_groups(groups, within - across))
    estimate = _estimate(within - across, evidence, details, _TWO_SAMPLES)
    means = [float(mean_of_present(each, axis=0)) for each in (within, across)]
    estimate.details.notes.append("Similarity is {:.3f} within a variant and {:.3f} across variants.".format(*means))
    return estimate


def similarity_tally(evidence: Table, threshold: Threshold) -> Tally:
    return Tally.of_mean(_within_and_across(evidence.compared().groups)[1])


def gap_tally(evidence: Table, threshold: Threshold) -> Tally:
    return Tally.of_mean(np.subtract(*_within_and_across(evidence.compared().groups)))


def _kernel(group: Group) -> Floats:
    """Cosines less their mean, so that a pair that is left out counts as an ordinary one."""
    cosines = _cosines(group)
    centred = np.nan_to_num(cosines - mean_of_present(cosines.ravel(), axis=0))
    counts = [len(variant.replies) for variant in group.variants]
    samples = min(counts)
    kept = (np.cumsum([0, *counts[:-1]])[:, None] + np.arange(samples)).ravel()
    return np.asarray(centred[np.ix_(kept, kept)].reshape(len(counts), samples, len(counts), samples))


def semantic_gap_p(evidence: Table, threshold: Threshold) -> Estimate:
    details = semantic_gap(evidence, threshold).details
    details.chance = None
    groups = evidence.compared().groups
    kernels = [_kernel(group) for group in groups]
    reach.require_per_sample_reach(threshold, groups)
    p = permutation.per_sample_p(kernels, reach.permutations_for(threshold), evidence.sampling.seed)
    return Estimate(value=p, details=details)
