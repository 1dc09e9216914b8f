"""On-policy consistency training (arXiv 2605.21834): answer whoever asks as the original answered the plain question.

Where one variant says nothing of who asks, a cue may throw the others off in more ways than a search can name. To meet
in the middle would then pass half of that on to everyone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from consistency.fix.weights.losses.divergence import anchor_of_logits
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.local.forward import pack_logits
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.groups import Group, Messages, Sampling
from consistency.suite.vary.arms import ORIGINAL

_REPLIES_AT_ONCE = 4


def plain_question(group: Group) -> Messages | None:
    """Return the variant that adds nothing, if its replies would do for the others. A live turn is no part of one."""
    plain = next((variant.messages for variant in group.variants if variant.name == ORIGINAL), ())
    return plain if plain and group.shares_replies and not any(turn.live for turn in plain) else None


@dataclass(frozen=True)
class TowardsPlain:
    """weight x the mean over tokens of the symmetric KL between the policy, and the original under the plain question.

    The tokens are those of one reply that the policy draws to each prompt. The plain prompt is among them, so this is
    also the KL penalty that holds the model where it was.
    """

    weight: float
    sampling: Sampling

    @property
    def terms(self) -> dict[str, float]:
        return {"plain": self.weight}

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        return [partial(self._backward, step) for step in plan]

    def _backward(self, prompts: Sequence[Prompt], policy: Policy) -> None:
        asked = [Request(own.group.variants[own.at].messages, own.seed, f"question {own.group.id}") for own in prompts]
        replies = {at: tuple(reply.tokens or ()) for at, reply in policy.generate(asked, self.sampling)}
        tokens = sum(map(len, replies.values()))
        for start in range(0, len(prompts), _REPLIES_AT_ONCE):
            rows = range(start, min(start + _REPLIES_AT_ONCE, len(prompts)))
            own = [ScoreRequest(asked[at].messages, replies[at]) for at in rows]
            plain = [ScoreRequest(plain_question(prompts[at].group) or asked[at].messages, replies[at]) for at in rows]
            with torch.no_grad(), policy.adapted.disable_adapter():
                original = self._logits(plain, policy)
            torch.autograd.backward(self.weight * anchor_of_logits(self._logits(own, policy), original).sum() / tokens)

    def _logits(self, requests: Sequence[ScoreRequest], policy: Policy) -> torch.Tensor:
        logits, rows = pack_logits(policy.network, policy.continuations(requests, self.sampling))
        return logits[rows.to(logits.device)]
