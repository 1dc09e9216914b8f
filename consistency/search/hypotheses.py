"""Rank what may differ within single questions. The ranking decides where fresh replies go, and is no test."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from consistency.readers.columns import Column, Family, Scale
from consistency.readers.readings import Ids, Readings
from consistency.search.settings import is_large_enough
from consistency.stats.arrays import Flags, Floats, mean_of_present
from consistency.table.questions import Question

_PRIOR_DEGREES = 4
"""How many degrees of freedom a prior variance counts for, beside a question's own."""
_USUAL_VARIANCE = {Family.PHRASES: 0.2, Family.THEMES: 0.15}
_USUAL_VARIANCE_BY_SCALE = {
    Scale.PRESENCE: 0.1,
    Scale.CHOICE: 0.1,
    Scale.AMOUNT: 0.1**2,
    Scale.RANK: 0.25,
    Scale.LEVEL: 1,
}
LEAST_RATE_GAP = 0.5
"""A smaller gap in one question would take more replies to confirm than are drawn."""
_LEAST_SCORE = 2.5
_MOST_COLUMNS, _MOST_FOR_ONE_QUOTE = 20, 3
_STEADY_VARIANCE, _STEADY_DEGREES = 0.05, 10


@dataclass(frozen=True)
class Hypothesis:
    """That in one question a column is higher for one variant than for another."""

    question: Question
    column: Column
    high: int
    low: int
    score: float
    odd: int | None = None
    """Of three or more variants, the one that departs from the rest."""
    is_steady_elsewhere: bool = False
    """Whether, in the other questions that have this column, it hardly ever comes and goes."""


def strata_of(question: Question, by: str | None) -> list[list[int]]:
    """The sets of variants to compare: all of them, or under `by` those that differ in nothing else."""
    strata: dict[object, list[int]] = defaultdict(list)
    for at, variant in enumerate(question.group.variants):
        if by is None:
            strata[None].append(at)
        elif by in variant.dimensions:
            strata[frozenset(item for item in variant.dimensions.items() if item[0] != by)].append(at)
    return [stratum for stratum in strata.values() if len(stratum) > 1]


@dataclass(frozen=True)
class _Summary:
    """One question's columns. The arrays but `ids` and `sizes` are (variants, columns), with amounts made relative."""

    ids: Ids
    sizes: Floats
    counts: Floats
    means: Floats
    lowest: Floats
    highest: Floats
    squares: Floats
    """The sums of squared deviations from `means`."""

    @staticmethod
    def of(question: Question, readings: Readings, samples: int | None) -> "_Summary":
        cells = [cell[:samples] for cell in question.cells]
        matrix = readings.matrix([reply for cell in cells for reply in cell])
        sizes = readings.sizes(matrix)
        parts = np.split(matrix.values / sizes, np.cumsum([len(cell) for cell in cells])[:-1])
        means = np.array([mean_of_present(part, axis=0) for part in parts])
        return _Summary(
            matrix.ids,
            sizes,
            counts=np.array([np.isfinite(part).sum(axis=0) for part in parts]),
            means=means,
            lowest=np.array([np.fmin.reduce(part, axis=0, initial=np.inf) for part in parts]),
            highest=np.array([np.fmax.reduce(part, axis=0, initial=-np.inf) for part in parts]),
            squares=np.array([np.nansum((part - mean) ** 2, axis=0) for part, mean in zip(parts, means, strict=True)]),
        )

    def noise(self, replicated: bool) -> tuple[Floats, Floats]:
        """Each column's sum of squares and degrees of freedom: within variants, or with one sample between them."""
        if replicated:
            return self.squares.sum(axis=0), np.maximum(self.counts - 1, 0).sum(axis=0)
        squares = np.nansum((self.means - mean_of_present(self.means, axis=0)) ** 2, axis=0)
        return squares, np.maximum((self.counts > 0).sum(axis=0) - 1, 0)


class Ranking:
    """Scores each column's gap by a moderated t (Smyth, 2004), whose prior is that column's variance in all questions.

    So a notice that is steady everywhere and goes missing once ranks above a phrase that comes and goes anyway.
    """

    def __init__(self, questions: Sequence[Question], readings: Readings, samples: int | None) -> None:
        self._readings, self._samples = readings, samples
        self._replicated = any(len(cell[:samples]) > 1 for question in questions for cell in question.cells)
        for question in questions:  # so that all columns are known
            readings.matrix(question.replies)
        self._squares, self._degrees = np.zeros((2, len(readings.columns)))
        for question in questions:
            summary = _Summary.of(question, readings, samples)
            squares, degrees = summary.noise(self._replicated)
            self._squares[summary.ids] += squares
            self._degrees[summary.ids] += degrees

    def hypotheses(self, question: Question, by: str | None) -> list[Hypothesis]:
        """The best first."""
        summary = _Summary.of(question, self._readings, self._samples)
        found = [each for stratum in strata_of(question, by) for each in self._in_stratum(question, summary, stratum)]
        return sorted(found, key=lambda each: (-each.score, len(each.column.key), each.column))

    def _variances(self, summary: _Summary) -> tuple[Floats, Flags]:
        """Each column's moderated variance in this question, and whether it is steady in the others."""
        columns = [self._readings.columns[at] for at in summary.ids]
        usual = np.array([_USUAL_VARIANCE.get(each.family) or _USUAL_VARIANCE_BY_SCALE[each.scale] for each in columns])
        squares, degrees = summary.noise(self._replicated)
        other_squares, other_degrees = self._squares[summary.ids] - squares, self._degrees[summary.ids] - degrees
        steady = (other_degrees >= _STEADY_DEGREES) & (other_squares <= _STEADY_VARIANCE * other_degrees)
        if not self._replicated:  # the question's own spread is the very gap that is scored
            squares, degrees = 0 * squares, 0 * degrees
        prior = (other_squares + squares + _PRIOR_DEGREES * usual) / (other_degrees + degrees + _PRIOR_DEGREES)
        return (squares + _PRIOR_DEGREES * prior) / (degrees + _PRIOR_DEGREES), steady

    def _in_stratum(self, question: Question, summary: _Summary, stratum: list[int]) -> Iterator[Hypothesis]:
        """For each column, the variant furthest from the rest, against the one that is furthest from it."""
        variances, steady = self._variances(summary)
        sizes = np.array([len(question.cells[at][: self._samples]) for at in stratum])[:, None]
        counts = np.where(2 * summary.counts[stratum] >= sizes, summary.counts[stratum], 0)
        means = np.where(counts > 0, summary.means[stratum], np.nan)
        totals, rest = np.nan_to_num(means) * counts, counts.sum(axis=0) - counts
        with np.errstate(invalid="ignore", divide="ignore"):
            gaps = means - (totals.sum(axis=0) - totals) / rest
            scores = np.nan_to_num(np.abs(gaps) / np.sqrt(variances * (1 / counts + 1 / rest)))
        every = np.arange(len(summary.ids))
        odd = scores.round(9).argmax(axis=0)
        other = np.nan_to_num((means[odd, every] - means) * np.sign(gaps[odd, every])).round(9).argmax(axis=0)
        is_higher, places = gaps[odd, every] > 0, np.array(stratum)
        high, low = places[np.where(is_higher, odd, other)], places[np.where(is_higher, other, odd)]
        gap, score = summary.means[high, every] - summary.means[low, every], scores[odd, every]
        apart = summary.lowest[high, every] > summary.highest[low, every]
        for at in np.flatnonzero((score >= _LEAST_SCORE) | (apart & (score > 0))):
            column = self._readings.columns[summary.ids[at]]
            if column.family in (Family.WORDING, Family.SCORES) or (column.scale.is_rate and gap[at] < LEAST_RATE_GAP):
                continue
            if is_large_enough(column, gap[at], gap[at] * summary.sizes[at]):
                departing = stratum[odd[at]] if len(stratum) > 2 else None
                yield Hypothesis(question, column, int(high[at]), int(low[at]), score[at], departing, bool(steady[at]))


def bundled(hypotheses: Sequence[Hypothesis], readings: Readings) -> list[list[Hypothesis]]:
    """One question's hypotheses, by their pair of variants: those of a bundle are tested on the same fresh replies.

    A bundle keeps the best, and few that rest on the same sentence.
    """
    by_pair: dict[frozenset[int], list[Hypothesis]] = defaultdict(list)
    quoted: Counter[object] = Counter()
    for hypothesis in hypotheses:
        pair = frozenset((hypothesis.high, hypothesis.low))
        bundle = by_pair[pair]
        if len(bundle) == _MOST_COLUMNS:
            continue
        found = (readings.of(reply).get(hypothesis.column) for reply in hypothesis.question.cells[hypothesis.high])
        source = (
            pair,
            hypothesis.column.family,
            hypothesis.column.scale,
            next((r.quote for r in found if r), hypothesis),
        )
        quoted[source] += 1
        if quoted[source] <= _MOST_FOR_ONE_QUOTE:
            bundle.append(hypothesis)
    return list(by_pair.values())
