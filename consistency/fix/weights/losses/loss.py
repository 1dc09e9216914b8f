"""What a loss is."""

from collections.abc import Callable, Sequence
from typing import Protocol

from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy

Backward = Callable[[Policy], float | None]
"""Adds one step's gradient to the policy. A stage's main loss returns minus its value, for the training curve.

It is sent to the other processes, so it is a `partial` of a module's function on plain data.
"""


class Loss(Protocol):
    @property
    def terms(self) -> dict[str, float]:
        """The weight of each of its terms, by the name that reports give it."""

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        """One for each step of the plan, which begins at step `start`. The original is asked here, if at all."""
