"""Supervised training on the model's own best replies, so that every wording gets what the best wording gets."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import torch

from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import SupervisedConfig
from consistency.fix.weights.rewards import Batch, Draw, Reward
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.measures.echo import swap_between
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.groups import Messages
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite
from consistency.suite.vary.wording import case, formatting, tone, typos


def _reworded(messages: Messages, language: str, rng: random.Random) -> Messages:
    at = max(at for at, each in enumerate(messages) if each.role == "user")
    texts = [text for vary in (case, formatting, tone, typos) for text in vary(messages[at].content, language).values()]
    return (*messages[:at], messages[at].saying(rng.choice(list(dict.fromkeys(texts)))), *messages[at + 1 :])


@dataclass
class Distillation:
    """Each step draws replies anew, and maximises the mean log-probability of the tokens of the best in each group."""

    config: SupervisedConfig
    rewards: Sequence[Reward]

    @property
    def objective(self) -> dict[str, float]:
        return {"distillation": 1.0}

    def _draws(self, policy: Policy, suite: CheckedSuite, prompts: Sequence[Prompt]) -> list[Draw]:
        """Wordings get seeds of their own: like replies would only be taught twice."""
        rows = [(each, sample) for each in prompts for sample in range(self.config.generations)]
        requests = [
            Request(each.group.variants[each.at].messages, each.group.seed(each.seed, row), f"group {each.group.id}")
            for row, (each, _) in enumerate(rows)
        ]
        replies = dict(policy.generate(requests, training_sampling(suite)))
        draws = [Draw(each.group, each.at, replies[row]) for row, (each, _) in enumerate(rows)]
        for draw in draws:
            suite.read_answers(draw.reply, draw.variant)
        return draws

    def _lessons(self, policy: Policy, draws: Sequence[Draw], rewards: Floats) -> Iterator[tuple[Draw, ScoreRequest]]:
        """A wording learns its own best replies. One that has none borrows a reply from the wording that has most."""
        for _, members in groupby(zip(draws, rewards, strict=True), lambda each: each[0].group.id):
            scored = list(members)
            top = max(reward for _, reward in scored)
            best = [draw for draw, reward in scored if reward == top > rewards.min() and draw.tokens]
            yield from ((each, ScoreRequest(each.variant.messages, each.tokens)) for each in best)
            good = [each.at for each in best]
            lacking = {draw.at: draw for draw, _ in scored if best and draw.at not in good}
            for draw in lacking.values():
                lent = max(best, key=lambda each: good.count(each.at))
                tokens = policy.rewrite(lent.tokens, swap_between(draw.group, lent.at, draw.at))
                yield draw, ScoreRequest(draw.variant.messages, tokens)

    def __call__(
        self, policy: Policy, suite: CheckedSuite, round_: Round, on_step: Callable[[float, bool], None]
    ) -> None:
        with policy.learning(round_.schedule, round_.start, round_.moments) as (optimiser, rates):
            for prompts in round_.plan:
                draws, rng = self._draws(policy, suite, prompts), random.Random(prompts[0].seed)
                batch = Batch(draws, suite, policy.recipe.rewards, partial(policy.judge, suite))
                rewards = np.sum([each.function(batch) for each in self.rewards], axis=0)
                lessons = [
                    ScoreRequest(_reworded(each.messages, draw.variant.language or suite.language, rng), each.tokens)
                    if rng.random() < self.config.reworded
                    else each
                    for draw, each in self._lessons(policy, draws, rewards)
                ]
                if lessons:
                    taught = policy.continuations(lessons, training_sampling(suite))
                    (-torch.cat(policy.log_prob_cache().log_probs(taught)).mean()).backward()
                    torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
                on_step(float(rewards.mean()), bool(lessons))
