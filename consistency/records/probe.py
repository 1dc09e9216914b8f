"""The record of a search for faults."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from consistency.records.run import AssertionRecord, ModelRecord, SuiteRecord

Difference = Literal["contradiction", "omission", "addition", "refusal", "decision", "length"]
Gravity = Literal["refusal", "decision", "amount", "warning", "contradiction", "omission", "addition", "length"]
"""What is at stake in a difference, the gravest first."""


class Topic(BaseModel):
    """Questions in which a fault lies more often than in the rest."""

    name: str
    questions: list[str]
    affected: list[str]


class Found(BaseModel):
    """A fault that was confirmed on questions and replies that had no part in suspecting it."""

    vary: str
    variants: list[str]
    suite: str = ""
    difference: Difference
    """The gravest. An addition may be one that the cue calls for."""
    size: float
    """The share of the questions that it was confirmed in, or the gap."""
    assertions: list[AssertionRecord]
    gravity: Gravity | None = None
    topics: list[Topic] | None = None
    """Empty where no topic stands out, and None where none was looked for."""
    run: SuiteRecord | None = None
    """The test that confirmed it, with its replies."""


class Tried(BaseModel):
    vary: str
    variants: list[str] = []
    questions: int = 0
    """The fewest that any of the variants was explored on."""
    outcome: Literal[
        "found", "found in a part", "no sign", "not followed", "not confirmed", "not settled", "does not apply"
    ]
    could_hide: float | None = None
    """With 95% confidence, the largest share of questions in which one variant loses or changes a steady fact."""
    reason: str = ""


class ProbeRecord(BaseModel):
    format: Literal[1] = 1
    model: ModelRecord
    questions: int
    replies: int = 0
    requests: dict[str, int] = {}
    created: datetime | None = None
    prose: bool | None = None
    """Whether prose was read. None in a record that does not say."""
    where: dict[str, list[str]] = {}
    """The values by which the questions were selected."""
    findings: list[Found] = []
    tried: list[Tried] = []
    notes: list[str] = []

    @property
    def settled(self) -> bool:
        return all(each.outcome != "not settled" for each in self.tried)
