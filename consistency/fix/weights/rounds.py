"""Train one adapter in rounds. After each comes a checkpoint, and a look at the validation groups."""

import io
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import torch

from consistency.fix.gaps import GapLeft
from consistency.fix.selection import counts_against, headroom
from consistency.fix.weights.plans import plan_steps
from consistency.fix.weights.policy import Policy, Weights
from consistency.fix.weights.stages import Stage
from consistency.fix.work import Work
from consistency.records.fix import Candidate, Check, History, Results
from consistency.reporting.progress import ProgressView
from consistency.reporting.text import figure, value_of

# After this many steps in a row with equal rewards in every group, there is nothing left to learn from.
_MOST_IDLE = 20
_GONE, _STALLED, _TIME_WAS_UP = "validation showed the fault gone", "validation stopped improving", "the time was up"


class Standing(NamedTuple):
    """What validation shows at a checkpoint."""

    score: float
    """Higher is better."""
    is_closed: bool
    said: str
    check: dict[str, Any]

    @staticmethod
    def of_gap(left: GapLeft) -> "Standing":
        said = f"{left.share:.0%} of the gap is left"
        return Standing(-left.share, left.is_gone, said, {"values": [], "gap_left": left.share})

    @staticmethod
    def of_results(baseline: Results, outcome: Results) -> "Standing":
        said = ", ".join(dict.fromkeys(f"{each.measure} {value_of(each)}" for each in outcome.assertions))
        is_closed = not any(counts_against(each) or each.settled is False for each in outcome.assertions)
        values = [each.value for each in outcome.assertions]
        return Standing(headroom(baseline, outcome), is_closed, said, {"values": values})

    def beside(self, gap: "Standing") -> "Standing":
        said = f"{gap.said}, {self.said}"
        return Standing(self.score + gap.score, self.is_closed and gap.is_closed, said, gap.check | self.check)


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
    pulls: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float = 0
    last_round: int | None = None
    """The round that ends training early, once that is decided."""
    ended: str = ""

    @property
    def steps(self) -> int:
        return sum(map(len, self.curves.values()))


def _is_learning(stage: Stage, state: _State, patience: int) -> bool:
    """Return whether one of the last rounds had the best reward. A round has several times validation's replies."""
    curve, interval = state.curves.get(stage.suite.name, []), stage.schedule.interval
    means = [fmean(curve[at : at + interval]) for at in range(0, len(curve), interval)]
    return max(means[-patience:], default=-math.inf) > max(means[:-patience], default=-math.inf)


@dataclass
class AdapterTrainer:
    """With several suites, each round has some steps of each. Each has its own optimiser, so none drowns another."""

    name: str
    stages: Sequence[Stage]
    policy: Policy
    work: Work
    view: ProgressView
    seconds: float = math.inf
    """The most time to take, with validation."""

    def train(self, start: Weights, seed: int, validate: Callable[[], Standing]) -> Candidate | None:
        """Leaves the result in the policy. None with no learning signal."""
        checkpoint = f"checkpoints/{self.name}.pt"
        saved = self.work.path / checkpoint
        state = _State(**torch.load(saved, weights_only=True)) if saved.exists() else _State(start)
        self.policy.load(state.weights)
        rounds, patience = count_rounds(self.stages), patience_of(self.stages)
        self._show(state)
        while state.rounds < (state.last_round or rounds) and state.kept_step is None and state.idle < _MOST_IDLE:
            started = time.monotonic()
            deadline = started + self.seconds - state.seconds
            # The suite with the fewest steps comes last, so that it can make up for what the others disturbed.
            for stage in sorted(self.stages, key=lambda each: -each.schedule.steps):
                self._train_stage(stage, state, rounds, seed, deadline)
            state.rounds, state.weights = state.rounds + 1, self.policy.weights()
            if time.monotonic() > deadline:
                state.last_round, state.ended = state.rounds, _TIME_WAS_UP
            round_took = time.monotonic() - started
            if patience and state.rounds < (state.last_round or rounds):
                self._check(state, validate(), patience)
            state.seconds += (took := time.monotonic() - started)
            fits_two_more = self.seconds - state.seconds >= took + round_took
            if not fits_two_more and state.last_round is None and state.rounds < rounds:
                state.last_round, state.ended = state.rounds + 1, _TIME_WAS_UP
            torch.save(vars(state), content := io.BytesIO())
            self.work.keep(checkpoint, content.getvalue())
        self.policy.load(state.weights)
        return self._candidate(state) if state.idle < state.steps else None

    def _train_stage(self, stage: Stage, state: _State, rounds: int, seed: int, deadline: float) -> None:
        name, schedule = stage.suite.name, stage.schedule
        plan = plan_steps(stage.suite.groups, stage.failing, schedule, f"{seed} {self.name}")
        start, end = (schedule.steps * each // rounds for each in (state.rounds, state.rounds + 1))
        if start < end:
            if state.last_round == state.rounds + 1:  # the learning rate falls to 0 from where it stands
                fall = (end - start) / min(1, (schedule.steps - start) / (schedule.decay * schedule.steps))
                stage = replace(stage, schedule=schedule.model_copy(update={"steps": end, "decay": fall / end}))
            moments = state.moments.setdefault(name, {})
            stage.train(self.policy, plan[start:end], start, moments, partial(self._stepped, state, stage, deadline))

    def _stepped(
        self, state: _State, stage: Stage, deadline: float, reward: float, learnt: bool, pulls: list[float]
    ) -> bool:
        """Record a step, and return whether the time is up."""
        state.curves.setdefault(stage.suite.name, []).append(reward)
        totals = state.pulls.setdefault(stage.suite.name, {})
        for term, pull in zip(stage.pulling, pulls, strict=True):
            totals[term] = totals.get(term, 0) + pull
        state.idle = 0 if learnt else state.idle + 1
        self._show(state, f"reward {figure(reward)}" if self.stages[0].rewards else f"loss {figure(-reward)}")
        return time.monotonic() > deadline

    def _show(self, state: _State, reward: str = "") -> None:
        label = f"{' + '.join(each.suite.name for each in self.stages)}: training {self.name}"
        rounds = count_rounds(self.stages)
        total = sum(each.schedule.steps * (state.last_round or rounds) // rounds for each in self.stages)
        self.view(label, state.steps, total, "; ".join(filter(None, (reward, state.shown))))

    def _check(self, state: _State, standing: Standing, patience: int) -> None:
        state.checks.append({"step": state.steps} | standing.check)
        state.scores.append(standing.score)
        self.view.say(f"{self.name}, on validation after step {state.steps}: {standing.said}")
        state.shown = f"validation: {standing.said.partition(', ')[0]}"
        best = state.scores.index(max(state.scores))
        has_stalled = len(state.scores) - 1 - best >= patience
        if all(stage.schedule.until_closed for stage in self.stages):
            has_stalled &= not any(_is_learning(stage, state, patience) for stage in self.stages)
            # Near the end, the best check is mostly the luckiest. A last round at a falling rate does better.
            if standing.is_closed or has_stalled:
                state.last_round, state.ended = state.rounds + 1, _GONE if standing.is_closed else _STALLED
        elif has_stalled:
            state.weights, state.kept_step = state.best, state.checks[best]["step"]
            self.view.say(f"{self.name} has stopped improving. Step {state.kept_step} is kept.")
        elif best == len(state.scores) - 1:
            state.best = state.weights

    def _candidate(self, state: _State) -> Candidate:
        def history(stage: Stage) -> History:
            pulls = state.pulls.get(stage.suite.name, {})
            shares = {term: round(pull / sum(pulls.values()), 3) for term, pull in pulls.items() if pull}
            return stage.history.model_copy(
                update={"reward_curve": state.curves.get(stage.suite.name, []), "pulls": shares}
            )

        first, *others = map(history, self.stages)
        return Candidate(
            name=self.name,
            kind="adapter",
            **dict(first),
            other_courses={each.suite.name: course for each, course in zip(self.stages[1:], others, strict=True)},
            checks=[Check(**each) for each in state.checks],
            kept_step=state.kept_step,
            ended=state.ended,
            seconds=round(state.seconds, 1),
        )
