"""From a name in a recipe to a reward: a built-in one, an assertion's own, or a user's function."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import SupportsFloat

from consistency.errors import USER_FAULTS, ConsistencyError, suggest, user_traceback
from consistency.fix.weights.rewards import answers
from consistency.fix.weights.rewards.batch import Batch, Reward
from consistency.fix.weights.rewards.entropy import entropy
from consistency.fix.weights.rewards.features import reward_of
from consistency.fix.weights.rewards.findings import findings_reward
from consistency.fix.weights.rewards.relevance import relevance, relevance_so_far
from consistency.fix.weights.rewards.variety import variety
from consistency.measures.measure import Need
from consistency.models.providers.function import find_function
from consistency.records.fix import is_assertion
from consistency.search.search import Source
from consistency.suite.assertions import parse_assertion

REWARDS = {
    "accuracy": Reward(answers.accuracy, frozenset({Need.ANSWERS, Need.KEYS})),
    "format": Reward(answers.parsed, frozenset({Need.ANSWERS})),
    "diversity": Reward(answers.diversity, frozenset({Need.ANSWERS})),
    "answer entropy": Reward(answers.answer_entropy, frozenset({Need.ANSWERS})),
    "balance": Reward(answers.balance, frozenset({Need.ANSWERS})),
    "agreement": Reward(answers.agreement, frozenset({Need.ANSWERS, Need.VARIANTS})),
    "entropy": Reward(entropy, frozenset({Need.VARIANTS})),
    "relevance": Reward(relevance, rescaled=False, reading=relevance_so_far),
    "variety": Reward(variety, rescaled=False),
}


def is_of_findings(name: str) -> bool:
    """Whether it is an assertion that asks for fewer `inconsistent groups`."""
    if name.startswith("python:") or not is_assertion(name):
        return False
    assertion = parse_assertion(name)
    return Need.FACTS in assertion.measure.needs and assertion.wants_less


def closes_a_gap(name: str) -> bool:
    """Return whether the reward is rate matching, which fades as the variants meet."""
    reward = find_reward(name)
    return Need.VARIANTS in reward.needs and not reward.rescaled


def find_reward(
    name: str, findings: Sequence[Source] = (), also: Iterable[str] = (), beside: Iterable[str] = ()
) -> Reward:
    """`findings` are those of the suite's search. `also` are more names to suggest, and `beside` the other rewards."""
    if name in REWARDS:
        return REWARDS[name]
    if name.startswith("python:"):
        return _users_own(name)
    if not is_assertion(name):
        raise ConsistencyError(f"unknown reward `{name}`. {suggest(name, [*also, *REWARDS])}")
    if is_of_findings(name):
        return findings_reward(findings)
    others = [parse_assertion(each) for each in beside if not each.startswith("python:") and is_assertion(each)]
    if reward := reward_of(parse_assertion(name), others):
        return reward
    raise ConsistencyError(f"`{name}` has no reward of its own. Assert it in the suite, and use `remedies`.")


def rewards_for(weights: Mapping[str, float], findings: Sequence[Source]) -> list[tuple[float, Reward]]:
    """Several assertions on the search share its findings, so these are rewarded once."""
    repeated = list(filter(is_of_findings, weights))[1:]
    return [
        (weight, find_reward(name, findings, beside=weights))
        for name, weight in weights.items()
        if name not in repeated
    ]


def _users_own(name: str) -> Reward:
    function, source = find_function(name.removeprefix("python:"), "reward")
    try:
        inspect.signature(function).bind([], "")
    except TypeError as error:
        raise ConsistencyError(f"{name} cannot be called ({error}). It must take `messages` and `reply`.") from None
    return Reward(partial(_call, function, name), source=source)


def _call(function: Callable[..., object], name: str, batch: Batch) -> list[float]:
    values = []
    for draw in batch.draws:
        try:
            value = function([message.model_dump() for message in draw.messages], draw.reply.text)
        except USER_FAULTS as error:
            cause = user_traceback(error)
            raise ConsistencyError(f"The reward {name} failed on {draw.reply.text[:80]!r}:\n{cause}") from None
        if not isinstance(value, SupportsFloat) or not math.isfinite(value):
            raise ConsistencyError(f"The reward {name} returned {value!r}. Return a finite number or a bool.")
        values.append(float(value))
    return values
