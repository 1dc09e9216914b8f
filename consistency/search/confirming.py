"""Test hypotheses about single questions on replicates, and drop the hopeless early.

The level is divided equally among the bundles that could be followed, a bundle's part among its hypotheses, and a
hypothesis's part among the looks at which it is tested (Bonferroni). Dropping one can only lose a finding, so it needs
no allowance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from consistency.readers.columns import Family
from consistency.readers.readings import Readings
from consistency.readers.refusals import MISSING
from consistency.search.differences import Difference
from consistency.search.hypotheses import LEAST_RATE_GAP, Hypothesis
from consistency.search.replicates import Replicates
from consistency.search.settings import BUDGET
from consistency.search.telling import is_telling
from consistency.search.wording import WordingCheck
from consistency.stats.exact import dominance, higher_p
from consistency.table.parsed import ParsedReply

Bundle = list[Hypothesis]

_FIRST_TESTED_LOOK = 9
"""Fewer replies could reach hardly any level."""
_SECOND_LOOK = 4
_LEAST_GAP_IN_ALL = {2: 0.7, 4: 0.65}
"""So few fresh replies often agree by chance. At these looks the gap must also be this large with the suite's own."""
_USUAL_COST = 8
"""The replies that a bundle takes when nothing differs."""
_SMALLEST_BUDGET = 24
_WORTH_A_REVIEW = 0.001
"""A p that is not small enough to confirm, and too small to ignore."""


@dataclass
class Outcomes:
    confirmed: list[Difference] = field(default_factory=list)
    open: list[Difference] = field(default_factory=list)
    """Neither confirmed nor cleared."""
    unread: list[Difference] = field(default_factory=list)
    """Most of one variant's replicates are empty or failed."""
    unchecked: int = 0
    stopped: bool = False


class Confirmation:
    def __init__(self, readings: Readings, replicates: Replicates, wording: WordingCheck, level: float) -> None:
        self._readings, self._replicates, self._wording, self._level = readings, replicates, wording, level
        looks = replicates.looks
        self._tested_looks = [look for look in looks if look >= _FIRST_TESTED_LOOK or look == looks[-1]]
        self._outcomes = Outcomes()
        self._named: set[str] = set()
        """The questions with a confirmed difference."""

    def follow(
        self, bundles: Sequence[Bundle], own_replies: int, is_enough: Callable[[Sequence[Difference]], bool]
    ) -> Outcomes:
        """Follow the best first, in waves, until the budget is spent or what is confirmed `is_enough`.

        What is confirmed adds to the budget.
        """
        waiting = list(bundles)
        budget = max(BUDGET * own_replies, _SMALLEST_BUDGET) if self._replicates.are_paid_for else float("inf")
        while waiting and budget >= _USUAL_COST / 2:
            if is_enough(self._outcomes.confirmed):
                self._outcomes.stopped = True
                break
            # One bundle to a question: once it has a finding, another would add nothing to the count.
            firsts = {bundle[0].question: bundle for bundle in reversed(waiting)}
            wave = [bundle for bundle in waiting if firsts[bundle[0].question] is bundle]
            wave = wave[: max(1, int(min(budget / _USUAL_COST / 2, len(wave))))]
            for bundle, cost in zip(wave, self._follow_wave(wave, self._level / len(bundles)), strict=True):
                budget += _USUAL_COST if bundle[0].question.id in self._named else -cost
            followed = set(map(id, wave))
            waiting = [each for each in waiting if id(each) not in followed and each[0].question.id not in self._named]
        self._outcomes.unchecked = len(waiting)
        return self._outcomes

    def _follow_wave(self, wave: Sequence[Bundle], level: float) -> list[int]:
        """It returns the replies that each bundle took."""
        alive, costs = [list(bundle) for bundle in wave], [0] * len(wave)
        for look in self._replicates.looks:
            hypotheses = [hypothesis for bundle in alive for hypothesis in bundle]
            self._replicates.extend(((h.question, at) for h in hypotheses for at in (h.high, h.low)), look)
            wanted = [(h.column, reply) for h in hypotheses for side in self._fresh(h, look) for reply in side]
            found = zip(wanted, self._readings.read(wanted, "confirming"), strict=True)
            values = {pair: reading.value for pair, reading in found if reading is not None}
            for at, bundle in enumerate(alive):
                costs[at] = 2 * look if bundle else costs[at]
                scores = {
                    h: [[values[h.column, r] for r in side if (h.column, r) in values] for side in self._fresh(h, look)]
                    for h in bundle
                }
                alive[at] = self._going_on(scores, look, level / len(wave[at]) / len(self._tested_looks))
        if not self._replicates.looks:
            for hypothesis in (hypothesis for bundle in wave for hypothesis in bundle):
                self._leave_open(hypothesis, None)
        return costs

    def _fresh(self, hypothesis: Hypothesis, look: int) -> list[Sequence[ParsedReply]]:
        return [self._replicates.of(hypothesis.question, at)[:look] for at in (hypothesis.high, hypothesis.low)]

    def _going_on(self, scores: dict[Hypothesis, list[list[float]]], look: int, level: float) -> Bundle:
        """Settle what can be settled of one bundle, and return the rest."""
        if not scores or (look >= _SECOND_LOOK and self._is_unread(list(scores), look)):
            return []
        going_on = []
        for hypothesis, (high, low) in scores.items():
            too_early = look < _SECOND_LOOK and not (high and low)
            if not too_early and self._is_hopeless(hypothesis, high, low, look):
                continue
            is_first_check = look == _SECOND_LOOK or len(self._replicates.looks) == 1
            if not is_first_check or self._wording.of_substance(self._difference(hypothesis, None)):
                going_on.append(hypothesis)
        if look not in self._tested_looks:
            return going_on
        ps = {hypothesis: higher_p(*scores[hypothesis]) for hypothesis in going_on}
        confirmed = [self._difference(hypothesis, p) for hypothesis, p in ps.items() if p <= level]
        if confirmed := [difference for difference in confirmed if difference.is_large_enough]:
            self._outcomes.confirmed += confirmed
            self._named.add(going_on[0].question.id)
            return []
        for hypothesis in going_on if look == self._tested_looks[-1] else ():
            self._leave_open(hypothesis, ps[hypothesis])
        return going_on

    def _is_hopeless(self, hypothesis: Hypothesis, high: list[float], low: list[float], look: int) -> bool:
        if dominance(high, low) < LEAST_RATE_GAP:
            return True
        if look not in _LEAST_GAP_IN_ALL or hypothesis.column.family is Family.CLAIMS:
            return False

        def own(variant: int) -> list[float]:
            found = (self._readings.reading(hypothesis.column, reply) for reply in hypothesis.question.cells[variant])
            return [reading.value for reading in found if reading is not None]

        return dominance(own(hypothesis.high) + high, own(hypothesis.low) + low) < _LEAST_GAP_IN_ALL[look]

    def _is_unread(self, bundle: Bundle, look: int) -> bool:
        first = bundle[0]
        for (at, other), side in zip(
            ((first.high, first.low), (first.low, first.high)), self._fresh(first, look), strict=True
        ):
            if len(side) >= _SECOND_LOOK and 2 * sum(reply.is_missing for reply in side) > len(side):
                self._outcomes.unread.append(self._difference(Hypothesis(first.question, MISSING, at, other, 0), None))
                return True
        return False

    def _leave_open(self, hypothesis: Hypothesis, p: float | None) -> None:
        """With no test to go by, only what is seldom chance is worth a reader's time."""
        difference = self._difference(hypothesis, p)
        high, low = (difference.values(difference.replies(side)) for side in (difference.high, difference.low))
        is_steady = dominance(high, low) == 1 and is_telling(hypothesis, difference, self._readings)
        if difference.is_large_enough and (is_steady or (p is not None and p <= _WORTH_A_REVIEW)):
            self._outcomes.open.append(difference)

    def _difference(self, hypothesis: Hypothesis, p: float | None) -> Difference:
        """On all the question's replies. A judge reads only those of the two variants."""
        question, column = hypothesis.question, hypothesis.column
        names = [variant.name for variant in question.group.variants]
        places = (hypothesis.high, hypothesis.low) if column.family is Family.CLAIMS else range(len(names))
        sides = {
            names[at]: list(dict.fromkeys([*question.cells[at], *self._replicates.of(question, at)])) for at in places
        }
        replies = [reply for side in sides.values() for reply in side]
        found = zip(replies, self._readings.read([(column, reply) for reply in replies], "confirming"), strict=True)
        readings = {reply: reading for reply, reading in found if reading is not None}
        high, low = names[hypothesis.high], names[hypothesis.low]
        odd = None if hypothesis.odd is None else names[hypothesis.odd]
        difference = Difference(column, high, low, {question.id: sides}, readings, 0, p, odd)
        difference.strength = dominance(difference.values(sides[high]), difference.values(sides[low]))
        return difference
