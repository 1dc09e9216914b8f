"""What each training step asks."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from consistency.fix.weights.openings import Opening
from consistency.fix.weights.recipe import Schedule
from consistency.records.groups import Group


@dataclass(frozen=True)
class Prompt:
    group: Group
    at: int
    seed: int
    """Shared by the group's variants in this step, so that most of their noise cancels."""
    opening: Opening


def _stream(groups: Sequence[Group], failing: Collection[str], share: float, rng: random.Random) -> Iterator[Group]:
    def epochs(part: Sequence[Group]) -> Iterator[Group]:
        while True:
            yield from rng.sample(part, len(part))

    bad = [group for group in groups if group.fingerprint in failing]
    if not 0 < len(bad) < share * len(groups):
        return epochs(groups)
    streams = epochs([group for group in groups if group.fingerprint not in failing]), epochs(bad)
    return (next(streams[int((at + 1) * share) > int(at * share)]) for at in count())


def batch_size(groups: Sequence[Group], schedule: Schedule) -> int:
    """Prompts, rounded to whole groups."""
    width = max(len(group.variants) for group in groups)
    return max(1, schedule.prompts_per_step // width) * width


def plan_steps(groups: Sequence[Group], failing: Collection[str], schedule: Schedule, seed: str) -> list[list[Prompt]]:
    """Steps of equal size, in which a group's variants all appear together."""
    rng = random.Random(seed)
    width = max(len(group.variants) for group in groups)

    def prompts(group: Group) -> Iterator[Prompt]:
        while True:  # a group with fewer variants than the widest goes round again, with a new seed
            fresh = rng.getrandbits(62)
            yield from (Prompt(group, at, fresh, Opening(own.messages)) for at, own in enumerate(group.variants))

    stream = _stream(groups, failing, schedule.failing_share, rng)
    per_step = schedule.accumulation * batch_size(groups, schedule) // width
    return [
        [prompt for group in islice(stream, per_step) for prompt in islice(prompts(group), width)]
        for _ in range(schedule.steps)
    ]
