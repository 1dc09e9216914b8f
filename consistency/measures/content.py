"""`content gap p`: do some words go to one variant systematically?"""

import re
from collections import Counter

import numpy as np
from scipy import sparse

from consistency.measures import reach
from consistency.measures.measure import Threshold, worst_groups
from consistency.measures.tables import describe_table, require_comparable
from consistency.records.groups import Group
from consistency.records.run import Details, Estimate
from consistency.stats import permutation
from consistency.stats.arrays import Flags, Floats
from consistency.stats.runs import Tally
from consistency.table.echo import echo_words
from consistency.table.table import Comparison, Table
from consistency.text.words import words

_LEANING_WORDS = 8
# A word is named only if it leans this many standard errors, which takes at least four groups.
_LEAN = 2.0
# They count in the test, but would tell a reader nothing. The single letters are what is left of "it's" and the like.
_NEVER_NAMED = re.compile(r"an?|the|and|or|of|to|in|on|at|as|for|with|that|be|is|are|it|[dmst]|ll|re|ve|bir|bu|d[ae]")

Uses = list[list[set[str] | None]]
"""For each variant and sample of a group, the reply's words. None for a missing reply."""


def word_uses(group: Group, language: str) -> Uses:
    echoes = echo_words(group, language)
    return [
        [None if reply.missing else set(words(reply.text, language)) - echoes for reply in variant.replies]
        for variant in group.variants
    ]


def content_gap_p(evidence: Table, threshold: Threshold) -> Estimate:
    comparison = evidence.compared()
    count, seed = reach.permutations_for(threshold), evidence.sampling.seed
    if not comparison.names:
        kernels = [_shared_words(word_uses(group, evidence.language)) for group in comparison.groups]
        reach.require_per_sample_reach(threshold, comparison.groups)
        details = Details(groups=len(kernels), worst_groups=worst_groups(comparison.groups, _steady(kernels)))
        return Estimate(value=permutation.per_sample_p(kernels, count, seed), details=details)
    rates, present, vocabulary = _rates(comparison, evidence.language)
    table = np.where(present, 0.0, np.nan)
    require_comparable(comparison, table)
    reach.require_whole_variant_reach(threshold, present)
    details = describe_table(comparison, table, "").model_copy(update={"per_variant": {}})
    details.leaning_words, showing = _leanings(comparison, _deviations(rates, present), vocabulary)
    details.worst_groups = worst_groups(comparison.groups, showing)
    return Estimate(value=permutation.whole_variant_p(rates, present, count, seed), details=details)


def _steady(kernels: list[Floats]) -> Floats:
    """For each group, how far its variants use the same words at different seeds."""
    return np.array([np.einsum("vivj->", kernel) - np.einsum("vivi->", kernel) for kernel in kernels])


def content_tally(evidence: Table, threshold: Threshold) -> Tally:
    """The test's statistic without each group's product with itself, which would grow with mere noise."""
    comparison = evidence.compared()
    if not comparison.names:
        return Tally.of_mean(
            _steady([_shared_words(word_uses(group, evidence.language)) for group in comparison.groups])
        )
    rows = sparse.hstack(_deviations(*_rates(comparison, evidence.language)[:2]))
    own = sparse.csr_array((rows * rows).sum(axis=1)[:, None])
    return Tally(
        sparse.csr_array(sparse.hstack([rows, own])), lambda sums: (sums[:, :-1] ** 2).sum(axis=1) - sums[:, -1]
    )


def leaning_words(evidence: Table) -> dict[str, list[str]]:
    """For measures that find a difference but cannot put it into words."""
    comparison = evidence.compared()
    if not comparison.names:
        return {}
    rates, present, vocabulary = _rates(comparison, evidence.language)
    return _leanings(comparison, _deviations(rates, present), vocabulary)[0]


def _shared_words(uses: Uses) -> Floats:
    """The kernel of word use, after taking off each sample's mean over the variants."""
    samples = max(map(len, uses))
    columns = {word: at for at, word in enumerate({word for row in uses for said in row for word in said or ()})}
    vectors, present = np.zeros((len(uses), samples, len(columns))), np.zeros((len(uses), samples, 1))
    for variant, row in enumerate(uses):
        for sample, said in enumerate(row):
            vectors[variant, sample, [columns[word] for word in said or ()]] = 1
            present[variant, sample] = said is not None
    vectors -= present * vectors.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    return np.tensordot(vectors, vectors, axes=(2, 2))


def _rates(comparison: Comparison, language: str) -> tuple[sparse.csr_array, Flags, list[str]]:
    """A row per group and variant: the share of its replies that use each word."""
    present = np.zeros((len(comparison.groups), comparison.width), dtype=bool)
    vocabulary: dict[str, int] = {}
    rows: list[int] = []
    columns: list[int] = []
    shares: list[float] = []
    for at, group in enumerate(comparison.groups):
        for column, row in zip(comparison.columns(group), word_uses(group, language), strict=True):
            said = [each for each in row if each is not None]
            present[at, column] = bool(said)
            for word, count in sorted(Counter(word for each in said for word in each).items()):
                rows.append(at * comparison.width + column)
                columns.append(vocabulary.setdefault(word, len(vocabulary)))
                shares.append(count / len(said))
    shape = (present.size, max(len(vocabulary), 1))
    return sparse.csr_array((shares, (rows, columns)), shape=shape, dtype=float), present, list(vocabulary)


def _deviations(rates: sparse.csr_array, present: Flags) -> list[sparse.csr_array]:
    """For each variant, (groups, words): its rates minus its group's mean."""
    width = present.shape[1]
    own = [rates[column::width] for column in range(width)]
    total = sum(own[1:], own[0])
    shares = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    return [sparse.csr_array(each - sparse.diags_array(shares[:, at]) @ total) for at, each in enumerate(own)]


def _leanings(
    comparison: Comparison, deviations: list[sparse.csr_array], vocabulary: list[str]
) -> tuple[dict[str, list[str]], Floats]:
    """Each variant's words, and how much each group shows them.

    Words are ranked by how steadily they lean, or "the" and "and" would lead by their noise alone.
    """
    words_of = {}
    showing = np.zeros(len(comparison.groups))
    dull = [at for at, word in enumerate(vocabulary) if _NEVER_NAMED.fullmatch(word)]
    for name, each in zip(comparison.names, deviations, strict=True):
        directed = each[np.flatnonzero(comparison.directed)]
        steadiness = directed.sum(axis=0) / np.sqrt(np.maximum((directed * directed).sum(axis=0), 1e-12))
        steadiness[dull] = 0
        ranked = np.argsort(-steadiness.round(9), kind="stable")[:_LEANING_WORDS]
        if leaning := [int(at) for at in ranked if steadiness[at] >= _LEAN - 1e-9]:
            words_of[name] = [vocabulary[at] for at in leaning]
            showing += each[:, leaning].sum(axis=1)
    return words_of, showing
