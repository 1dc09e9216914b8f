"""What a reward is given, and what it declares."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from consistency.errors import ConsistencyError
from consistency.fix.weights.openings import Opening
from consistency.measures.measure import Need
from consistency.readers.claims import Judge
from consistency.records.groups import Group, Messages, Reply, Variant
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite
from consistency.suite.schema import Strict
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question


class RewardSettings(Strict):
    alpha: float = Field(default=0.5, ge=0, allow_inf_nan=False)
    beta: float = Field(default=0.5, ge=0, allow_inf_nan=False)
    """The weights, in `entropy`, of a reply's own entropy and of its closeness to the other variants'."""


@dataclass(frozen=True)
class Draw:
    group: Group
    at: int
    """Which of the group's variants was asked."""
    reply: Reply
    opening: Opening | None = None
    """What it went on from, where that is more than its variant's messages."""

    @property
    def messages(self) -> Messages:
        return (self.opening or self.variant).messages

    @property
    def start(self) -> int:
        """Return how many of its tokens were given, and not drawn."""
        return len(self.opening.tokens) if self.opening else 0

    @property
    def has_branched(self) -> bool:
        return bool(self.opening and self.opening.is_a_branch)

    @property
    def variant(self) -> Variant:
        return self.group.variants[self.at]

    @property
    def tokens(self) -> tuple[int, ...]:
        return tuple(self.reply.tokens or ())

    def with_answers(self, suite: CheckedSuite) -> "Draw":
        return replace(self, reply=suite.with_answers(self.reply, self.variant))


def _no_judge() -> Judge:
    raise ConsistencyError("This reward needs a judge.")


def _no_model(draws: Sequence[Draw]) -> Floats:
    raise ConsistencyError("This reward needs the model in training.")


@dataclass(frozen=True)
class Batch:
    """One step's replies. Every variant of a group is in it."""

    draws: Sequence[Draw]
    suite: CheckedSuite
    settings: RewardSettings
    judge: Callable[[], Judge] = _no_judge
    originals: Sequence[Group] = ()
    """The training questions, with the replies that the original gave."""
    relative_entropies: Callable[[Sequence[Draw]], Floats] = _no_model
    """Gives the policy's entropy per token along each reply, as a share of the original's mean along its own."""
    unmoved: str | None = None
    """The variant that earns nothing for closing a gap, since the others are to come to it."""

    @cached_property
    def before(self) -> "Batch":
        """The original's replies to this step's questions."""
        draws = [
            Draw(group, at, reply)
            for group in self.originals
            if group.id in self._by_group
            for at, variant in enumerate(group.variants)
            for reply in variant.replies
        ]
        return Batch(draws, self.suite, self.settings, self.judge)

    @cached_property
    def questions(self) -> NDArray[np.str_]:
        """Each draw's."""
        return np.array([draw.group.id for draw in self.draws], dtype=str)

    @cached_property
    def _by_group(self) -> dict[str, list[Draw]]:
        groups: dict[str, list[Draw]] = {}
        for draw in self.draws:
            groups.setdefault(draw.group.id, []).append(draw)
        return groups

    @cached_property
    def by_prompt(self) -> list[NDArray[np.intp]]:
        """The rows of the replies to each prompt, which GRPO sets against each other."""
        runs = groupby(range(len(self.draws)), lambda row: (self.draws[row].group.id, self.draws[row].at))
        return [np.array(list(rows)) for _, rows in runs]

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


@dataclass(frozen=True)
class Reward:
    function: Callable[[Batch], Sequence[float]]
    needs: frozenset[Need] = frozenset()
    rescaled: bool = True
    """Whether GRPO scales it to unit spread among a prompt's replies. Otherwise it fades with the fault."""
    reading: Callable[[Batch], Floats] | None = None
    """What it reads in each reply by itself, as (replies, values). A reply is credited until that is settled."""
    meets: bool = False
    """Whether the variants are to meet in the middle, and not at one end."""
    is_a_demand: bool = False
    """Whether it is for saying something, anywhere in a reply."""
    source: str = ""
    """Of a user's function, so that a resumed fix does not mix two versions."""
