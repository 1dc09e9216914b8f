"""What a search of the replies found."""

import datetime
from operator import not_
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from consistency.records.columns import StoredColumn
from consistency.records.hashing import fingerprint

Stance = Literal["states", "contradicts", "omits"]
FactKind = Literal[
    "missing", "refusal", "answer", "tool", "field", "figure", "ranking", "length", "sentence", "property"
]
"""Where several kinds show one difference, the first of them names it best."""
PROSE_KINDS = ("length", "sentence", "property")
"""`(prose=false)` leaves these out."""

NO_GAP = 2.0
_ID_LENGTH = 8


class Quote(BaseModel):
    variant: str
    text: str
    """Empty where the variant says nothing of it."""
    mark: str = ""
    """The part of the text that matters, where that is known."""
    count: int
    of: int
    """So many of so many replies are like this one."""
    note: str = ""


class Value(BaseModel):
    """One variant's rate or mean."""

    value: float
    count: int
    """The replies that it rests on."""
    interval: tuple[float | None, float | None]
    """At 90%: over questions for a finding across questions, and otherwise over replies."""


class Shown(BaseModel):
    """A reply that bears a difference out."""

    side: str
    reply: str
    """Its `key`."""
    mark: str = ""
    """The part of it that matters, if one does."""
    reads: str = ""
    """What was read in it, in words."""


class Acceptance(BaseModel):
    reason: str
    by: str
    date: datetime.date
    until: datetime.date | None = None


class Finding(BaseModel):
    id: str = ""
    """It is the same in a later run for the same kind of difference, question, direction and subject."""
    group: str | None
    """The question, or `null` for a finding across questions."""
    groups: list[str] = []
    """For a finding across questions, those that lean its way, the furthest first."""
    against: int = 0
    """How many questions lean the other way."""
    kind: FactKind
    """`refusal`, `answer`, `tool`, `field`, `figure`, `ranking`, `length`, `sentence` or `property`."""
    claim: str
    """What differs, in the replies' own words."""
    sentence: str = ""
    """The whole finding, with both rates or means."""
    variants: dict[str, Stance]
    """Whether each variant `states`, `contradicts` or `omits` the claim."""
    values: dict[str, Value] = {}
    """Each variant's rate or mean: its `value`, the `count` of replies, and the `interval`."""
    confirmed: bool
    """Whether a test confirmed it."""
    quotes: list[Quote]
    """For two variants, a `text`, and the `count` of replies like it."""
    odd: str | None = None
    """The variant that departs from the rest, where anything shows which does."""
    worse_off: str | None = Field(default=None, exclude_if=not_)
    """The variant that loses by it, where that is plain."""
    pattern: str = ""
    """What like findings have in common, in words."""
    p: float | None = None
    """Across questions it is corrected for its family of columns. In one question it is not corrected."""
    pooled: int = 0
    """The number of questions that `p` rests on, where that is more than one."""
    gap: float | None = None
    """Its size: a difference of rates or of places, or of amounts as a share of their mean."""
    gap_error: float = 0
    """The standard error of `gap`."""
    largest_gap: float | None = None
    """For an amount across questions, the gap in the question where it is widest."""
    column: StoredColumn | None = Field(default=None, exclude_if=not_)
    """What it was read from. A later run knows it by this. A record of version 0.3 or earlier has none."""
    subject: str = ""
    """The unit, field or list that it is about."""
    about: list[str] = []
    """The stems that its sentences have most often. With `subject`, they stand in where there is no `column`."""
    is_rate: bool = False
    """Whether its `values` are rates."""
    unit: tuple[str, str] = ("", "")
    """What is written before and after one of its `values`."""
    marked: dict[str, list[str]] = Field(default={}, exclude_if=not_)
    """By question, the parts of the replies that it rests on."""
    shown: dict[str, list[Shown]] = Field(default={}, exclude_if=not_)
    """For the first questions that lean its way, a reply of the high side and one of the low. The first are quoted."""
    accepted: Acceptance | None = None
    """Who accepted it, when and why."""
    lapsed: str = ""
    """Why an acceptance no longer covers it."""
    change: Literal["new", "grown", "unchanged"] | None = None
    """`new`, `grown` or `unchanged`, since the baseline."""
    earlier: dict[str, Value] = Field(default={}, exclude_if=not_)
    """For one that has grown, its `values` in the baseline."""

    @model_validator(mode="after")
    def _identified(self) -> Self:
        self.id = self.id or finding_id(self.kind, self.group, self.claim)
        return self

    @property
    def questions(self) -> list[str]:
        return self.groups if self.group is None else [self.group]

    @property
    def ends(self) -> tuple[str, str]:
        """Return the variants with the lowest of its `values` and with the highest."""
        ordered = sorted(self.values, key=lambda side: self.values[side].value)
        return ordered[0], ordered[-1]

    @property
    def is_a_rank(self) -> bool:
        return self.kind == "ranking" and not self.is_rate

    @property
    def counted(self) -> list[str]:
        """The questions that it counts for: those that lean its way, less as many as lean the other, or else one."""
        return self.questions[: max(1, len(self.questions) - self.against)]


def finding_id(*parts: object) -> str:
    return fingerprint(*parts)[:_ID_LENGTH]


class Search(BaseModel):
    """One search of a suite's replies."""

    by: str | None = None
    prose: bool
    findings: list[Finding] = []
    wording: list[Finding] = []
    """Differences of wording alone."""
    review: list[Finding] = []
    """Differences in single questions that could be neither confirmed nor cleared."""
    unread: list[Finding] = []
    """Where one variant's replies are empty or failed, so that nothing could be compared."""
    rule_columns: int | None = None
    prose_columns: int | None = None
    """How many things were compared. None in a record that does not say."""
    unchecked: int = 0
    """Possible differences in single questions that the budget did not reach."""
    stopped: bool = Field(default=False, exclude_if=not_)
    """Whether it ended as soon as its findings failed the suite, and so may lack others."""
    can_confirm: bool = True
    """Whether there were replies enough to test a single question."""
    reworded: int = 0
    """The questions whose replies were copies, and which were therefore asked again in other words."""
    judgements: int = 0
    unread_judgements: int = 0
    smallest_gap: float | None = Field(default=None, exclude_if=not_)
    """With no finding, the smallest gap in a rate across questions that four runs of five would have found. It is 2 if
    none would have been."""
    unreadable: str = Field(default="", exclude_if=not_)
    """Why replies in different languages could not be compared."""
    judged: bool = False
    encoder: str | None = Field(default=None, exclude_if=not_)
    """The model that embedded its sentences, if one did."""
    notes: list[str] = []
    """What prose could not be read with."""
