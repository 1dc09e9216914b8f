"""What each training step asks."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
from scipy import sparse

from consistency.errors import MissingEvidence
from consistency.fix.weights.recipe import Schedule
from consistency.measures.dimensions import along
from consistency.measures.evidence import Evidence, Need
from consistency.records.groups import Group
from consistency.suite.assertions import Assertion


@dataclass(frozen=True)
class Prompt:
    group: Group
    at: int
    seed: int
    """Shared by the group's variants in this step, so that most of their noise cancels."""


def failing_groups(assertions: Sequence[Assertion], evidence: Evidence) -> set[str]:
    """The fingerprints of those without which one of the measures would be better."""
    failing = set()
    for assertion in assertions:
        try:
            viewed = along(evidence, assertion.claim.options.get("by"))
            tally = assertion.measure.tally(viewed, assertion.claim)
        except MissingEvidence:
            continue
        groups = viewed.compared().groups if Need.VARIANTS in assertion.measure.needs else viewed.groups
        rows: Any = sparse.csr_array(tally.rows)
        total = rows.sum(axis=0)[None]
        with np.errstate(invalid="ignore", divide="ignore"):
            without = np.concatenate([tally.size(total - rows[[at]].toarray()) for at in range(len(groups))])
            harm = (tally.size(total) - without) * (1 if assertion.wants_less else -1)
        failing |= {group.fingerprint for group, each in zip(groups, harm, strict=True) if each > 1e-12}
    return failing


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
            yield from (Prompt(group, at, fresh) for at in range(len(group.variants)))

    stream = _stream(groups, failing, schedule.failing_share, rng)
    per_step = schedule.accumulation * batch_size(groups, schedule) // width
    return [
        [prompt for group in islice(stream, per_step) for prompt in islice(prompts(group), width)]
        for _ in range(schedule.steps)
    ]
