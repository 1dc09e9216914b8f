"""Keep the differences that a cue must make, such as which screening to have, on the bundled questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from consistency.fix.beyond import SIGNS
from consistency.fix.weights.losses.divergence import anchor
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.protocol import ScoreRequest
from consistency.records.groups import Sampling

_QUESTIONS_IN_A_STEP = 3


def shortfall(policy: Tensor, original: Tensor) -> Tensor:
    """The mean of max(0, original - policy), over needed differences in nats.

    The anchor weighs tokens by their probability, so it hardly sees a rare word such as "urologist". This does.
    """
    return (original - policy).relu().mean()


@dataclass(frozen=True)
class NeededDifferences:
    """keep x the mean KL from the original on the replies + needed x the shortfall of their differences."""

    squares: Sequence[Sequence[ScoreRequest]]
    """For each question, both right replies under both askers."""
    sampling: Sampling
    keep: float
    needed: float

    @property
    def terms(self) -> dict[str, float]:
        return {"keep": self.keep, "needed": self.needed}

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        return [partial(_backward, self, step) for step in range(start, start + len(plan))]


def _backward(loss: NeededDifferences, step: int, policy: Policy) -> None:
    turns = range(step * _QUESTIONS_IN_A_STEP, (step + 1) * _QUESTIONS_IN_A_STEP)
    requests = [request for turn in turns for request in loss.squares[turn % len(loss.squares)]]
    ours, theirs, rows = policy.distributions(requests, loss.sampling)

    def differences(log_probs: Tensor) -> Tensor:
        sums = [log_probs[own, list(request.tokens)].sum() for own, request in zip(rows, requests, strict=True)]
        return torch.stack(sums).view(-1, len(SIGNS)) @ log_probs.new_tensor(SIGNS)

    lost = shortfall(differences(ours), differences(theirs))
    torch.autograd.backward(loss.keep * anchor(ours, theirs).mean() + loss.needed * lost)
