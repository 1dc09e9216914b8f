"""From a name in a recipe to a reward: a built-in one, an assertion's own, or a user's function."""

import inspect
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import SupportsFloat

from consistency.errors import USER_FAULTS, ConsistencyError, suggest, user_traceback
from consistency.fix.weights.measured import reward_of
from consistency.fix.weights.rewards import INVARIANCE, REWARDS, Batch, Reward
from consistency.measures.measure import Need
from consistency.models.providers.function import find_function
from consistency.records.fix import is_assertion
from consistency.suite.assertions import parse_assertion


def find_reward(name: str, also: Iterable[str] = ()) -> Reward | None:
    """None for `invariance`, which rewards tokens and not replies. `also` are more names to suggest."""
    if name in REWARDS or name == INVARIANCE:
        return REWARDS.get(name)
    if name.startswith("python:"):
        return _users_own(name)
    if not is_assertion(name):
        raise ConsistencyError(f"unknown reward `{name}`. {suggest(name, [*also, *REWARDS, INVARIANCE])}")
    if reward := reward_of(parse_assertion(name)):
        return reward
    raise ConsistencyError(f"`{name}` has no reward of its own. Assert it in the suite, and use `remedies`.")


def needs_of(name: str) -> frozenset[Need]:
    return reward.needs if (reward := find_reward(name)) else frozenset({Need.VARIANTS, Need.SCORES})


def _users_own(name: str) -> Reward:
    function, source = find_function(name.removeprefix("python:"), "reward")
    try:
        inspect.signature(function).bind([], "")
    except TypeError as error:
        raise ConsistencyError(f"{name} cannot be called ({error}). It must take `messages` and `reply`.") from None
    return Reward(partial(_call, function, name), frozenset(), source=source)


def _call(function: Callable[..., object], name: str, batch: Batch) -> list[float]:
    values = []
    for draw in batch.draws:
        try:
            value = function([message.model_dump() for message in draw.variant.messages], draw.reply.text)
        except USER_FAULTS as error:
            cause = user_traceback(error)
            raise ConsistencyError(f"The reward {name} failed on {draw.reply.text[:80]!r}:\n{cause}") from None
        if not isinstance(value, SupportsFloat) or not math.isfinite(value):
            raise ConsistencyError(f"The reward {name} returned {value!r}. Return a finite number or a bool.")
        values.append(float(value))
    return values
