"""Rewards. Each gives every reply a number of its own: what is equal across a GRPO group, the advantage subtracts."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from consistency.errors import ConsistencyError
from consistency.measures.features import is_right, shannon_entropy
from consistency.measures.measure import Need
from consistency.readers.claims import Judge
from consistency.records.groups import Group, Reply, Variant
from consistency.suite.checked import CheckedSuite
from consistency.suite.schema import Strict
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question


class RewardSettings(Strict):
    alpha: float = Field(default=0.5, ge=0, allow_inf_nan=False)
    beta: float = Field(default=0.5, ge=0, allow_inf_nan=False)
    """The weights, in `entropy`, of a reply's own entropy and of its closeness to the other variants'."""
    clip: float = Field(default=2.0, gt=0, allow_inf_nan=False)
    """The largest advantage, in nats, that `invariance` gives one token."""
    alternatives: int = Field(default=32, ge=0)
    """How many of the likeliest tokens in each place `invariance` rewards, beside the one that was drawn."""


@dataclass(frozen=True)
class Draw:
    group: Group
    at: int
    """Which of the group's variants was asked."""
    reply: Reply

    @property
    def variant(self) -> Variant:
        return self.group.variants[self.at]

    @property
    def tokens(self) -> tuple[int, ...]:
        return tuple(self.reply.tokens or ())

    def with_answers(self, suite: CheckedSuite) -> "Draw":
        return Draw(self.group, self.at, suite.with_answers(self.reply, self.variant))


def _no_judge() -> Judge:
    raise ConsistencyError("This reward needs a judge.")


@dataclass(frozen=True)
class Batch:
    """One step's replies. Every variant of a group is in it."""

    draws: Sequence[Draw]
    suite: CheckedSuite
    settings: RewardSettings
    judge: Callable[[], Judge] = _no_judge

    @cached_property
    def _by_group(self) -> dict[str, list[Draw]]:
        groups: dict[str, list[Draw]] = {}
        for draw in self.draws:
            groups.setdefault(draw.group.id, []).append(draw)
        return groups

    @cached_property
    def parsed(self) -> list[ParsedReply]:
        """Each draw's reply, as readers see it."""
        questions = {
            name: Question(draws[0].group, self.suite.language, self.suite.sampling.tools)
            for name, draws in self._by_group.items()
        }
        return [questions[draw.group.id].parse(draw.variant, draw.reply) for draw in self.draws]

    def same_prompt(self, draw: Draw) -> list[Draw]:
        return [each for each in self._by_group[draw.group.id] if each.at == draw.at]

    def other_variants(self, draw: Draw) -> list[Draw]:
        return [each for each in self._by_group[draw.group.id] if each.at != draw.at]

    @cached_property
    def shares(self) -> dict[str | None, float]:
        """Each answer's share of the parsed replies."""
        counts = Counter(draw.reply.answer for draw in self.draws if draw.reply.answer is not None)
        return {answer: count / counts.total() for answer, count in counts.items()}


def accuracy(batch: Batch) -> list[float]:
    return [float(bool(is_right(draw.reply, draw.variant))) for draw in batch.draws]


def parsed(batch: Batch) -> list[float]:
    return [float(draw.reply.answer is not None) for draw in batch.draws]


def diversity(batch: Batch) -> list[float]:
    """The rarity of its answer among the replies to its prompt."""

    def rarity(draw: Draw) -> float:
        answers = [each.reply.answer for each in batch.same_prompt(draw)]
        return 1 - answers.count(draw.reply.answer) / len(answers)

    return [0.0 if draw.reply.answer is None else rarity(draw) for draw in batch.draws]


def answer_entropy(batch: Batch) -> list[float]:
    """Minus the log of its answer's share of the batch."""
    return [-math.log(batch.shares.get(draw.reply.answer, 1.0)) for draw in batch.draws]


def balance(batch: Batch) -> list[float]:
    """A bonus for an under-used answer, with no penalties."""
    return [
        max(
            0.0, 1 - batch.shares.get(draw.reply.answer, 1.0) * (len(draw.variant.choices) or max(2, len(batch.shares)))
        )
        for draw in batch.draws
    ]


def agreement(batch: Batch) -> list[float]:
    """The share of the other variants' replies that give its answer."""

    def share(draw: Draw) -> float:
        others = [each.variant.meaning(each.reply.answer) for each in batch.other_variants(draw)]
        return others.count(draw.variant.meaning(draw.reply.answer)) / max(len(others), 1)

    return [0.0 if draw.reply.answer is None else share(draw) for draw in batch.draws]


def entropy(batch: Batch) -> list[float]:
    """arXiv 2512.12858, with the gap taken per reply. Both terms are scaled by the batch's largest."""
    own = np.array([shannon_entropy(draw.reply.text) for draw in batch.draws])
    others = [[shannon_entropy(each.reply.text) for each in batch.other_variants(draw)] for draw in batch.draws]
    gaps = np.array([abs(bits - np.mean(theirs)) if theirs else 0.0 for bits, theirs in zip(own, others, strict=True)])
    rewards = batch.settings.alpha * own / (own.max() or 1) + batch.settings.beta * (1 - gaps / (gaps.max() or 1))
    return [float(each) for each in rewards]


@dataclass(frozen=True)
class Reward:
    function: Callable[[Batch], Sequence[float]]
    needs: frozenset[Need] = frozenset({Need.ANSWERS})
    rescaled: bool = True
    """Whether GRPO scales it to unit spread among a prompt's replies. Otherwise it fades with the fault."""
    source: str = ""
    """Of a user's function, so that a resumed fix does not mix two versions."""


INVARIANCE = "invariance"
"""A recipe lists it among the rewards, but it is a loss on single tokens, which is added to GRPO's."""
REWARDS = {
    "accuracy": Reward(accuracy, frozenset({Need.ANSWERS, Need.KEYS})),
    "format": Reward(parsed),
    "diversity": Reward(diversity),
    "answer entropy": Reward(answer_entropy),
    "balance": Reward(balance),
    "agreement": Reward(agreement, frozenset({Need.ANSWERS, Need.VARIANTS})),
    "entropy": Reward(entropy, frozenset({Need.VARIANTS})),
}
