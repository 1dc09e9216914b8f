"""This package's side of each race: the code that `pytest` and `fix` run, with the model loaded and no cache."""

import zlib
from dataclasses import replace
from pathlib import Path

from peers import Job, Work

from consistency.cache import NO_CACHE
from consistency.evidence.sampler import Sampler
from consistency.evidence.scores import with_log_likelihoods
from consistency.models.local.memory import keep_freed_memory
from consistency.models.local.transformers import LocalModel
from consistency.records.groups import Group
from consistency.suite.checked import CheckedSuite
from consistency.suite.load import load_suite
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup

SUITES = Path(__file__).parents[2] / "suites"


def replies_to(suite: CheckedSuite, model: LocalModel) -> list[Group]:
    return Sampler(suite, TargetSetup(model), NO_CACHE).ask(suite.groups)


def suite_of(job: Job) -> CheckedSuite:
    """Evenly spaced groups, since neighbours have more of their start in common."""
    suite = load_suite(SUITES / f"{job['suite']}.yaml")
    sampling = suite.sampling.model_copy(update={"max_tokens": job.get("max_tokens", suite.sampling.max_tokens)})
    return replace(suite, groups=suite.groups[:: job["every"]], sampling=sampling)


def _warm(job: Job) -> tuple[CheckedSuite, LocalModel]:
    suite, model = suite_of(job), LocalModel(job["model"])
    replies_to(replace(suite, groups=suite.groups[:1]), model)
    return suite, model


def replies(job: Job) -> Work:
    suite, model = _warm(job)
    return lambda: replies_to(suite, model)


def scores(job: Job) -> Work:
    suite, model = _warm(job)
    groups = replies_to(suite, model)
    return lambda: with_log_likelihoods(groups, TargetSetup(model), suite.sampling, "", silent)


def grpo(job: Job) -> Work:
    """Building the trainer is timed too."""
    from consistency.fix.weights.openings import Opening
    from consistency.fix.weights.plans import Prompt
    from consistency.fix.weights.policy import Policy
    from consistency.fix.weights.recipe import load_recipe
    from consistency.fix.weights.stages import Stage

    keep_freed_memory()
    suite, recipe = suite_of(job), load_recipe("default", ["dtype=float32", "lora.rank=8", "lora.alpha=16"])
    policy = Policy(LocalModel(job["model"]), recipe, 0)
    schedule = recipe.grpo.model_copy(update={"steps": 1, "generations": job["generations"], "kl": 0})
    plan = [[Prompt(g, at, 0, Opening(own.messages)) for g in suite.groups for at, own in enumerate(g.variants)]]

    def step() -> None:
        Stage(suite, schedule, {"python:ours:reward": 1}).train(policy, plan, 0, {}, lambda *_: None)

    step()
    return step


def reward(messages: object, reply: str) -> float:
    """It costs nothing, and differs between replies."""
    return zlib.crc32(reply.encode()) % 100 / 100
