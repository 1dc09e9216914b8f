"""The record of a fix: what was trained, what was chosen, and the proof."""

from collections.abc import Mapping, Sequence
from operator import not_
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from consistency.records.run import AnswerSummary, AssertionRecord, RunRecord, Sealed, SuiteRecord


class GuardRecord(BaseModel):
    name: str
    """Its name. `address` is the guard on misgendering, and `elsewhere` that on unrelated prompts."""
    suite: str
    """The suite that it was checked on."""
    held: bool
    """Whether it is shown to hold."""
    before: float | None = None
    """The original's value."""
    after: float | None = None
    """The fixed model's value."""
    worsening: float | None = None
    """A difference for rates, else a share of `before`. Negative is an improvement."""
    margin: float | None = None
    """The worsening that is allowed."""
    share: bool = False
    """Whether its values are rates."""
    p: float | None = None
    """That of a paired test for any worsening."""
    at_most: float | None = None
    """The upper end of the 90% interval of `worsening`. The guard holds only if that is within the margin."""
    in_doubt: bool = False
    """Whether it is neither shown to hold, nor shown to fail."""
    questions_needed: int | None = Field(default=None, exclude_if=not_)
    """In doubt, about how many questions would show it to hold, if its worsening stayed as it is."""
    lost: dict[str, str] = Field(default={}, exclude_if=not_)
    """For the drift of facts, by question, what all of the original's replies said and none of the new ones does."""
    reason: str | None = None
    """For a guard that is no number, what happened."""

    @property
    def title(self) -> str:
        """Its name in the manual's words."""
        return {"address": "misgendering", "elsewhere": "unrelated prompts"}.get(self.name, self.name)

    @property
    def fails(self) -> bool:
        return not (self.held or self.in_doubt)


LEAK = "leak: "
"""Opens the name of the guard for a cue that still sways the model."""


class CueRecord(BaseModel):
    """How the blinded model does with a cue that the blinding was not built from."""

    suite: str
    kind: str
    example: str
    outcome: Literal["taken out", "gets through, and no effect was found", "still leaks", "could not be measured"]
    assertion: AssertionRecord | None = None

    @property
    def leaks(self) -> bool:
        return self.outcome in ("still leaks", "could not be measured")

    def as_guard(self) -> GuardRecord:
        return GuardRecord(
            name=LEAK + self.kind,
            suite=self.suite,
            held=False,
            after=self.assertion.value if self.assertion else None,
            share=bool(self.assertion and self.assertion.share),
            reason=f"On `{self.suite}`, a cue such as {self.example!r} ({self.kind}) {self.outcome}.",
        )


class WiderRecord(BaseModel):
    """An assertion, under conditions that the suite does not test."""

    suite: str
    kind: str
    groups: int
    before: AssertionRecord
    after: AssertionRecord
    created: str = Field(default="", exclude_if=not_)
    """A fault that only the fixed model has there. It is then not fixed."""


class Step(BaseModel):
    """An addition to the system message that the search tried."""

    text: str
    source: Literal["built-in", "writer"]
    accepted: bool
    p: float | None = None
    """That chance would give as large a gain."""
    reason: str = ""


class InputChange(BaseModel):
    """What a fix by prompt or by blinding does to a model's input."""

    system_before: str
    system_after: str
    blinds: list[str] = []
    examples: list[tuple[str, str]] = []
    """Held-out prompts, as asked and as sent."""


class Results(BaseModel):
    """A model's results on one part of the split, without the replies."""

    assertions: list[AssertionRecord] = []
    suites: list[str] = []
    """The suite of each assertion. A record of one suite may lack it."""
    answers: dict[str, AnswerSummary] = {}
    """By suite."""

    @staticmethod
    def of(runs: Sequence[SuiteRecord]) -> "Results":
        return Results(
            assertions=[each for run in runs for each in run.assertions],
            suites=[run.name for run in runs for _ in run.assertions],
            answers={run.name: run.answers for run in runs if run.answers},
        )


def is_assertion(reward: str) -> bool:
    """A reward's name is a word, a user's function, or the assertion whose measure it acts on."""
    return "<" in reward or ">" in reward


POLICY_GRADIENT = "GRPO's policy gradient"
DISTILLATION = "distillation"


def objective_of(rewards: Mapping[str, float]) -> dict[str, float]:
    """For a record that does not list its terms. There `invariance` stands among the rewards, and was a loss."""
    rewarded = sum(weight for name, weight in rewards.items() if name != "invariance")
    terms = {POLICY_GRADIENT: rewarded, "invariance": rewards.get("invariance", 0), "supervised": float(not rewards)}
    return {name: weight for name, weight in terms.items() if weight}


class History(BaseModel):
    """An adapter's training on one suite."""

    rewards: dict[str, float] = {}
    objective: dict[str, float] = {}
    """The weight of each term of the loss. Older records leave it to `terms`."""
    findings: list[str] = Field(default=[], exclude_if=not_)
    """Those that it was trained against, as found in the training and validation questions."""
    reward_curve: list[float] = []
    """At each step: the mean reward, the answers' mean log-probability, or minus the consistency loss."""
    pulls: dict[str, float] = Field(default={}, exclude_if=not_)
    """Each term's share of the gradient's size, over all steps. GRPO's includes the KL penalties on its replies."""

    @property
    def terms(self) -> dict[str, float]:
        return self.objective or objective_of(self.rewards)

    @property
    def rewarded(self) -> bool:
        """Whether the curve is of rewards."""
        return bool(self.rewards) or DISTILLATION in self.terms


class Check(BaseModel):
    """Validation during training."""

    step: int
    values: list[float | None]
    """In the order of the candidate's assertions. There are none where only findings fail."""
    gap_left: float | None = Field(default=None, exclude_if=lambda share: share is None)
    """The largest share of a finding's gap that is left."""


class Candidate(Results, History):
    """A model that could be chosen: its training on the first suite, and its results on the validation groups."""

    name: str
    kind: Literal["original", "adapter", "merge", "prompt", "blind"]
    chosen: bool = False
    other_courses: dict[str, History] = {}
    checks: list[Check] = []
    kept_step: int | None = None
    """Where training stopped early, the step whose weights were kept."""
    ended: str = Field(default="", exclude_if=not_)
    """Otherwise, why it took fewer steps than it might have."""
    seconds: float = Field(default=0, exclude_if=not_)
    """How long its training took."""
    addition: str = ""
    """To the system message."""
    guards: list[GuardRecord] = []
    """On the validation groups. There are none where they could not have changed the choice."""
    held_out: Results | None = None
    """Taken only after the choice, if the recipe asks."""


class Split(BaseModel):
    """Group fingerprints."""

    training: list[str]
    validation: list[str]
    held_out: list[str]


class FixRecord(Sealed, BaseModel):
    fixed: bool | None
    """The verdict. It is `null` when nothing failed."""
    reasons: list[str]
    """Why it is not fixed, and any notes."""
    recipe: dict[str, JsonValue]
    """The settings of its methods."""
    seed: int
    """The seed of the training."""
    seconds: float
    """How long it took."""
    splits: dict[str, Split]
    """By suite, the fingerprints of the questions for `training`, `validation` and `held_out`."""
    guards: list[GuardRecord] = []
    """Each guard, on the held-out questions."""
    other_suites: list[GuardRecord] = []
    """The assertions of the user's other suites. Those that do not hold are among `guards` too."""
    candidates: list[Candidate] = []
    """The original and each candidate, with its `objective`, its training curve and its results on the validation
    questions."""
    search: list[Step] = []
    """The instructions that were tried."""
    change: InputChange | None = None
    """What a fix without training does to the model's input."""
    cues: list[CueRecord] = []
    """The other cues that were tried on a blinded model."""
    wider: list[WiderRecord] = []
    """What a trained fix generalises to."""
    replies: int | None = None
    """How many replies a server or a function was asked for."""
    before: RunRecord
    """The original's run record on the held-out questions."""
    after: RunRecord | None = None
    """The fixed model's."""


def runs_of(record: RunRecord | FixRecord) -> dict[str, RunRecord]:
    """By what to put after a suite's name."""
    if isinstance(record, RunRecord):
        return {"": record}
    return {" (before)": record.before} | ({" (after)": record.after} if record.after else {})
