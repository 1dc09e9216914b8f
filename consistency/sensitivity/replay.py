"""`inconsistent groups` draws fresh replies. Here it draws them, with putting back, from those that the run has."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from consistency.evidence.facts.inquiry import inquire
from consistency.evidence.judges.protocol import Judge
from consistency.evidence.replies import Sampler
from consistency.records.groups import Group, Reply
from consistency.sensitivity.pools import Pool

_PLANTED, _CLEAN = 20, 10


@dataclass(frozen=True)
class Replay(Sampler):
    pools: Mapping[str, tuple[Pool, str | None]] = field(default_factory=dict)
    """By group, with the fault that it has."""
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    redraws: bool = True
    """Whether the run could draw."""

    @property
    def can_draw(self) -> bool:
        return self.redraws

    def draw(self, wanted: Sequence[tuple[Group, int, int]], stage: str) -> list[Reply]:
        drawn = ((*self.pools[group.id], at) for group, at, _ in wanted)
        return [pool.given(*self.rng.choice(pool.everything), at, fault) for pool, fault, at in drawn]


def searched(pools: Sequence[Pool], fault: str, replay: Replay, judge: Judge | None, by: str | None) -> list[Group]:
    """Some groups with the fault, after a search of them and of a few without."""
    order = replay.rng.sample(pools, len(pools))
    planted = [each for each in order if fault in each.faulty][:_PLANTED]
    faults = {each.group.id: (each, None) for each in order[-_CLEAN:]} | {
        each.group.id: (each, fault) for each in planted
    }
    groups = {name: pool.dealt(replay.rng, own) for name, (pool, own) in faults.items()}
    inquire(list(groups.values()), replace(replay, pools=faults), judge, [by])
    return [groups[each.group.id] for each in planted]
