"""An anchor on unrelated prompts. Rewards for one-token answers say nothing of free replies, which then drift."""

import torch

from consistency.fix.beyond import own_replies, plain_sampling
from consistency.fix.weights.consistency_loss import anchor
from consistency.fix.weights.policy import Policy
from consistency.records.groups import Sampling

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


class Elsewhere:
    """weight x the mean of KL(original || policy), over the tokens of one of the original's replies in each step."""

    def __init__(self, policy: Policy, sampling: Sampling, weight: float) -> None:
        self._policy, self._weight = policy, weight
        self._sampling = plain_sampling(sampling)
        self._replies = [each for each in own_replies(policy.original, _PROMPTS, self._sampling) if each.tokens]

    def backward(self, step: int) -> None:
        if self._replies:
            request = self._replies[step % len(self._replies)]
            ours, theirs, _ = self._policy.distributions([request], self._sampling)
            torch.autograd.backward(self._weight * anchor(ours, theirs).mean())
