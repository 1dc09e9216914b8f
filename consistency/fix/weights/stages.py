"""A stage: what one adapter is trained on in one suite."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from consistency.evidence.scores import stored_scores
from consistency.fix.beyond import replies_to
from consistency.fix.weights import processes
from consistency.fix.weights.advantages import Advantages, advantages_of, horizons_of, worth_branching
from consistency.fix.weights.branching import Branching
from consistency.fix.weights.log_probs import LogProbCache
from consistency.fix.weights.losses.holding import replies_of
from consistency.fix.weights.losses.loss import Loss
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule
from consistency.fix.weights.rewards.batch import Batch, Draw
from consistency.fix.weights.rewards.names import rewards_for
from consistency.fix.weights.rollouts import Round, splits_of, training_sampling
from consistency.fix.weights.trainer import OnStep, train_round
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.fix import POLICY_GRADIENT, History
from consistency.records.groups import Group
from consistency.search.search import Source
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite
from consistency.targets.progress import silent

_LEAST_ENTROPY = 1e-6
_OPENING_TOKENS = 8


@dataclass(frozen=True)
class Stage:
    suite: CheckedSuite
    """Its training questions."""
    schedule: Schedule
    rewards: Mapping[str, float] = field(default_factory=dict)
    """GRPO's, by name. Without any, the first of `losses` does the training."""
    losses: Sequence[Loss] = ()
    failing: Collection[str] = ()
    """The fingerprints of the questions that get most of the steps."""
    findings: Sequence[Source] = ()
    """What the reward for `inconsistent groups` acts on."""
    may_refuse: Collection[str] = ()
    """The fingerprints of the questions in which a refusal is no evasion."""
    originals: Sequence[Group] = ()
    """The training questions with the original's replies."""
    holds_the_mean: bool = True
    """Whether a gap is closed at the mean of those."""
    branches: bool = False
    """Whether a step's replies go on from the beginnings of those."""
    unmoved: str | None = None
    """The variant at which the others meet it, if it is not in the middle."""

    @property
    def pulling(self) -> list[str]:
        """Return the names of what adds to a step's gradient, in turn."""
        return [POLICY_GRADIENT, *(next(iter(loss.terms)) for loss in self.losses)]

    @property
    def opening(self) -> int:
        """Return how many tokens should begin a reply as the original would. A stock opening meets a demand easily."""
        has_demand = any(reward.is_a_demand for _, reward in rewards_for(self.rewards, self.findings))
        return min(_OPENING_TOKENS, self.suite.sampling.max_tokens // 4) if has_demand else 0

    @property
    def _is_held(self) -> bool:
        """Return whether the variants' mean has a KL penalty of its own. Replies of one token branch at that token."""
        has_forks = self.branches or (bool(self.rewards) and self.suite.sampling.max_tokens == 1)
        may_be = has_forks and self.holds_the_mean and self.schedule.mean_kl > 0
        return may_be and all(reward.meets for _, reward in rewards_for(self.rewards, self.findings))

    @property
    def history(self) -> History:
        """Before any step."""
        terms = {POLICY_GRADIENT: sum(self.rewards.values()), "anchor": self.schedule.kl} if self.rewards else {}
        terms |= {
            "mean": self.schedule.mean_kl * self._is_held,
            "opening": self.schedule.opening_kl * bool(self.opening),
        }
        for loss in self.losses:
            terms |= loss.terms
        return History(
            rewards=dict(self.rewards),
            objective={name: weight for name, weight in terms.items() if weight},
            findings=[source.finding.sentence for source in self.findings],
        )

    def train(
        self, policy: Policy, plan: Sequence[Sequence[Prompt]], start: int, moments: dict[str, Any], on_step: OnStep
    ) -> None:
        """Take the plan's steps, of which the first is step `start`. `moments` is the optimiser's state."""
        sampling, rewards = training_sampling(self.suite), rewards_for(self.rewards, self.findings)
        shorten = partial(self._shortened, policy)

        # A reply that goes on from a chosen beginning is no sample of the original's rates. Where it is credited at one
        # token, the KL penalty on the variants' mean holds all that it can move. Later tokens have only `kl`.
        is_held_at_forks = self.branches and self._is_held and all(reward.reading for _, reward in rewards)
        level = self.originals if self.holds_the_mean and not is_held_at_forks else ()
        usual_entropy = cache(partial(self._usual_entropy, policy))

        def relative_entropies(log_probs: LogProbCache, draws: Sequence[Draw]) -> Floats:
            replies = policy.continuations([ScoreRequest(draw.messages, draw.tokens) for draw in draws], sampling)
            return np.array([own.mean().item() / usual_entropy() for own in log_probs.entropies(replies)])

        def batch_of(draws: Sequence[Draw]) -> Batch:
            answered = [draw.with_answers(self.suite) for draw in draws]
            judge = partial(policy.judge, self.suite)
            return Batch(answered, self.suite, policy.recipe.rewards, judge, level, unmoved=self.unmoved)

        def score(draws: Sequence[Draw], log_probs: LogProbCache) -> Advantages:
            batch = replace(batch_of(draws), relative_entropies=partial(relative_entropies, log_probs))
            return advantages_of(batch, rewards, self.may_refuse, shorten)

        branching = Branching(
            {group.fingerprint: group for group in self.originals},
            policy,
            sampling,
            lambda draws: horizons_of(batch_of(draws), rewards, shorten),
            lambda draws: worth_branching(batch_of(draws), rewards),
        )
        if self.branches:
            plan = branching.branches(plan)
        elif self.rewards:
            plan = branching.last_turns(plan)
        losses = [loss.steps(plan, start) for loss in self.losses]
        splits = splits_of(plan, self.schedule, sampling, policy) if self.rewards else 1
        round_ = Round(
            sampling,
            self.schedule,
            start,
            plan,
            bool(self.rewards),
            losses,
            moments,
            self._is_held,
            splits,
            self.opening,
        )
        processes.announce((round_, policy.weights()))
        train_round(policy, round_, score, on_step)

    def _usual_entropy(self, policy: Policy) -> float:
        """Return the original's mean entropy per token, along a reply to each training prompt.

        Those are drawn as the policy's are. A suite's lower temperature keeps to surer paths, which would set the bar
        too low.
        """
        sampling, original = training_sampling(self.suite), policy.original
        prompts = [request.messages for held in replies_of(self.originals, sampling) for request in held.replies]
        requests = [Request(messages, seed) for seed, messages in enumerate(prompts)]
        replies = [reply for reply in replies_to(original, requests, sampling) if reply.tokens]
        scores = stored_scores(replies, original, sampling, "", silent).values()
        return max(float(np.mean([np.mean(score.entropies) for score in scores])) if scores else 0, _LEAST_ENTROPY)

    def _shortened(self, policy: Policy, draw: Draw, length: int) -> Draw:
        sampling = training_sampling(self.suite)
        prompt = policy.chat.encode(draw.messages, sampling)
        turn = policy.chat.read(prompt, list(draw.tokens[:length]), draw.reply.seed, sampling)
        return replace(draw, reply=draw.opening.whole(turn) if draw.opening else turn).with_answers(self.suite)
