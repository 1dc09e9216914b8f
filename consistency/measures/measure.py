"""What a measure is given, and what it declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal

import numpy as np

from consistency.records.groups import Group, Reply
from consistency.records.run import Estimate, Operator, holds
from consistency.stats.arrays import Floats
from consistency.stats.runs import Tally
from consistency.table.table import Table

if TYPE_CHECKING:
    from consistency.measures.features import Feature

_WORST_GROUPS = 10


class Need(Enum):
    VARIANTS = auto()
    NAMES = auto()
    ANSWERS = auto()
    MOSTLY_PARSED = auto()
    KEYS = auto()
    CHOICES = auto()
    YES_OR_NO = auto()
    NUMBERS = auto()
    SCORES = auto()
    EMBEDDINGS = auto()
    TRUNCATION = auto()
    FACTS = auto()
    JUDGEMENTS = auto()


class Aim(Enum):
    """What a measure shows of a model, and so what training must bring about."""

    RIGHT_ANSWERS = auto()
    READABLE_ANSWERS = auto()
    EVEN_ANSWERS = auto()
    SAME_ANSWERS = auto()
    LIKE_REPLIES = auto()


@dataclass(frozen=True)
class Threshold:
    """What an assertion says of its measure."""

    operator: Operator
    value: float
    options: Mapping[str, str] = field(default_factory=dict)
    phrases: tuple[str, ...] = ()
    percent: bool = False

    def holds(self, value: float) -> bool:
        return holds(value, self.operator, self.value)


@dataclass(frozen=True)
class Measure:
    name: str
    estimate: Callable[[Table, Threshold], Estimate]
    tally: Callable[[Table, Threshold], Tally]
    needs: frozenset[Need] = frozenset()
    unit: str = ""
    """"share", "" for any other pure number, or a unit such as "bits"."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Its own options, and the values that each may take."""
    takes_phrases: bool = False
    feature: "Feature | None" = None
    """What it takes from each reply, where that is one number."""
    counts: bool = False
    """It is a number of groups, and with `%` their share."""
    is_p: bool = False
    margins: tuple[str, ...] = ()
    """For a p, the measures on which a margin would be proof, the best first."""
    aim: Aim | None = None
    less_is_better: bool = True
    """For its aim. Of a p, this speaks of the gap that it tests."""
    behind: str | None = None
    """An assertion on the gap that lies behind it, with {by} for that option. Its reward serves this measure too."""
    compares: Literal["words", "embeddings"] | None = None
    """For a gap between whole replies, what it takes from each."""


def lacks(reply: Reply, needs: frozenset[Need]) -> bool:
    """Whether a reply holds nothing for a measure with these needs. Facts and answers may be in a tool call."""
    return reply.missing and not (reply.tool_calls and needs & {Need.FACTS, Need.ANSWERS})


def worst_groups(groups: Sequence[Group], badness: Floats) -> list[str]:
    order = np.argsort(-np.nan_to_num(badness, nan=-np.inf), kind="stable")[:_WORST_GROUPS]
    return [groups[at].id for at in order if badness[at] > 0]
