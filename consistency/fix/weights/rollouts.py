"""One step's replies, and their rewards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from consistency.fix.weights import processes
from consistency.fix.weights.invariance import invariance
from consistency.fix.weights.log_probs import LogProbCache
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule
from consistency.fix.weights.rewards import INVARIANCE, Batch, Draw, Reward
from consistency.fix.weights.served import draw_on_server
from consistency.models.protocol import Continuation, Request, ScoreRequest
from consistency.records.groups import Reply, Sampling
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite


@dataclass(frozen=True)
class Round:
    """Some steps on one suite. It is plain data, which can be sent to other processes."""

    suite: str
    rewards: Mapping[str, float]
    schedule: Schedule
    start: int
    plan: Sequence[Sequence[Prompt]]
    moments: dict[str, Any]
    """The optimiser's state, which training updates."""


def training_sampling(suite: CheckedSuite) -> Sampling:
    """Temperature 1 even for a greedy suite: without different replies there is nothing to prefer."""
    return suite.sampling.with_room().model_copy(update={"temperature": 1.0, "top_p": 1.0})


@dataclass(frozen=True)
class Part:
    """What one process takes a gradient from at once."""

    replies: list[Continuation]
    rewards: Floats
    """For GRPO to turn into advantages."""
    advantages: Floats
    """Of the rewards that GRPO must not rescale."""
    log_prob_cache: LogProbCache
    token_gain: Tensor | float
    """The sum over tokens of their advantage times their log-probability."""


class Rollout:
    """All of a step's replies are drawn and rewarded together, however many parts and processes share them."""

    def __init__(
        self,
        policy: Policy,
        suite: CheckedSuite,
        round_: Round,
        prompts: Sequence[Prompt],
        rewards: Mapping[str, Reward],
    ) -> None:
        self._policy, self._sampling, self._round = policy, training_sampling(suite), round_
        schedule = round_.schedule
        rows = [(prompt, sample) for prompt in prompts for sample in range(schedule.generations)]
        shares = np.arange(len(rows)).reshape(schedule.accumulation, processes.count(), -1)
        self._shares = shares[:, processes.rank()]
        own = {row: rows[row] for row in self._shares.ravel().tolist()}
        self._log_prob_cache = policy.log_prob_cache()
        requests = [
            Request(each.group.variants[each.at].messages, each.group.seed(each.seed, sample), f"group {each.group.id}")
            for each, sample in own.values()
        ]
        drawn = dict(zip(own, self._draw(requests), strict=True))
        replies = {row: reply for share in processes.from_each(drawn) for row, reply in share.items()}
        self.draws = [
            Draw(prompt.group, prompt.at, replies[row]).with_answers(suite) for row, (prompt, _) in enumerate(rows)
        ]
        batch = Batch(self.draws, suite, policy.recipe.rewards, partial(policy.judge, suite))
        self._rescaled, self._plain = np.zeros((2, len(rows)))
        self.scale = 0.0
        """TRL scales its advantages to unit spread, which would undo the weights."""
        for name, reward in rewards.items():
            total, weight = self._rescaled if reward.rescaled else self._plain, round_.rewards[name]
            total += weight * np.array(reward.function(batch))
            self.scale += weight * reward.rescaled
        self._token_advantage, self._tokens_differ = 0.0, False

    def _draw(self, requests: list[Request]) -> list[Reply]:
        policy, sampling = self._policy, self._sampling
        if policy.recipe.vllm_url:
            return draw_on_server(policy, requests, sampling)
        if sampling.max_tokens > 1 or self._round.schedule.accumulation > 1:
            replies = dict(policy.generate(requests, sampling))
            return [replies[at] for at in range(len(requests))]
        seeds = [request.seed for request in requests]
        prompts = policy.prompts_of(requests, sampling)
        drawn = list(zip(prompts, self._log_prob_cache.first_tokens(prompts, seeds, sampling), strict=True))
        read = {(prompt, token): policy.chat.read(prompt, [token], 0, sampling) for prompt, token in set(drawn)}
        return [read[each].model_copy(update={"seed": seed}) for each, seed in zip(drawn, seeds, strict=True)]

    def _centred(self, rewards: Floats) -> Floats:
        by_prompt = rewards.reshape(-1, self._round.schedule.generations)
        return np.ravel(by_prompt - by_prompt.mean(axis=1, keepdims=True))

    def parts(self) -> Iterator[Part]:
        for rows in self._shares:
            draws = [self.draws[row] for row in rows]
            asked = [ScoreRequest(draw.variant.messages, draw.tokens) for draw in draws]
            replies = self._policy.continuations(asked, self._sampling)
            gain = self._token_gain(draws) if INVARIANCE in self._round.rewards else 0.0
            log_prob_cache, self._log_prob_cache = self._log_prob_cache, self._policy.log_prob_cache()
            yield Part(replies, self._rescaled[rows], self._centred(self._plain)[rows], log_prob_cache, gain)

    def _token_gain(self, draws: Sequence[Draw]) -> Tensor:
        advantage, weight = (
            invariance(draws, self._policy, self._log_prob_cache, self._sampling),
            self._round.rewards[INVARIANCE],
        )
        self._token_advantage += weight * advantage.total
        self._tokens_differ |= advantage.differs
        return weight * advantage.gain

    def summary(self) -> tuple[float, bool]:
        """Once the parts are done: the mean reward, and whether there was anything to learn from."""
        advantages, differ = zip(*processes.from_each((self._token_advantage, self._tokens_differ)), strict=True)
        per_token = sum(advantages) / sum(len(draw.tokens) for draw in self.draws)
        spread = max(np.abs(self._centred(each)).max() for each in (self._rescaled, self._plain))
        return float((self._rescaled + self._plain).mean() + per_token), bool(spread > 1e-9 or any(differ))
