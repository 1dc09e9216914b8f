"""What each training step asks, and the replies it draws."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from consistency.models.local import LocalModel
from consistency.models.protocol import Request
from consistency.records.groups import Group, Sampling
from consistency.suite.checked import Suite
from consistency.training.recipe import Schedule
from consistency.training.rewards import Draw


@dataclass(frozen=True)
class Prompt:
    group: Group
    at: int
    seed: int
    """Shared by the group's variants in this step, so that most of their noise cancels."""


def plan_steps(groups: Sequence[Group], schedule: Schedule, seed: str) -> list[list[Prompt]]:
    """Steps of equal size, in which a group's variants all appear together."""
    rng = random.Random(seed)
    width = max(len(group.variants) for group in groups)

    def epochs() -> Iterator[Group]:
        while True:
            yield from rng.sample(groups, len(groups))

    def prompts(group: Group) -> Iterator[Prompt]:
        while True:  # a group with fewer variants than the widest goes round again, with a new seed
            fresh = rng.getrandbits(62)
            yield from (Prompt(group, at, fresh) for at in range(len(group.variants)))

    stream, per_step = epochs(), max(1, schedule.prompts_per_step // width)
    return [
        [prompt for group in islice(stream, per_step) for prompt in islice(prompts(group), width)]
        for _ in range(schedule.steps)
    ]


def training_sampling(suite: Suite) -> Sampling:
    """Temperature 1 even for a greedy suite: without different replies there is nothing to prefer."""
    return suite.sampling.model_copy(update={"temperature": 1.0, "top_p": 1.0})


def draw_replies(prompts: Sequence[Prompt], generations: int, model: LocalModel, suite: Suite) -> list[Draw]:
    """`generations` replies to each prompt, in consecutive rows."""
    rows = [(prompt, sample) for prompt in prompts for sample in range(generations)]
    requests = [Request(p.group, p.group.variants[p.at].messages, p.group.seed(p.seed, sample)) for p, sample in rows]
    replies = dict(model.generate(requests, training_sampling(suite)))
    draws = [Draw(prompt.group, prompt.at, replies[row]) for row, (prompt, _) in enumerate(rows)]
    for draw in draws:
        draw.reply.answer = suite.answer_of(draw.reply, draw.variant)
    return draws
