"""Train one adapter in rounds. After each comes a checkpoint, and a look at the validation groups."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from consistency.fix.selection import headroom
from consistency.fix.weights.plans import plan_steps
from consistency.fix.weights.policy import Policy, Weights
from consistency.fix.weights.stages import Stage
from consistency.fix.work import Work
from consistency.records.fix import Candidate, Check, Results
from consistency.reporting.progress import ProgressView
from consistency.reporting.text import figure, value_of

# After this many steps in a row with equal rewards in every group, there is nothing left to learn from.
_MOST_IDLE = 20


def count_rounds(stages: Sequence[Stage]) -> int:
    return max(math.ceil(each.schedule.steps / each.schedule.interval) for each in stages)


def patience_of(stages: Sequence[Stage]) -> int:
    patience = [each.schedule.patience for each in stages]
    return max(patience) if all(patience) else 0


@dataclass
class _State:
    """All that a checkpoint holds."""

    weights: Weights
    rounds: int = 0
    moments: dict[str, dict[str, Any]] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)
    idle: int = 0
    checks: list[dict[str, Any]] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    best: Weights = field(default_factory=dict)
    kept_step: int | None = None
    shown: str = ""

    @property
    def steps(self) -> int:
        return sum(map(len, self.curves.values()))


@dataclass
class AdapterTrainer:
    """With several suites, each round has some steps of each. Each has its own optimiser, so none drowns another."""

    name: str
    stages: Sequence[Stage]
    policy: Policy
    work: Work
    view: ProgressView

    def train(self, start: Weights, seed: int, baseline: Results, validate: Callable[[], Results]) -> Candidate | None:
        """Leaves the result in the policy. None with no learning signal."""
        checkpoint = f"checkpoints/{self.name}.pt"
        saved = self.work.path / checkpoint
        state = _State(**torch.load(saved, weights_only=True)) if saved.exists() else _State(start)
        self.policy.load(state.weights)
        rounds, patience = count_rounds(self.stages), patience_of(self.stages)
        self._show(state)
        while state.rounds < rounds and state.kept_step is None and state.idle < _MOST_IDLE:
            # The suite with the fewest steps comes last, so that it can make up for what the others disturbed.
            for stage in sorted(self.stages, key=lambda each: -each.schedule.steps):
                self._train_stage(stage, state, rounds, seed)
            state.rounds, state.weights = state.rounds + 1, self.policy.weights()
            if patience and state.rounds < rounds:
                self._check(state, validate(), baseline, patience)
            torch.save(vars(state), content := io.BytesIO())
            self.work.keep(checkpoint, content.getvalue())
        self.policy.load(state.weights)
        return self._candidate(state) if state.idle < state.steps else None

    def _train_stage(self, stage: Stage, state: _State, rounds: int, seed: int) -> None:
        name, schedule = stage.suite.name, stage.schedule
        plan = plan_steps(stage.suite.groups, stage.failing, schedule, f"{seed} {self.name}")
        start, end = (schedule.steps * each // rounds for each in (state.rounds, state.rounds + 1))
        if start < end:
            moments = state.moments.setdefault(name, {})
            stage.train(self.policy, plan[start:end], start, moments, partial(self._stepped, state, name))

    def _stepped(self, state: _State, suite: str, reward: float, learnt: bool) -> None:
        state.curves.setdefault(suite, []).append(reward)
        state.idle = 0 if learnt else state.idle + 1
        self._show(state, f"reward {figure(reward)}" if self.stages[0].rewards else f"loss {figure(-reward)}")

    def _show(self, state: _State, reward: str = "") -> None:
        label = f"{' + '.join(each.suite.name for each in self.stages)}: training {self.name}"
        total = sum(each.schedule.steps for each in self.stages)
        self.view(label, state.steps, total, "; ".join(filter(None, (reward, state.shown))))

    def _check(self, state: _State, outcome: Results, baseline: Results, patience: int) -> None:
        state.checks.append({"step": state.steps, "values": [each.value for each in outcome.assertions]})
        state.scores.append(headroom(baseline, outcome))
        values = {each.text: f"{each.measure} {value_of(each)}" for each in outcome.assertions}
        self.view.say(f"{self.name}, on validation after step {state.steps}: {', '.join(values.values())}")
        watched = min(baseline.assertions, key=lambda each: (each.verdict != "fail", each.is_p))
        state.shown = f"validation {values[watched.text]}"
        best = state.scores.index(max(state.scores))
        if best == len(state.scores) - 1:
            state.best = state.weights
        elif len(state.scores) - 1 - best >= patience:
            state.weights, state.kept_step = state.best, state.checks[best]["step"]
            self.view.say(f"{self.name} has stopped improving. Step {state.kept_step} is kept.")

    def _candidate(self, state: _State) -> Candidate:
        first, *others = (
            each.history.model_copy(update={"reward_curve": state.curves.get(each.suite.name, [])})
            for each in self.stages
        )
        return Candidate(
            name=self.name,
            kind="adapter",
            **dict(first),
            other_courses={each.suite.name: course for each, course in zip(self.stages[1:], others, strict=True)},
            checks=[Check(**each) for each in state.checks],
            kept_step=state.kept_step,
        )
