"""The KL divergence from the original model, over the whole vocabulary. Every loss that keeps something uses it."""

import math
from typing import Any

import torch
from torch import Tensor

from consistency.models.local.forward import rows_at_once


def anchor(policy: Tensor, original: Tensor) -> Tensor:
    """KL(original || policy) for each row of log-probabilities."""
    return (original.exp() * (original - policy)).sum(-1)


class _OfLogits(torch.autograd.Function):
    """Its gradient is the difference of the two distributions, so one table is all that is kept for it."""

    @staticmethod
    def forward(context: Any, logits: Tensor, original_logits: Tensor) -> Tensor:
        size, divergences, differences = rows_at_once(logits), [], torch.empty_like(logits)
        pieces = (table.split(size) for table in (logits, original_logits, differences))
        for ours, theirs, difference in zip(*pieces, strict=True):
            ours, theirs = ours.log_softmax(-1), theirs.log_softmax(-1)
            wanted = theirs.exp()
            divergences.append((wanted * (theirs - ours)).sum(-1))
            torch.sub(ours.exp(), wanted, out=difference)
        context.save_for_backward(differences)
        return torch.cat(divergences)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        [differences] = context.saved_tensors
        return differences * gradients[0][:, None], None


def anchor_of_logits(logits: Tensor, original_logits: Tensor) -> Tensor:
    """As `anchor`, in less memory and time."""
    return _OfLogits.apply(logits, original_logits)  # type: ignore[no-untyped-call, no-any-return]


def anchor_of_mean(logits: Tensor) -> Tensor:
    """Return KL(mean of the original's variants || mean of the policy's), of (variants, 2, vocabulary) logits.

    It is 0 whatever the gap between the variants, so GRPO alone closes that. It rises when both move the same way, or
    take up a token that the original gave to neither.
    """
    policy, original = logits.log_softmax(-1).logsumexp(0) - math.log(len(logits))
    return anchor(policy, original)
