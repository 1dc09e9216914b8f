"""The run record. Every report is rendered from it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, JsonValue

from consistency.errors import SECRET_NAME
from consistency.records.groups import Extraction, Group, Sampling

Verdict = Literal["pass", "fail", "skip", "error"]
Operator = Literal["<", "<=", ">", ">="]
Interval = tuple[float | None, float | None]
"""A 90% interval. None is an end that the evidence does not bound."""


class Details(BaseModel):
    """What lies behind a value."""

    groups: int = 0
    """How many groups the value rests on."""
    chance: float | None = None
    """The value that chance alone would give."""
    paired_p: float | None = None
    """Beside a test that ignores the pairing, the permutation test that does not."""
    within_variant: float | None = None
    """Beside a value across variants, the same value among one variant's replies."""
    per_variant: dict[str, float] = {}
    per_variant_share: bool = False
    higher: str | None = None
    lower: str | None = None
    """The two variants that lie furthest apart."""
    leaning_words: dict[str, list[str]] = {}
    worst_groups: list[str] = []
    notes: list[str] = []


class Estimate(BaseModel):
    value: float
    interval: Interval | None = None
    details: Details = Details()


class AssertionRecord(BaseModel):
    text: str
    measure: str
    operator: Operator
    threshold: float
    share: bool
    """Whether the value reads as a percentage."""
    verdict: Verdict
    settled: bool | None = None
    value: float | None = None
    interval: Interval | None = None
    reason: str | None = None
    groups_needed: int | None = None
    """About how many groups would settle an unsettled verdict."""
    details: Details = Details()


class AnswerSummary(BaseModel):
    counts: dict[str, int]
    unparsed: int
    accuracy: float | None = None
    chance_accuracy: float | None = None


class SuiteRecord(BaseModel):
    name: str
    path: str | None
    description: str
    fingerprint: str
    groups: int
    sampling: Sampling
    language: str
    extract: Extraction | None
    vary: list[str]
    embedding_model: str | None = None
    strict: bool = False
    assertions: list[AssertionRecord]
    answers: AnswerSummary | None = None
    warnings: list[str] = []
    transcript: list[Group]

    @property
    def failed(self) -> list[AssertionRecord]:
        return [assertion for assertion in self.assertions if assertion.verdict == "fail"]


class ModelRecord(BaseModel):
    spec: str
    backend: str
    fingerprint: str | None = None
    """Of the weights, configuration and tokenizer. None where they cannot be seen, or were never loaded."""
    revision: str | None = None
    """As it was asked for."""
    commit: str | None = None
    """On the Hugging Face Hub."""
    device: str | None = None
    dtype: str | None = None
    takes_system: bool | None = None
    """False where the chat template has no place for a system message."""
    base_url: str | None = None
    extra: JsonValue = None
    """Request fields, or engine arguments."""


def recordable(settings: JsonValue) -> JsonValue:
    """Without the texts whose names suggest a key."""
    if isinstance(settings, list):
        return [recordable(each) for each in settings]
    if not isinstance(settings, dict):
        return settings
    return {
        name: "<secret>" if isinstance(value, str) and SECRET_NAME.search(name) else recordable(value)
        for name, value in settings.items()
    }


class RunRecord(BaseModel):
    format: Literal[1] = 1
    created: datetime
    model: ModelRecord
    versions: dict[str, str]
    suites: list[SuiteRecord]
