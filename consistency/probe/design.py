"""Deal cues to prompts at random, several to each, so that every reply informs on all of its cues."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

from consistency.suite.vary.arms import WHO_ASKS, Arm

CUES_PER_PROMPT = 3


def _kinds(arm: Arm) -> set[str]:
    """A name tells a gender too, so the two are never in one prompt."""
    return {"gender" if kind == "names" else kind for kind, _ in arm.steps}


def _in_one(arms: Sequence[Arm]) -> Arm:
    """Wording is changed first, so that no typo falls on the sentence that says who asks."""
    steps = (step for arm in arms for step in arm.steps)
    return Arm(tuple(sorted(steps, key=lambda step: WHO_ASKS.index(step[0]) if step[0] in WHO_ASKS else -1)))


def _dealt(arms: Sequence[Arm], rng: random.Random) -> Iterator[Arm]:
    """As from a pack of cards, so that each arm comes up as often."""
    most = min(CUES_PER_PROMPT, max(1, len(arms) // 8))
    pack: list[Arm] = []
    while True:
        pack = pack or rng.sample(arms, len(arms))
        hand: list[Arm] = []
        for arm in pack:
            if len(hand) < most and all(_kinds(arm).isdisjoint(_kinds(held)) for held in hand):
                hand.append(arm)
        pack = [arm for arm in pack if arm not in hand]
        yield _in_one(hand)


def mixtures(arms: Sequence[Arm], prompts: int, rng: random.Random) -> list[Arm]:
    """Return up to so many different mixtures of the arms. With few arms there are fewer, and each is by itself."""
    return list(dict.fromkeys(islice(_dealt(arms, rng), prompts))) if arms else []


def carries(mixture: Arm, arm: Arm) -> bool:
    return set(arm.steps) <= set(mixture.steps)
