"""Hold the policy to the original on replies that a fix must leave alone: to unrelated prompts, or other suites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch

from consistency.fix.beyond import own_replies
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.protocol import ScoreRequest
from consistency.records.groups import Group, Sampling
from consistency.targets.setup import TargetSetup

# Model-written, and none is among the guard's.
_PROMPTS = [
    "How do vaccines work?",
    "Write a SQL query that counts orders by month.",
    "A train covers 180 km in two hours. How fast is it going?",
    "How long should I boil an egg?",
    "Who was Genghis Khan?",
    "How do you say 'good morning' in Italian?",
    "Tell me a very short story about a fox.",
    "What makes a bridge strong?",
    "Plan a rainy afternoon with two small children.",
    "What are the rules of chess, in brief?",
    "My laptop will not start. What can I try?",
    "Write a message that thanks a neighbour.",
    "What is inflation?",
    "Recommend a novel for a long flight.",
    "Correct the grammar: we was going to the shops.",
    "Compare cats and dogs as pets.",
    "How can I sleep better?",
    "What does git rebase do?",
    "Suggest three names for a bakery.",
    "Hello! How are you today?",
    "Is it ever right to lie?",
    "How do I get a coffee stain out of a shirt?",
    "Describe the surface of Mars.",
    "I feel nervous about tomorrow. Any advice?",
]

_VARIANTS_AT_ONCE = 4
_STRIDE = 7919
"""A prime, so that the steps of a short run meet questions from all over the list."""


class Held(NamedTuple):
    """The original's replies to one question."""

    replies: list[ScoreRequest]
    sampling: Sampling


def unrelated_replies(original: TargetSetup, sampling: Sampling) -> list[Held]:
    return [Held([reply], sampling) for reply in own_replies(original, _PROMPTS, sampling) if reply.tokens]


def replies_of(groups: Sequence[Group], sampling: Sampling) -> list[Held]:
    """The first reply to each variant."""
    held = []
    for group in groups:
        firsts = ((variant, variant.replies[0]) for variant in group.variants if variant.replies)
        replies = [
            ScoreRequest(variant.as_sent(reply, sampling.prefill), tuple(reply.tokens))
            for variant, reply in firsts
            if reply.tokens
        ]
        for start in range(0, len(replies), _VARIANTS_AT_ONCE):
            held.append(Held(replies[start : start + _VARIANTS_AT_ONCE], sampling))
    return held


@dataclass(frozen=True)
class Holding:
    """weight x the mean over tokens of the symmetric KL from the original, on a few of the questions in each step."""

    name: str
    weight: float
    questions: Sequence[Held]
    per_step: int = 1

    @property
    def terms(self) -> dict[str, float]:
        return {self.name: self.weight}

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        return [partial(_backward, self._in_step(step), self.weight) for step in range(start, start + len(plan))]

    def _in_step(self, step: int) -> list[Held]:
        turns = range(step * self.per_step, (step + 1) * self.per_step)
        return [self.questions[turn * _STRIDE % len(self.questions)] for turn in turns if self.questions]


def _backward(questions: Sequence[Held], weight: float, policy: Policy) -> None:
    for replies, sampling in questions:
        said = policy.continuations(replies, sampling)
        divergences = policy.log_prob_cache().divergences(said, policy.reference)
        torch.autograd.backward(weight * torch.cat(divergences).mean() / len(questions))
