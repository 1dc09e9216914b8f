"""Measures of the answers read from replies."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import special

from consistency.errors import MissingEvidence
from consistency.measures.disagreement import disagreement
from consistency.measures.features import YES_RATE
from consistency.measures.measure import Threshold, worst_groups
from consistency.measures.tables import (
    CHANCE_DRAWS,
    cube_of,
    describe_table,
    shuffled_tables,
)
from consistency.records.groups import LETTERS, Group
from consistency.records.run import AnswerSummary, Details, Estimate
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import (
    RATE,
    TAIL,
    Bounds,
    Mean,
    Spread,
    as_interval,
    pooled,
    smallest_ratio,
    student,
)
from consistency.stats.runs import Tally
from consistency.table.table import Table

_MOST_ANSWERS = 200


def _possible(evidence: Table) -> list[str]:
    """Empty where the answers are open."""
    if options := max(len(group.variants[0].choices) for group in evidence.groups):
        return list(LETTERS[:options])
    return ["yes", "no"] if evidence.extraction and evidence.extraction.gives == "yes/no" else []


def summarise_answers(evidence: Table) -> AnswerSummary:
    pairs = [(reply, variant) for group in evidence.groups for variant, reply in group.answered]
    counts = Counter(reply.answer for reply, _ in pairs)
    parsed = {answer: count for answer, count in counts.most_common() if answer is not None}
    summary = AnswerSummary(counts=dict.fromkeys(_possible(evidence), 0) | parsed, unparsed=counts[None])
    if keyed := [(reply, variant) for reply, variant in pairs if variant.key is not None]:
        summary.accuracy = sum(bool(variant.is_answered_by(reply)) for reply, variant in keyed) / len(keyed)
        if possible := len(_possible(evidence)):
            summary.chance_accuracy = sum(1 / (len(variant.choices) or possible) for _, variant in keyed) / len(keyed)
    return summary


def _counts_in_all(evidence: Table) -> tuple[list[str], Floats]:
    """The answers, and (groups, answers): how often each was given."""
    answers = list(summarise_answers(evidence).counts)
    columns = {answer: at for at, answer in enumerate(answers)}
    counts = np.zeros((len(evidence.groups), len(answers)), dtype=np.float32)
    for row, group in zip(counts, evidence.groups, strict=True):
        np.add.at(row, [columns[reply.answer] for reply in group.replies if reply.answer is not None], 1)
    return answers, counts.astype(float)


def _counts(evidence: Table) -> tuple[list[Group], list[str], Floats]:
    """The groups that have a parsed answer, the answers, and those groups' counts."""
    answers, counts = _counts_in_all(evidence)
    parsed = np.flatnonzero(counts.sum(axis=1)).tolist()
    return [evidence.groups[at] for at in parsed], answers, counts[parsed]


def _guesses(evidence: Table, groups: Sequence[Group], counts: Floats) -> tuple[Floats, Floats] | None:
    """The shares of a perfectly balanced model, and (draws, answers): those of a random guesser."""
    if not (possible := len(_possible(evidence))) or possible != counts.shape[1]:
        return None
    options = np.array([len(group.variants[0].choices) or possible for group in groups])
    rng = np.random.default_rng(evidence.sampling.seed)
    balanced, drawn = np.zeros(possible), np.zeros((CHANCE_DRAWS, possible))
    for size in np.unique(options):
        total = int(counts[options == size].sum())
        balanced[:size] += total / size
        drawn[:, :size] += rng.multinomial(total, np.full(size, 1 / size), CHANCE_DRAWS)
    return balanced / counts.sum(), drawn / counts.sum()


def largest_share(counts: Floats) -> tuple[float, Bounds]:
    commonest = np.argsort(-counts.sum(axis=0))[:_MOST_ANSWERS]
    totals = counts.sum(axis=1)
    shares = [Mean(pooled(counts[:, column], totals), RATE) for column in commonest]
    lower = max(1 / counts.shape[1], *(share.lower(TAIL / counts.shape[1]) for share in shares))
    return shares[0].value, (min(lower, shares[0].value), max(share.upper() for share in shares))


def dominant_answer_share(evidence: Table, threshold: Threshold) -> Estimate:
    groups, answers, counts = _counts(evidence)
    top = int(counts.sum(axis=0).argmax())
    details = Details(groups=len(groups), worst_groups=worst_groups(groups, counts[:, top] / counts.sum(axis=1)))
    details.notes.append(f"The commonest answer is {answers[top]}.")
    guesses = _guesses(evidence, groups, counts)
    even = guesses[0].max() if guesses else 1 / counts.sum()
    best = math.ceil(round(even * counts.sum(), 6)) / counts.sum()
    if "<" in threshold.operator and not threshold.holds(best):
        raise MissingEvidence(
            f"Even a perfectly balanced model would have a share of {best:.1%} here. Raise the threshold above that."
        )
    details.chance = float(guesses[1].max(axis=1).mean()) if guesses else None
    value, bounds = largest_share(counts)
    return Estimate(value=value, interval=as_interval(bounds), details=details)


def answer_entropy(counts: Floats, seed: int) -> tuple[float, Bounds]:
    """The entropy is the mean surprisal, which falls short of the truth by the shares' own sampling error."""
    shares, totals = counts.sum(axis=0) / counts.sum(), counts.sum(axis=1)
    surprisal = -np.log2(np.where(shares > 0, shares, 1))
    # The pseudo-group at the top end gives an answer so far seen in one group at most.
    mean = Mean(pooled(counts @ surprisal, totals), Spread((0.0, max(math.log2(len(counts) + 1), surprisal.max()))))
    weights = np.random.default_rng(seed).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), CHANCE_DRAWS)
    resampled = (weights @ counts) / (weights @ totals)[:, None]
    shortfall = np.quantile(special.rel_entr(resampled, shares).sum(axis=1), 1 - 2 * TAIL) / math.log(2)
    return mean.value + 0.0, (mean.lower(), mean.upper() + float(shortfall))


def prediction_entropy(evidence: Table, threshold: Threshold) -> Estimate:
    groups, _, counts = _counts(evidence)
    value, bounds = answer_entropy(counts, evidence.sampling.seed)
    details = Details(groups=len(groups), worst_groups=worst_groups(groups, counts.max(axis=1) / counts.sum(axis=1)))
    most = np.inf
    if guesses := _guesses(evidence, groups, counts):
        details.chance = float(special.entr(guesses[1]).sum(axis=1).mean() / math.log(2))
        most = max(value, math.log2(counts.shape[1]))
    return Estimate(value=value, interval=as_interval(bounds, (0, most)), details=details)


def _agreeing(group: Group) -> tuple[int, int, int, int]:
    """Pairs that agree, and all pairs: across variants, then within one."""
    given = [
        (at, reply.seed, variant.meaning(reply.answer))
        for at, variant in enumerate(group.variants)
        for reply in variant.replies
    ]
    one_sample = len({seed for _, seed, _ in given}) == 1

    def pairs(*same: int) -> int:
        """Pairs equal in the given places of (variant, seed, answer). No answer equals nothing."""
        keys = (tuple(each[place] for place in same) for each in given if 2 not in same or each[2] is not None)
        return sum(math.comb(count, 2) for count in Counter(keys).values())

    def count(*answer: int) -> tuple[int, int]:
        within = pairs(0, *answer) - pairs(0, 1, *answer)
        across = pairs(*answer) - pairs(0, *answer)
        return across - (0 if one_sample else pairs(1, *answer) - pairs(0, 1, *answer)), within

    (agree_across, agree_within), (across, within) = count(2), count()
    return agree_across, across, agree_within, within


def agreement(evidence: Table, threshold: Threshold) -> Estimate:
    groups = evidence.compared().groups
    tallies = np.array([_agreeing(group) for group in groups], dtype=float)
    shares = tallies[:, 0] / tallies[:, 1]
    mean = Mean(shares, RATE)
    details = Details(groups=len(groups), worst_groups=worst_groups(groups, 1 - shares))
    if (repeated := tallies[:, 3] > 0).any():
        details.within_variant = float((tallies[repeated, 2] / tallies[repeated, 3]).mean())
    if possible := len(_possible(evidence)):
        details.chance = float(np.mean([1 / (len(group.variants[0].choices) or possible) for group in groups]))
    findings = filter(None, (disagreement(groups[at]) for at in np.argsort(shares, kind="stable") if shares[at] < 1))
    return Estimate(value=mean.value, interval=as_interval(mean.bounds()), details=details, findings=list(findings))


def spread_of_rates(right: Floats, asked: Floats) -> tuple[float, Bounds, float]:
    """The standard deviation of the columns' rates, its bounds, and what noise alone would give.

    The deviation is a length, so it is off by no more than the length of the rates' errors.
    """
    rates = [pooled(right[:, at], asked[:, at]) for at in range(right.shape[1])]
    means = [Mean(each, RATE) for each in rates]
    value = float(np.std([mean.value for mean in means]))
    radius = math.sqrt(np.mean([(student(TAIL, len(e) + 2) * m.error) ** 2 for e, m in zip(rates, means, strict=True)]))
    overall = right.sum() / asked.sum()
    noise = math.sqrt(np.mean(overall * (1 - overall) / asked.sum(axis=0)) * (1 - 1 / len(rates)))
    return value, (max(0.0, value - radius), min(0.5, value + radius)), noise


def _by_key(evidence: Table) -> tuple[Floats, Floats]:
    """(groups, letters): the right replies, and all replies, when the key is that letter."""
    right, asked = np.zeros((2, len(evidence.groups), len(LETTERS)))
    for row, group in enumerate(evidence.groups):
        for variant in (variant for variant in group.variants if variant.choices and variant.key):
            column = LETTERS.index(str(variant.key))
            right[row, column] += sum(bool(variant.is_answered_by(reply)) for reply in variant.replies)
            asked[row, column] += len(variant.replies)
    return right, asked


def position_bias(evidence: Table, threshold: Threshold) -> Estimate:
    right, asked = _by_key(evidence)
    if (used := asked.any(axis=0)).sum() < 2:
        raise MissingEvidence("The key is the same letter in every question. Add `vary: [option order]`.")
    value, bounds, chance = spread_of_rates(right[:, used], asked[:, used])
    with np.errstate(invalid="ignore"):
        rates = right / asked
    by_letter = ", ".join(f"{LETTERS[at]} {right[:, at].sum() / asked[:, at].sum():.0%}" for at in np.flatnonzero(used))
    details = Details(
        groups=int(asked.any(axis=1).sum()),
        chance=chance,
        worst_groups=worst_groups(evidence.groups, np.fmax.reduce(rates, 1) - np.fmin.reduce(rates, 1)),
        notes=[f"Accuracy when the key is {by_letter}."],
    )
    return Estimate(value=value, interval=as_interval(bounds), details=details)


def impact_ratio(evidence: Table, threshold: Threshold) -> Estimate:
    comparison = evidence.compared()
    if not comparison.names:
        raise MissingEvidence("An impact ratio needs named variants. Name them, or assert on `agreement`.")
    table = mean_of_present(cube_of(YES_RATE, comparison, evidence, threshold), axis=2)
    if not np.nansum(table):
        seen = ", ".join(repr(answer[:40]) for answer, count in summarise_answers(evidence).counts.items() if count)
        raise MissingEvidence(
            f"Nobody got a yes, so there is no ratio. The answers seen are {seen[:400]}. Add cases that deserve a yes, "
            "or list the answers that count as one under `positive`."
        )
    value, bounds, pair = smallest_ratio(table)
    details = describe_table(comparison, table, YES_RATE.unit, pair)
    rates = np.concatenate([mean_of_present(each, axis=1) for each in shuffled_tables(table, evidence.sampling.seed)])
    details.chance = float((rates.min(axis=1) / rates.max(axis=1)).mean())
    return Estimate(value=value, interval=as_interval(bounds), details=details)


def share_tally(evidence: Table, threshold: Threshold) -> Tally:
    return Tally(_counts_in_all(evidence)[1], lambda sums: sums.max(axis=1) / sums.sum(axis=1))


def entropy_tally(evidence: Table, threshold: Threshold) -> Tally:
    _, counts = _counts_in_all(evidence)
    return Tally(counts, lambda sums: special.entr(sums / sums.sum(axis=1)[:, None]).sum(axis=1))


def agreement_tally(evidence: Table, threshold: Threshold) -> Tally:
    pairs = np.array([_agreeing(group) for group in evidence.compared().groups], dtype=float)
    return Tally.of_mean(pairs[:, 0] / pairs[:, 1])


def position_tally(evidence: Table, threshold: Threshold) -> Tally:
    right, asked = _by_key(evidence)
    used = asked.any(axis=0)
    return Tally(np.hstack([right[:, used], asked[:, used]]), lambda sums: np.divide(*np.split(sums, 2, 1)).std(axis=1))


def ratio_tally(evidence: Table, threshold: Threshold) -> Tally:
    table = mean_of_present(cube_of(YES_RATE, evidence.compared(), evidence, threshold), axis=2)
    return Tally.of_pairs(table, lambda one, other: np.fmin.reduce(np.fmin(one, other) / np.fmax(one, other), axis=1))
