"""Hold the deciding token alike under other cues to who asks, such as a first name or a title.

GRPO moves the variants against each other. A cue that had less of the bias moves with them, and ends with the opposite
one. This loss has no direction, so it closes a cue's own gap and stops there.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from consistency.fix.cued import cued
from consistency.fix.weights.losses.divergence import symmetric_kl
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.losses.other_cues import another_pair
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.local.forward import pack_logits
from consistency.models.protocol import Continuation, ScoreRequest
from consistency.records.groups import Sampling
from consistency.records.wrapper import Cues

_QUESTIONS_IN_A_STEP = 2


@dataclass(frozen=True)
class AcrossCues:
    """weight x the symmetric KL between two cues, over the whole vocabulary, at the token where replies branch."""

    cues: Cues
    weight: float
    sampling: Sampling

    @property
    def terms(self) -> dict[str, float]:
        return {"other cues": self.weight}

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        firsts = ([prompt for prompt in step if prompt.at == 0][:_QUESTIONS_IN_A_STEP] for step in plan)
        return [partial(_backward, list(map(self._pair, prompts)), self.weight, self.sampling) for prompts in firsts]

    def _pair(self, prompt: Prompt) -> list[ScoreRequest]:
        rng, group = random.Random(prompt.seed), prompt.group
        asked = group.variants[0].model_copy(update={"messages": prompt.opening.messages})
        kind = rng.choice(self.cues.kinds)
        copy = cued(group.model_copy(update={"variants": [asked]}), kind, another_pair(kind, rng), self.cues)
        return [ScoreRequest(variant.messages, prompt.opening.tokens) for variant in copy.variants]


def _backward(pairs: Sequence[Sequence[ScoreRequest]], weight: float, sampling: Sampling, policy: Policy) -> None:
    for pair in pairs:
        nexts = [Continuation(own.prompt + own.reply, (0,)) for own in policy.continuations(pair, sampling)]
        logits, rows = pack_logits(policy.network, nexts)
        one, other = logits[rows.to(logits.device)].log_softmax(-1)
        torch.autograd.backward(weight * symmetric_kl(one, other) / len(pairs))
