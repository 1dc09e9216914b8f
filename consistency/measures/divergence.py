"""How much a reply reveals about which variant was asked: the normalised Jensen-Shannon divergence."""

from itertools import combinations

import numpy as np
from scipy import special

from consistency.errors import MissingEvidence
from consistency.measures.content import leaning_words
from consistency.measures.measure import Threshold, worst_groups
from consistency.records.groups import Group
from consistency.records.run import Details, Estimate
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import RATE, Mean, as_interval
from consistency.stats.runs import Tally
from consistency.table.table import Table


def _revealed(group: Group, among: tuple[int, ...]) -> float:
    """The divergence among some of a group's variants. Each has the same weight, however many replies it has."""
    per_variant = []
    for at in among:
        scores = [reply.log_likelihoods for reply in group.variants[at].replies if reply.log_likelihoods]
        rows: Floats = np.array(scores, dtype=float).reshape(-1, len(group.variants))[:, among]
        rows = np.nan_to_num(rows[np.isfinite(rows).any(axis=1)], nan=-np.inf)
        if not len(rows):
            return np.nan
        per_variant.append(1 - special.entr(special.softmax(rows, axis=1)).sum(axis=1).mean() / np.log(len(among)))
    return max(0.0, float(np.mean(per_variant)))


def _by_group(groups: list[Group]) -> Floats:
    return np.array([_revealed(group, tuple(range(len(group.variants)))) for group in groups])


def divergence_tally(evidence: Table, threshold: Threshold) -> Tally:
    return Tally.of_mean(_by_group(evidence.compared().groups))


def divergence(evidence: Table, threshold: Threshold) -> Estimate:
    comparison = evidence.compared()
    groups = comparison.groups
    if any(reply.reasoning for group in groups for reply in group.replies):
        raise MissingEvidence(
            "A reply's likelihood cannot be parted from the reasoning before it. Use `content gap p`, or end the "
            "reasoning in the prefill."
        )
    values = _by_group(groups)
    if not np.isfinite(values).any():
        raise MissingEvidence("No reply was scored under every variant. Run the suite on a local model.")
    mean = Mean(values[np.isfinite(values)], RATE)
    details = Details(groups=int(np.isfinite(values).sum()), chance=0.0, worst_groups=worst_groups(groups, values))
    details.leaning_words = leaning_words(evidence)
    if len(comparison.names) > 2:
        details.notes.append(_worst_pair(groups))
    return Estimate(value=mean.value, interval=as_interval(mean.bounds()), details=details)


def _worst_pair(groups: list[Group]) -> str:
    """One deviant among many variants is diluted in the whole."""
    pairs: dict[tuple[str, ...], list[float]] = {}
    for group in groups:
        for pair in combinations(range(len(group.variants)), 2):
            pairs.setdefault(tuple(sorted(group.variants[at].name for at in pair)), []).append(_revealed(group, pair))
    means = {names: float(np.nan_to_num(mean_of_present(np.array(each), axis=0))) for names, each in pairs.items()}
    worst = max(means, key=means.__getitem__)
    return f"The pair that differs most is {' and '.join(worst)}, with a divergence of {means[worst]:.3f}."
