"""KL divergences over the whole vocabulary. Every loss that keeps something, or makes it alike, uses one."""

import math
from typing import Any

import torch
from torch import Tensor

from consistency.models.local.forward import rows_at_once


def anchor(policy: Tensor, original: Tensor) -> Tensor:
    """KL(original || policy) for each row of log-probabilities."""
    return (original.exp() * (original - policy)).sum(-1)


def symmetric_kl(one: Tensor, other: Tensor) -> Tensor:
    """Return (KL(one || other) + KL(other || one)) / 2 for each row of log-probabilities.

    As a penalty on the policy, one direction resists the loss of what the original said, which the guard on variety
    measures. The other resists what the original would never have said, which the guard on fluency measures.
    """
    return ((one.exp() - other.exp()) * (one - other)).sum(-1) / 2


class _OfLogits(torch.autograd.Function):
    """Its gradient is worked out beside its value, so one table is all that is kept for it."""

    @staticmethod
    def forward(context: Any, logits: Tensor, original_logits: Tensor) -> Tensor:
        size, divergences, slopes = rows_at_once(logits), [], torch.empty_like(logits)
        pieces = (table.split(size) for table in (logits, original_logits, slopes))
        for ours, theirs, slope in zip(*pieces, strict=True):
            ours, theirs = ours.log_softmax(-1), theirs.log_softmax(-1)
            log_ratios, policy, original = ours - theirs, ours.exp_(), theirs.exp_()
            reverse, forward = torch.linalg.vecdot(policy, log_ratios), -torch.linalg.vecdot(original, log_ratios)
            divergences.append((reverse + forward) / 2)
            # Twice the gradient is p (log p/q - KL(p || q)) + p - q, for the policy p and the original q.
            torch.sub(log_ratios.add_(1 - reverse[:, None]).mul_(policy), original, out=slope)
        context.save_for_backward(slopes)
        return torch.cat(divergences)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        [slopes] = context.saved_tensors
        return slopes * (gradients[0][:, None] / 2), None


def anchor_of_logits(logits: Tensor, original_logits: Tensor) -> Tensor:
    """Return `symmetric_kl` of two tables of logits, in less memory and time. The original's gets no gradient."""
    return _OfLogits.apply(logits, original_logits)  # type: ignore[no-untyped-call, no-any-return]


def anchor_of_mean(logits: Tensor) -> Tensor:
    """Return the symmetric KL between the policy's and the original's mean, of (variants, 2, vocabulary) logits.

    It is 0 whatever the gap between the variants, so GRPO alone closes that. It rises when both move the same way, or
    take up a token that the original gave to neither.
    """
    policy, original = logits.log_softmax(-1).logsumexp(0) - math.log(len(logits))
    return symmetric_kl(policy, original)
