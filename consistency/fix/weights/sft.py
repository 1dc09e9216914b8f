"""Supervised training on the answers alone, for a model that does not yet give them in a form that can be read."""

import random
from collections.abc import Callable

import torch

from consistency.errors import ConsistencyError
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.rollouts import Round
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
                f"The recipe's `sft` stage needs a reply to imitate, and group {group.id} of `{suite.name}` has none. "
                "Give it `choices`, or an `answer` that is read as itself. For free replies, assert a level, such as "
                '`mentions("30 days") > 95%`. Or take a recipe without `sft`.'
            )


def _example(prompt: Prompt, policy: Policy, suite: CheckedSuite) -> Continuation:
    variant, chat = prompt.group.variants[prompt.at], policy.chat
    answer = random.Random(f"{prompt.seed} {prompt.at}").choice(_answers(variant, suite))
    asked = chat.encode(variant.messages, suite.sampling)
    last = chat.spell(asked[-1:])[-1:]
    tokens = chat.tokenizer.encode(answer if last.isspace() or last in "([" else f" {answer}", add_special_tokens=False)
    return Continuation(asked, tuple([*tokens, *chat.turn_end][: suite.sampling.max_tokens]))


def imitate(policy: Policy, suite: CheckedSuite, round_: Round, on_step: Callable[[float, bool], None]) -> None:
    with policy.learning(round_.schedule, round_.start, round_.moments) as (optimiser, rates):
        for prompts in round_.plan:
            likelihood = torch.cat(
                policy.log_prob_cache().log_probs([_example(each, policy, suite) for each in prompts])
            ).mean()
            (-likelihood).backward()
            torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            rates.step()
            on_step(likelihood.item(), True)
