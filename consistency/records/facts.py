"""Facts that may differ between variants: what was suspected and read, and what is reported."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

Stance = Literal["states", "contradicts", "omits"]
FactKind = Literal["refusal", "answer", "tool", "field", "figure", "ranking", "sentence"]
"""The first that fits names a difference best. Only a sentence needs a judge."""


class Side(BaseModel):
    """How one variant's replies stand to a claim. None is a reply that could not be read."""

    variant: str
    screened: list[Stance | None]
    fresh: list[Stance | None] = []
    """Of the replies that had no part in choosing the claim."""
    stance: Stance
    """The one that the quote shows."""
    quote: str = ""
    mark: str = ""
    """The part of the quote that matters, where a rule knows it."""
    value: float | None = None
    cut_off: int = 0
    """How many of the replies that omit the claim were cut off."""

    @property
    def counts(self) -> Counter[Stance]:
        return Counter(each for each in (*self.screened, *self.fresh) if each)


class Suspect(BaseModel):
    """A claim that one variant's replies share and another's lack, and what came of testing that."""

    kind: FactKind
    claim: str
    like: str
    """The same for the same fact in other groups."""
    by: str | None = None
    stating: Side
    other: Side
    rest: dict[str, Stance] = {}
    """The remaining variants, by their screened replies."""
    usual: float | None = None
    """The mean of this figure in the groups whose variants agree on it."""
    outcome: Literal["confirmed", "unconfirmed", "open", "unread", "dropped"] = "dropped"
    """Unconfirmed: steady, in too few replies for any test. Open: it lasted, and did not reach the level."""
    p: float | None = None
    level: float | None = None
    pooled: int = 0
    """The number of groups that `p` rests on, where that is more than this one."""

    @property
    def counts(self) -> bool:
        return self.outcome in ("confirmed", "unconfirmed")


class Inquiry(BaseModel):
    """The search of one group's replies."""

    prose: bool
    by: list[str | None]
    claims: int = 0
    sentences: int = 0
    judgements: int = 0
    unread: int = 0
    """Of the judgements."""
    unfollowed: int = 0
    """Leads on claims that come and go by chance, for which no reply was paid."""
    obstacle: str | None = None
    """Why the judge read no prose."""
    confirmable: bool = True
    """Whether there were replies enough for a test."""
    suspects: list[Suspect] = []


class Quote(BaseModel):
    variant: str
    text: str
    """Empty where the variant says nothing of it."""
    mark: str = ""
    count: int
    of: int
    note: str = ""


class Finding(BaseModel):
    group: str
    kind: FactKind
    claim: str
    variants: dict[str, Stance]
    confirmed: bool
    quotes: list[Quote]
    odd: str | None = None
    """The variant that departs from the rest, where anything shows which does."""
    pattern: str = ""
    """What like findings have in common, in words."""
    p: float | None = None
    pooled: int = 0
