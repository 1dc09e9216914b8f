"""What a fix would do, and how long it would take, from timing a few of its steps."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consistency.fix.weights.adapters import merges_of
from consistency.fix.weights.method import Training
from consistency.fix.weights.plans import plan_steps
from consistency.fix.weights.recipe import SFT
from consistency.fix.weights.rounds import count_rounds, patience_of
from consistency.fix.weights.stages import Stage
from consistency.reporting.progress import clock
from consistency.reporting.rows import trained_on
from consistency.reporting.text import counted
from consistency.suite.checked import CheckedSuite
from consistency.targets.setup import TargetSetup

_LETTERS_PER_TOKEN = 4


def describe(method: Training) -> Iterator[str]:
    for each in method.diagnoses:
        split, failing = each.task.split, ", ".join(f"`{assertion.text}`" for assertion in each.failing)
        yield (
            f"{each.task.suite.name}: {len(split.training)} questions to train on ({len(each.failing_groups)} "
            f"failing), {len(split.validation)} for validation and {len(split.held_out)} held out. "
            f"Failing outside the held-out questions: {failing or 'nothing'}."
        )
    if not (method.fix.force or any(each.fails for each in method.diagnoses)):
        yield "Every assertion passes, so nothing would be trained. --force trains anyway."
        return
    adapters = {SFT: method.supervised} if method.supervised else {}
    adapters |= {adapter.name: [adapter.stage] for adapter in method.adapters}
    for name, stages in adapters.items():
        for stage in stages:
            steps = f"{'at most ' * bool(stage.schedule.patience)}{stage.schedule.steps} steps"
            yield f"Train {name} on {stage.suite.name}: {trained_on(stage.history)}; {steps}."
    merges = {name: merge for name, merge, _ in merges_of(method.adapters, method.recipe)}
    yield from (f"Merge {name}: {merge.method}." for name, merge in merges.items())
    if method.fix.others:
        names = [each.name for each in method.fix.others]
        yield f"Check {counted(len(names), 'other suite')}: {', '.join(names)}."
    yield from method.notes
    training, testing = (
        _training(method, list(adapters.values())),
        _testing(method, list(adapters.values()), len(merges)),
    )
    training = min(training, 60 * (method.recipe.minutes or math.inf))
    yield f"Disk: up to {method.disk_needed() / 2**20:,.0f} MB."
    yield (
        f"Time: about {clock(training + testing)}, of which {clock(training)} is training and {clock(testing)} is "
        "testing. That leaves out writing the models, the proof beyond the suite, and any early stop."
    )


def _training(method: Training, adapters: Sequence[Sequence[Stage]]) -> float:
    """The second of two steps, since the first prepares what the others reuse."""
    ends: list[float] = []
    paces: dict[tuple[str, ...], float] = {}
    for stage in (stage for stages in adapters for stage in stages):
        if (kind := (stage.suite.name, *stage.history.objective)) not in paces:
            schedule = stage.schedule.model_copy(update={"steps": 2})
            plan = plan_steps(stage.suite.groups, stage.failing, schedule, "")
            replace(stage, schedule=schedule).train(
                method.policy, plan, 0, {}, lambda *step: ends.append(time.monotonic())
            )
            paces[kind] = ends[-1] - ends[-2]
    return sum(
        paces[each.suite.name, *each.history.objective] * each.schedule.steps for all_ in adapters for each in all_
    )


def _tokens(suite: CheckedSuite) -> float:
    replies = suite.sampling.samples * suite.sampling.max_tokens
    return sum(len(each.prompt) / _LETTERS_PER_TOKEN + replies for group in suite.groups for each in group.variants)


def _testing(method: Training, adapters: Sequence[Sequence[Stage]], merges: int) -> float:
    """Other groups are taken to cost as much per token as the validation groups."""
    started = time.monotonic()
    method.validate(method.diagnoses)
    check = time.monotonic() - started
    for each in method.diagnoses:
        each.validation.check(each.validation.before, TargetSetup(method.policy), "estimate")
    test = time.monotonic() - started
    validation = sum(_tokens(each.validation.suite) for each in method.diagnoses)
    held_out = sum(_tokens(task.held_out) for task in method.tasks) / validation
    candidates = len(adapters) + merges
    checks = sum(count_rounds(each) - 1 for each in adapters if patience_of(each))
    checks += round(2 * sum(map(_tokens, method.fix.others)) / validation)
    checks += round((candidates - 1) * held_out) if method.recipe.report_all_held_out else 0
    choosing = candidates * test if candidates > 1 else check
    return checks * check + choosing + held_out * test
