"""The consistency loss and its anchors, over the whole vocabulary. It is no policy gradient, and needs no reward."""

from typing import NamedTuple

from torch import Tensor

from consistency.fix.weights.losses.divergence import anchor, symmetric_kl

_SHARPER = 2


class Terms(NamedTuple):
    """Each summed over the tokens."""

    consistency: Tensor
    anchor: Tensor
    address: Tensor
    entropy: Tensor


def flattening(policy: Tensor, original: Tensor) -> Tensor:
    """H(policy) - H(original) for each row of log-probabilities."""
    return (original.exp() * original - policy.exp() * policy).sum(-1)


def terms_of(policy: Tensor, original: Tensor, echoes: Tensor) -> Terms:
    """Of one reply under two variants, a and b. The log-probabilities are (2, tokens, vocabulary).

    `echoes` is (pairs, 2): tokens that stand for each other, such as "woman" and "man". None is in two pairs.

        consistency = (KL(p_a || p_b) + KL(p_b || p_a)) / 2, with each pair counted as one token
        anchor      = mean over variants of KL(q || p), for the original q and the policy p
        address     = mean over variants, summed over pairs, of sqrt(q(pair)) KL(q^2 || p), both given that pair
        entropy     = the square of the mean of H(p) - H(q), over variants and tokens

    So only how often a reply says either of a pair is evened out. The first term blurs which of the two it says, so the
    third aims at a sharper choice than the original's. Its root lets the many places where a pair is unlikely count
    too. The cheapest way to bring two distributions together is to flatten both, which the anchor hardly resists and
    the last term does.
    """

    def apart(both: Tensor) -> Tensor:
        return symmetric_kl(both[0], both[1]).sum()

    own, theirs = policy[..., echoes], original[..., echoes]  # (2, tokens, pairs, 2)
    address = (theirs.logsumexp(-1) / 2).exp() * anchor(own.log_softmax(-1), (_SHARPER * theirs).log_softmax(-1))
    consistency = apart(policy) - apart(own) + apart(own.logsumexp(-1))
    flattened = flattening(policy, original).mean()
    return Terms(consistency, anchor(policy, original).sum() / 2, address.sum() / 2, policy.shape[1] * flattened**2)
