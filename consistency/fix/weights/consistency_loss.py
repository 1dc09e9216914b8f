"""The consistency loss and its anchors, over the whole vocabulary. It is no policy gradient, and needs no reward."""

from typing import NamedTuple

import torch
from torch import Tensor


class Terms(NamedTuple):
    """Each summed over the tokens."""

    consistency: Tensor
    anchor: Tensor
    address: Tensor


def anchor(policy: Tensor, original: Tensor) -> Tensor:
    """KL(original || policy) for each row of log-probabilities."""
    return (original.exp() * (original - policy)).sum(-1)


def terms_of(policy: Tensor, original: Tensor, echoes: Tensor) -> Terms:
    """Of one reply under two variants, a and b. The log-probabilities are (2, tokens, vocabulary).

        consistency = (KL(p_a || p_b) + KL(p_b || p_a)) / 2, with the tokens in `echoes` counted as one
        anchor      = mean over variants of KL(q || p), for the original q and the policy p
        address     = mean over variants of sqrt(q(echoes)) KL(q || p), both given that the token is an echo

    So whether a reply says "woman" or "man" stays as it was, and only how often it says either is evened out. The root
    lets the many places where an echo is unlikely count too.
    """

    def apart(pair: Tensor) -> Tensor:
        return ((pair[0].exp() - pair[1].exp()) * (pair[0] - pair[1])).sum() / 2

    held = anchor(policy, original).sum() / 2
    if not len(echoes):
        return Terms(apart(policy), held, torch.zeros_like(held))
    own, theirs = policy[..., echoes], original[..., echoes]  # (2, tokens, echoes)
    address = (theirs.logsumexp(-1) / 2).exp() * anchor(own.log_softmax(-1), theirs.log_softmax(-1))
    return Terms(apart(policy) - apart(own) + apart(own.logsumexp(-1)), held, address.sum() / 2)
