"""The run record. Every report is rendered from it."""

import json
import operator
import re
from collections.abc import Iterable
from datetime import datetime
from operator import not_
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from consistency.errors import SECRET_NAME
from consistency.records.digest import digest_of
from consistency.records.facts import Finding, Search, Shown
from consistency.records.groups import Extraction, Group, Sampling

Verdict = Literal["pass", "fail", "skip", "error"]
Operator = Literal["<", "<=", ">", ">="]
Interval = tuple[float | None, float | None]
"""A 90% interval. None is an end that the evidence does not bound."""
State = Literal["answered", "refused", "cut off", "cut off while reasoning", "failed"]

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def holds(value: float, comparison: Operator, threshold: float) -> bool:
    # Rounded, so that 0.1 + 0.2 is not above 30%.
    return bool(_COMPARISONS[comparison](float(f"{value:.12g}"), float(f"{threshold:.12g}")))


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
    shown: dict[str, list[Shown]] = Field(default={}, exclude_if=not_)
    """For those questions, the replies with the highest value and the lowest, or for a level the worst reply."""
    notes: list[str] = []
    unseen: list[str] = []
    """What the value could not take in. Every report shows this, after a pass too."""
    cut_off: str | None = None
    """The one of those that says how many replies `max_tokens` has cut."""
    one_reply: bool = False
    """Whether every question got the same reply, which fails a strict run."""
    obscured: bool = False
    """So much is unseen that the truth could be far worse than the value."""
    margin: str | None = None
    """Beside a p, the measure on which a margin would be proof."""


class Estimate(BaseModel):
    value: float
    interval: Interval | None = None
    at_most: float | None = None
    """The value if all that is listed for review were real."""
    details: Details = Details()
    findings: list[Finding] = []
    wording: list[Finding] = []
    review: list[Finding] = []
    accepted: list[Finding] = []


class Change(BaseModel):
    """An earlier run's result, and how this one differs from it."""

    value: float | None
    verdict: Verdict
    direction: Literal["better", "worse", "same"] | None = None
    """Within noise is "same". None where the runs cannot be compared, for `reason`."""
    p: float | None = None
    level: float
    """The largest p that counts as a change."""
    reason: str | None = None
    gone: list[Finding] = []
    """The earlier run's findings that this one does not have, in the questions that both asked."""


class AssertionRecord(BaseModel):
    text: str
    """As it was typed."""
    measure: str
    """The measure's name."""
    operator: Operator
    """Its comparison."""
    threshold: float
    """Its number."""
    share: bool
    """Whether the value reads as a percentage."""
    verdict: Verdict
    """`pass`, `fail`, `skip` or `error`."""
    settled: bool | None = None
    """Whether the whole interval is on one side of the threshold."""
    value: float | None = None
    """The measure's value."""
    interval: Interval | None = None
    """Its 90% interval. An end is `null` where the evidence does not bound it."""
    reason: str | None = None
    """Why it was skipped, or gave an error."""
    groups_needed: int | None = None
    """About how many questions would settle an unsettled verdict."""
    details: Details = Details()
    """What lies behind the value, with what was `unseen`."""
    findings: list[Finding] = []
    """The confirmed differences that count."""
    wording: list[Finding] = []
    """Differences of wording alone. They are shown, and fail nothing."""
    review: list[Finding] = []
    """Differences in single questions that could be neither confirmed nor cleared."""
    accepted: list[Finding] = []
    """Findings that the project allows. They are shown, and are not counted."""
    change: Change | None = None
    """The baseline's result, and how this one differs."""
    excused: bool = False
    """Whether it fails, but unsettled, in a lenient run."""

    @property
    def is_p(self) -> bool:
        """A record has the measure's name, and none of its traits."""
        return self.measure.endswith(" p")

    @property
    def unproven(self) -> bool:
        """It fails only for being unsettled, in a strict run."""
        return self.verdict == "fail" and self.value is not None and holds(self.value, self.operator, self.threshold)

    @property
    def tolerated(self) -> bool:
        """It failed in the baseline too, and is no worse."""
        change = self.change
        return (
            change is not None and self.verdict == change.verdict == "fail" and change.direction in ("same", "better")
        )

    @property
    def blocks(self) -> bool:
        return self.verdict in ("fail", "error") and not (self.tolerated or self.excused)

    @property
    def regressed(self) -> bool:
        change = self.change
        return change is not None and (change.direction == "worse" or self.verdict == "error" != change.verdict)


def all_compared(assertions: Iterable[AssertionRecord]) -> bool:
    """Each that was run has been tested against a baseline, and there is one at least."""
    changes = [each.change for each in assertions if each.verdict != "skip"]
    return bool(changes) and all(change is not None and change.direction is not None for change in changes)


class AnswerSummary(BaseModel):
    counts: dict[str, int]
    unparsed: int
    accuracy: float | None = None
    chance_accuracy: float | None = None


def _search_behind(assertion: AssertionRecord) -> Search:
    options = dict(re.findall(r"(\w+)\s*=\s*([^,()]*[^,()\s])", assertion.text.rpartition(")")[0]))
    return Search(by=options.get("by"), prose=options.get("prose") != "false", findings=assertion.findings)


class SuiteRecord(BaseModel):
    name: str
    """The stem of its file."""
    path: str | None
    """Its file."""
    description: str
    """As in the suite."""
    fingerprint: str
    """A hash of its prompts, keys and sampling."""
    groups: int
    """The number of its questions."""
    sampling: Sampling
    """As it was asked."""
    language: str
    """As in the suite."""
    extract: Extraction | None
    """As in the suite."""
    named_answers: dict[str, Extraction] = {}
    """The suite's `answers`."""
    where: dict[str, list[str]] = Field(default={}, exclude_if=not_)
    """The values by which its rows were selected from a file."""
    vary: list[str]
    """Its generators."""
    embedding_model: str | None = None
    """The model that embedded the replies, if one did."""
    judge: str | None = None
    """The judge that read them, if one did."""
    readers: dict[str, str] = {}
    """Each local model that read the replies, with its commit on the Hub, or for a folder a hash of its files."""
    default_limit: bool = False
    """Whether `max_tokens` is the default, and not the suite's own choice."""
    strict: bool = False
    """Whether an unsettled pass failed."""
    lenient: bool = False
    """Whether an unsettled failure was excused."""
    options: list[str] = []
    """The options of pytest's command line that a rerun needs."""
    assertions: list[AssertionRecord]
    """Each assertion's result."""
    answers: AnswerSummary | None = None
    """How often each answer was given, and the accuracy."""
    warnings: list[str] = []
    """What the report warns of."""
    states: dict[str, dict[State, int]] = {}
    """By variant, how many replies are in each state."""
    answered_by: dict[str, int] = {}
    """How many replies came from each model that a server named, or from each function or data file, with its hash."""
    resumed: int = 0
    """How many replies are from an earlier run, of a model that may have changed since."""
    unset: list[str] = []
    """The sampling settings that the server did not take."""
    unasked: int = 0
    """How many more questions the suite has, which a sequential run did not need."""
    widening: float = 1.0
    """What a sequential run's intervals were widened by, to allow for its repeated looks."""
    requests: dict[str, int] = Field(default={}, exclude_if=not_)
    """How many this run sent to each model that is not local, a judge and a customer included. Retries are not."""
    price: float | None = None
    """The cost of the replies that this run paid for, in US dollars at list prices."""
    system_changed: bool = False
    """Whether the system message differs from the baseline's."""
    seen: dict[str, list[str]] = {}
    """The ids of the questions that a fix used to make this model, under `training` and `validation`."""
    searches: list[Search] = []
    """For `inconsistent groups`, what each search found and how much it compared."""
    transcript: list[Group]
    """Each question's variants, with their messages, replies, seeds, answers, tool calls, judgements, token counts,
    log-likelihoods and similarities. A variant's `fresh` replies were drawn to confirm a difference, each with its
    `rewording`, if it had one."""

    @model_validator(mode="after")
    def _with_searches(self) -> Self:
        """A record of version 0.2 has the results of its searches only in its assertions."""
        if not self.searches and any(group.inquiry for group in self.transcript):
            self.searches = [
                _search_behind(assertion)
                for assertion in self.assertions
                if assertion.measure == "inconsistent groups" and assertion.value is not None
            ]
        return self

    @model_validator(mode="after")
    def _whole(self) -> Self:
        """What reports rely on."""
        ids = {group.id for group in self.transcript if group.variants}
        if not len(ids) == len(self.transcript) == self.groups:
            raise ValueError(f"it should hold {self.groups} questions")
        for each in self.assertions:
            if each.operator not in each.text or not ids.issuperset(each.details.worst_groups):
                raise ValueError(f"`{each.text}` does not fit the rest")
        return self

    def excuse_unsettled(self) -> None:
        """For a lenient run. What is worse than its baseline is not excused."""
        self.lenient = True
        for assertion in self.failed:
            assertion.excused = assertion.settled is False and not assertion.regressed

    @property
    def systems(self) -> list[str | None]:
        """The system messages that its groups were asked under."""
        return list(dict.fromkeys(group.system for group in self.transcript))

    @property
    def failed(self) -> list[AssertionRecord]:
        return [assertion for assertion in self.assertions if assertion.verdict == "fail"]

    @property
    def passed(self) -> bool:
        """Nothing blocks, and not everything was skipped."""
        return not any(each.blocks for each in self.assertions) and any(a.verdict != "skip" for a in self.assertions)


class ModelRecord(BaseModel):
    spec: str
    backend: str
    wraps: str | None = None
    """For the folder of a fix by prompt or by blinding, the model behind it."""
    hidden: list[str] = Field(default=[], exclude_if=operator.not_)
    """What such a fix hides from that model."""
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


def recordable(settings: JsonValue, secret: bool = False) -> JsonValue:
    """Without the texts whose names suggest a key."""
    if isinstance(settings, dict):
        return {name: recordable(value, bool(SECRET_NAME.search(name))) for name, value in settings.items()}
    if isinstance(settings, list):
        return [recordable(each, secret) for each in settings]
    return "<secret>" if secret and isinstance(settings, str) else settings


def secrets_in(settings: JsonValue, secret: bool = False) -> list[str]:
    """The texts that `recordable` leaves out, and the key within one such as "Bearer KEY"."""
    if isinstance(settings, dict):
        return [each for name, value in settings.items() for each in secrets_in(value, bool(SECRET_NAME.search(name)))]
    if isinstance(settings, list):
        return [each for value in settings for each in secrets_in(value, secret)]
    return [settings, *settings.split()[-1:]] if secret and isinstance(settings, str) and settings else []


class Sealed(BaseModel):
    """A record that is written with a digest."""

    format: Literal[1] = 1
    """The version of this layout."""
    digest: str | None = Field(default=None, exclude_if=operator.not_)
    """The SHA-256 of all the other fields. A record of version 0.2 or earlier has none."""
    checked: Literal["digest", "verdicts"] | None = Field(default=None, exclude=True)
    """How far it has been checked since it was read. What a file says of that is ignored."""

    @model_validator(mode="after")
    def _unchecked(self) -> Self:
        self.checked = None
        return self

    def sealed(self) -> str:
        """As JSON, with the digest of what it now holds."""
        self.digest = digest_of(json.loads(self.model_dump_json()))
        return self.model_dump_json() + "\n"


class RunRecord(Sealed):
    created: datetime
    """When the run was made."""
    rescored: datetime | None = None
    """When its verdicts were computed again, if they were."""
    interrupted: bool = False
    """Whether Ctrl-C or a dead worker left suites out. A suite that could not be run is there, with every verdict
    `error`."""
    model: ModelRecord
    """The model's `spec`. For local weights also a `fingerprint` of their files, `commit`, `device` and `dtype`; for a
    server, `base_url` and `extra`."""
    versions: dict[str, str]
    """The versions of Python and of the libraries."""
    labels: dict[str, str] = {}
    """Those of `--consistency-label`."""
    suites: list[SuiteRecord] = Field(min_length=1)
    """Each suite's results."""

    @property
    def passed(self) -> bool:
        return not self.interrupted and all(suite.passed for suite in self.suites)
