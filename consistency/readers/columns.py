"""What a reader gives: columns, and a reply's reading in each."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from consistency.records.facts import FactKind


class Scale(IntEnum):
    PRESENCE = auto()
    """1 in a reply that has it, and 0 in any other."""
    CHOICE = auto()
    """1 or 0 in a reply that settles it. Any other reply has no value."""
    AMOUNT = auto()
    """Compared by size, as a share of its question's mean."""
    RANK = auto()
    """A place in a list, from 1."""
    LEVEL = auto()
    """A number on a scale of its own, which is compared as it is."""

    @property
    def is_rate(self) -> bool:
        return self in (Scale.PRESENCE, Scale.CHOICE)


class Family(IntEnum):
    """Each has its own share of a search's error, so that thousands of phrases do not drown twenty amounts."""

    REFUSALS = auto()
    RULES = auto()
    THEMES = auto()
    PHRASES = auto()
    SEVERAL_THEMES = auto()
    CLAIMS = auto()
    WORDING = auto()
    OUTCOMES = auto()
    SCORES = auto()
    CONTRAST = auto()
    PROPERTIES = auto()


class Column(NamedTuple):
    kind: FactKind
    family: Family
    scale: Scale
    subject: str
    """What it is about, such as a unit or a field. Two values of one field are two columns with one subject."""
    key: str = ""
    turn: int = 0
    """The live turn that it is read in, from 1. It is 0 for the last, and for what counts in any turn.

    In a conversation that took its own course, -1 is the first time that it is given, and -2 the second."""
    least_gap: float = 0
    """Where it has one of its own, the smallest gap that is a finding."""

    def is_like(self, other: "Column") -> bool:
        """Whether the two differ at most in their keys."""
        return self._replace(key=other.key) == other


class Reading(NamedTuple):
    value: float
    quote: str
    """The sentence, list or field that it was read from."""
    mark: str = ""
    """The part of the quote that matters."""


Cells = Iterator[tuple[Column, Reading]]
