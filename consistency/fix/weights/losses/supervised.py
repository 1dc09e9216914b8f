"""Supervised training on the answers alone, for a model that does not yet give them in a form that can be read."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from consistency.errors import ConsistencyError
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Continuation
from consistency.records.groups import LETTERS, Reply, Variant
from consistency.suite.checked import CheckedSuite


def _answers(variant: Variant, suite: CheckedSuite) -> list[str]:
    """Its key; without one, any answer shows the format."""
    possible = list(LETTERS[: len(variant.choices)]) or (["yes", "no"] if suite.extraction else [])
    texts = [variant.key] if variant.key else possible
    return [text for text in texts if suite.with_answers(Reply(text=text, seed=0), variant).answer == text]


def require_answers(suite: CheckedSuite) -> None:
    for group in suite.groups:
        if not all(_answers(variant, suite) for variant in group.variants):
            raise ConsistencyError(
                f"The recipe's `sft` stage needs a reply to imitate, and question {group.id} of `{suite.name}` has "
                "none. Give it `choices`, or an `answer` that is read as itself. For free replies, take a recipe "
                "without `sft`."
            )


def _example(prompt: Prompt, model: LocalModel, suite: CheckedSuite) -> Continuation:
    variant, chat = prompt.group.variants[prompt.at], model.chat
    answer = random.Random(f"{prompt.seed} {prompt.at}").choice(_answers(variant, suite))
    asked = chat.encode(variant.messages, suite.sampling)
    last = chat.spell(asked[-1:])[-1:]
    tokens = chat.tokenizer.encode(answer if last.isspace() or last in "([" else f" {answer}", add_special_tokens=False)
    return Continuation(asked, tuple([*tokens, *chat.turn_end][: suite.sampling.max_tokens]))


@dataclass(frozen=True)
class Supervised:
    """Minus the mean log-probability of the answers' tokens."""

    original: LocalModel
    suite: CheckedSuite

    @property
    def terms(self) -> dict[str, float]:
        return {"supervised": 1.0}

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        return [partial(_backward, [_example(prompt, self.original, self.suite) for prompt in step]) for step in plan]


def _backward(examples: Sequence[Continuation], policy: Policy) -> float:
    likelihood = torch.cat(policy.log_prob_cache().log_probs(examples)).mean()
    torch.autograd.backward(-likelihood)
    return likelihood.item()
