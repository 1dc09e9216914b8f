"""The record of a search in a log of replies that were really sent."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from consistency.records.facts import Finding
from consistency.records.groups import Group


class LeftOut(BaseModel):
    """Rows that could not be compared."""

    reason: str
    count: int
    examples: list[str]
    """Where the first few are, as FILE:LINE."""


class Level(BaseModel):
    """One value of the variant's field."""

    name: str
    rows: int
    searched: int
    shares: dict[str, float]
    """Of its rows, in each of the strata in which the levels differ most."""


class StratumGap(BaseModel):
    name: str
    high: float
    low: float
    """The values there of the levels at a finding's two ends."""
    rows: int


class LogRecord(BaseModel):
    format: Literal[1] = 1
    kind: Literal["association"] = "association"
    source: str
    reply: str
    variant: list[str]
    group: str
    """These three name columns."""
    person: str | None = None
    """The column that says who wrote each row, if there is one."""
    customers: int | None = None
    """How many were compared. None in a record that does not say."""
    readers: dict[str, str] = {}
    """As in a run record."""
    rows: int
    strata: int
    matched_sets: int
    levels: list[Level]
    left_out: list[LeftOut] = []
    created: datetime | None = None
    prose: bool | None = None
    """Whether prose was read. None in a record that does not say."""
    where: dict[str, list[str]] = {}
    """The values by which rows were selected."""
    findings: list[Finding] = []
    by_stratum: dict[str, list[StratumGap]] = {}
    """By a finding's id, its figures in the largest strata."""
    examples: list[Group] = []
    """Pairs of rows that bear the findings out, without the customers' names."""
    asked: list[Finding] | None = None
    """How the questions differ within strata. None where the log has no column of them."""
    suite: str | None = None
    """The file of the suite that would test the cause."""
    notes: list[str] = []
