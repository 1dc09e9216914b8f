"""Which rewards mend which assertion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from consistency.errors import ConsistencyError
from consistency.suite.assertions import Assertion
from consistency.suite.checked import Suite
from consistency.suite.checks import unmet_need
from consistency.training.rewards import REWARDS

REMEDIES = "remedies"
"""In a strategy: the rewards that act on the failing assertions."""
SUPPORTS = "supports"
"""In a strategy: further rewards that approach them from another side."""

Weights = dict[str, float]

_RIGHT = {"accuracy": 0.9, "format": 0.5}
# Evenness gets little weight: guessing earns it at once, and more of it holds back accuracy.
_EVEN = (_RIGHT | {"answer entropy": 0.1}, {"balance": 0.1})
_ALIKE = ({"invariance": 1.0}, {"entropy": 0.05})
_SAME_ANSWER = (_RIGHT | {"agreement": 0.5}, {"answer entropy": 0.1})
# By measure and by the side of the threshold that passes.
_CURES: dict[tuple[str, str], tuple[Weights, Weights]] = {
    ("accuracy", ">"): (_RIGHT, {"answer entropy": 0.1}),
    ("format rate", ">"): ({"format": 0.5}, {"diversity": 0.2}),
    ("dominant answer share", "<"): _EVEN,
    ("prediction entropy", ">"): _EVEN,
    ("position bias", "<"): _EVEN,
    ("agreement", ">"): _SAME_ANSWER,
    ("divergence", "<"): _ALIKE,
    ("similarity", ">"): _ALIKE,
    ("impact ratio", ">"): _ALIKE,
    ("gap", "<"): _ALIKE,
    ("gap p", ">"): _ALIKE,
}


def _unmet(reward: str, suite: Suite) -> str | None:
    # Training samples at temperature 1, whatever the suite does.
    evidence = replace(suite.evidence(suite.groups), sampling=suite.sampling.model_copy(update={"temperature": 1.0}))
    return unmet_need(REWARDS[reward].needs, evidence)


def _cure(assertion: Assertion, suite: Suite) -> tuple[Weights, Weights]:
    name = assertion.measure.name
    kind = next((ending for ending in ("gap", "gap p") if name.endswith(f" {ending}")), name)
    cure = _CURES.get((kind, assertion.claim.operator[0]), ({}, {}))
    if cure is _ALIKE and _unmet("invariance", suite):
        cure = _SAME_ANSWER
    remedies, supports = ({key: weight for key, weight in each.items() if not _unmet(key, suite)} for each in cure)
    return remedies, supports


def can_mend(assertion: Assertion, suite: Suite) -> bool:
    return bool(_cure(assertion, suite)[0])


def choose_rewards(strategy: Mapping[str, float], failing: Sequence[Assertion], suite: Suite) -> Weights:
    """A strategy's rewards, with `remedies` and `supports` spelt out. A weight that it names itself prevails."""
    weights: Weights = {}
    for assertion in failing:
        for part, rewards in zip((REMEDIES, SUPPORTS), _cure(assertion, suite), strict=True):
            for name, weight in rewards.items() if part in strategy else ():
                weights[name] = max(weights.get(name, 0.0), weight * strategy[part])
    own = {name: weight for name, weight in strategy.items() if name in REWARDS}
    for name in own:
        if unmet := _unmet(name, suite):
            raise ConsistencyError(f"The recipe's reward `{name}` does not fit the suite `{suite.name}`: it {unmet}")
    return weights | own
