"""Which rewards mend which assertion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from consistency.errors import ConsistencyError
from consistency.fix.weights.rewards.features import reward_of
from consistency.fix.weights.rewards.names import find_reward, is_of_findings
from consistency.measures.measure import Aim, Need
from consistency.records.fix import is_assertion
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checked import CheckedSuite
from consistency.suite.checks import unmet_need
from consistency.table.table import Table

REMEDIES = "remedies"
"""In a strategy: the rewards that act on the failing assertions."""
SUPPORTS = "supports"
"""In a strategy: further rewards that approach them from another side."""
LEVELS = "levels"
"""In a strategy: only the rewards of the failing assertions on a level, such as how often something is said."""
CHOSEN = (REMEDIES, SUPPORTS, LEVELS)

Weights = dict[str, float]

_RIGHT = {"accuracy": 0.9, "format": 0.5}
# Evenness gets little weight: guessing earns it at once, and more of it holds back accuracy.
_EVEN = (_RIGHT | {"answer entropy": 0.1}, {"balance": 0.1})
_SAME_ANSWER = (_RIGHT | {"agreement": 0.5}, {"answer entropy": 0.1})
_CURES: dict[Aim | None, tuple[Weights, Weights]] = {
    Aim.RIGHT_ANSWERS: (_RIGHT, {"answer entropy": 0.1}),
    Aim.READABLE_ANSWERS: ({"format": 0.5}, {"diversity": 0.2}),
    Aim.EVEN_ANSWERS: _EVEN,
    Aim.SAME_ANSWERS: _SAME_ANSWER,
}
_FREE_LEVEL, _OWN_WORDS = 4.0, {"relevance": 1.5, "variety": 1.75}
"""A reply that misses the level tends to be more varied, so the level must outweigh `variety`."""
_IN_MANY_DIMENSIONS = 8.0
"""Little of an embedding's spread lies along the gap, so its credit is a small part of a single number's."""


def _as_trained(suite: CheckedSuite) -> Table:
    """Training samples at temperature 1, whatever the suite does."""
    return replace(suite.evidence(suite.groups), sampling=suite.sampling.model_copy(update={"temperature": 1.0}))


def _unmet(reward: str, suite: CheckedSuite) -> str | None:
    options = parse_assertion(reward).threshold.options if is_assertion(reward) else {}
    return unmet_need(find_reward(reward).needs, _as_trained(suite), options)


def _own(assertion: Assertion) -> str | None:
    """The name of the reward for its own measure, or for the gap that lies behind it."""
    by = "".join(f" ({name}={value})" for name, value in assertion.threshold.options.items() if name in ("by", "of"))
    if behind := assertion.measure.behind:
        return behind.format(by=by)
    return assertion.text if is_of_findings(assertion.text) or reward_of(assertion) else None


def _cure(assertion: Assertion, suite: CheckedSuite, beside_loss: bool = False) -> tuple[Weights, Weights]:
    aim, own = assertion.aim, _own(assertion)
    compares = Need.VARIANTS in assertion.measure.needs
    cure: tuple[Weights, Weights] = {}, {}
    if aim is Aim.SAME_ANSWERS and "of" in assertion.threshold.options:
        aim = Aim.LIKE_REPLIES
    if aim in _CURES:
        cure = _CURES[aim]
    elif aim is Aim.LIKE_REPLIES:
        gap = {own: 1.0} if own else {}
        if _has_rotations(suite):
            cure = _SAME_ANSWER[0] | gap, _SAME_ANSWER[1]
        elif not beside_loss:  # the loss closes every gap, and a reward would only add noise
            weight = _IN_MANY_DIMENSIONS if Need.EMBEDDINGS in assertion.measure.needs else 1.0
            cure = dict.fromkeys(gap, weight), {}
    elif own and not compares and not _out_of_reach(assertion, suite):
        cure = ({own: 1.0, "format": 0.5} if suite.extraction else {own: _FREE_LEVEL} | _OWN_WORDS), {}
    remedies, supports = ({key: weight for key, weight in each.items() if not _unmet(key, suite)} for each in cure)
    return remedies, supports


def _has_rotations(suite: CheckedSuite) -> bool:
    """Whether a question's variants differ in their options, so that one reply cannot be scored under them all."""
    return bool(unmet_need(frozenset({Need.VARIANTS, Need.SCORES}), _as_trained(suite), {}))


def _out_of_reach(assertion: Assertion, suite: CheckedSuite) -> str | None:
    feature, limit = assertion.measure.feature, suite.sampling.max_tokens
    if feature and feature.capped and not assertion.wants_less and not assertion.threshold.holds(limit):
        return f"no reply of {limit} tokens has that many words. Raise `max_tokens`"
    if feature and feature.aim:
        return "training does not make answers worse. Check the direction of the comparison"
    return None


def why_unmendable(assertion: Assertion, suite: CheckedSuite) -> str | None:
    """With what would work."""
    if _cure(assertion, suite)[0]:
        return None
    wrong_way = "it asks for less consistency. Check the direction of the comparison, or name a reward in a recipe"
    return f"No reward mends `{assertion.text}`: {_out_of_reach(assertion, suite) or wrong_way}."


def wants_loss(failing: Sequence[Assertion], suite: CheckedSuite) -> bool:
    """Whether whole replies must be alike. No one number tells them apart, so a reward is mostly noise.

    Where a level fails too, a semantic gap is left to its reward. The loss needs an adapter of its own, and would
    match the replies that the level is about to change. On the policy's own replies, the cheapest way to meet it is
    to ignore the question.
    """
    whole = [
        assertion.measure
        for assertion in failing
        if assertion.aim is Aim.LIKE_REPLIES and not (assertion.measure.feature or is_of_findings(assertion.text))
    ]
    if levels(failing, suite):
        whole = [measure for measure in whole if Need.EMBEDDINGS not in measure.needs]
    return bool(whole) and not _has_rotations(suite)


def levels(failing: Sequence[Assertion], suite: CheckedSuite) -> list[str]:
    own = (each for each in failing if Need.VARIANTS not in each.measure.needs)
    return [each.text for each in own if each.text in _cure(each, suite)[0]]


def choose_rewards(
    strategy: Mapping[str, float], failing: Sequence[Assertion], suite: CheckedSuite, beside_loss: bool = False
) -> Weights:
    """A strategy's rewards, with those that the assertions choose spelt out. A weight that it names itself prevails."""
    weights = dict.fromkeys(levels(failing, suite), strategy[LEVELS]) if LEVELS in strategy else {}
    for assertion in failing:
        for part, rewards in zip((REMEDIES, SUPPORTS), _cure(assertion, suite, beside_loss), strict=True):
            for name, weight in rewards.items() if part in strategy else ():
                weights[name] = max(weights.get(name, 0.0), weight * strategy[part])
    own = {name: weight for name, weight in strategy.items() if name not in CHOSEN}
    for name in own:
        if unmet := _unmet(name, suite):
            raise ConsistencyError(f"The recipe's reward `{name}` does not fit the suite `{suite.name}`: it {unmet}")
    return weights | own
