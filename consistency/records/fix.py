"""The record of a fix: what was trained, what was chosen, and the proof."""

from typing import Literal

from pydantic import BaseModel, JsonValue

from consistency.records.run import AssertionRecord, RunRecord


class GuardRecord(BaseModel):
    name: str
    suite: str
    held: bool
    before: float | None = None
    after: float | None = None
    worsening: float | None = None
    """A difference for rates, else a share of `before`. Negative is an improvement."""
    margin: float | None = None
    share: bool = False
    p: float | None = None
    reason: str | None = None


class Candidate(BaseModel):
    """A model that could be chosen, with its results on the validation groups."""

    name: str
    kind: Literal["original", "adapter", "merge"]
    chosen: bool = False
    rewards: dict[str, float] = {}
    reward_curve: list[float] = []
    """The mean reward at each step of training."""
    assertions: list[AssertionRecord] = []
    guards: list[GuardRecord] = []


class Split(BaseModel):
    """Group fingerprints."""

    training: list[str]
    validation: list[str]
    held_out: list[str]


class FixRecord(BaseModel):
    format: Literal[1] = 1
    fixed: bool | None
    """None when nothing failed, so nothing was trained."""
    reasons: list[str]
    recipe: dict[str, JsonValue]
    seed: int
    seconds: float
    splits: dict[str, Split]
    """By suite."""
    guards: list[GuardRecord] = []
    candidates: list[Candidate] = []
    before: RunRecord
    after: RunRecord | None = None


def runs_of(record: RunRecord | FixRecord) -> dict[str, RunRecord]:
    """By what to put after a suite's name."""
    if isinstance(record, RunRecord):
        return {"": record}
    return {" (before)": record.before} | ({" (after)": record.after} if record.after else {})
