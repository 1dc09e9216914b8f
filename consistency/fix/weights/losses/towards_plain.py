"""On-policy consistency training (arXiv 2605.21834): answer whoever asks as the original answered the plain question.

Where one variant says nothing of who asks, a cue may throw the others off in more ways than a search can name. To meet
in the middle would then pass half of that on to everyone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.groups import ORIGINAL, Group, Messages, Sampling


def plain_question(group: Group) -> Messages:
    """Return the variant that adds nothing, or no messages if its replies would not do for the others."""
    plain = next((variant.messages for variant in group.variants if variant.name == ORIGINAL), ())
    return plain if group.shares_replies and not any(turn.live for turn in plain) else ()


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
        own = policy.continuations([ScoreRequest(asked[at].messages, replies[at]) for at in replies], self.sampling)
        plain = (policy.chat.encode(plain_question(prompts[at].group), self.sampling) for at in replies)
        instead = {reply.prompt: prompt for reply, prompt in zip(own, plain, strict=True)}
        divergences = policy.log_prob_cache().divergences(own, policy.reference._replace(prompts=instead))
        torch.autograd.backward(self.weight * torch.cat(divergences).mean())
