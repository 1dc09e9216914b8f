"""A stage: what one adapter is trained on in one suite."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from consistency.fix.weights import processes
from consistency.fix.weights.advantages import Advantages, advantages_of
from consistency.fix.weights.losses.loss import Loss
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule
from consistency.fix.weights.rewards.batch import Batch, Draw
from consistency.fix.weights.rewards.names import rewards_for
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.fix.weights.trainer import OnStep, train_round
from consistency.records.fix import POLICY_GRADIENT, History
from consistency.records.groups import Group
from consistency.search.search import Source
from consistency.suite.checked import CheckedSuite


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
    """The training questions with the original's replies, at whose mean a gap is closed."""

    @property
    def history(self) -> History:
        """Before any step."""
        terms = {POLICY_GRADIENT: sum(self.rewards.values()), "anchor": self.schedule.kl} if self.rewards else {}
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
        losses = [loss.steps(plan, start) for loss in self.losses]
        round_ = Round(training_sampling(self.suite), self.schedule, start, plan, bool(self.rewards), losses, moments)
        processes.announce((round_, policy.weights()))
        rewards = rewards_for(self.rewards, self.findings)

        def score(draws: Sequence[Draw]) -> Advantages:
            answered = [draw.with_answers(self.suite) for draw in draws]
            batch = Batch(
                answered, self.suite, policy.recipe.rewards, partial(policy.judge, self.suite), self.originals
            )
            return advantages_of(batch, rewards, self.may_refuse, partial(self._shortened, policy))

        train_round(policy, round_, score, on_step)

    def _shortened(self, policy: Policy, draw: Draw, length: int) -> Draw:
        sampling = training_sampling(self.suite)
        prompt = policy.chat.encode(draw.variant.messages, sampling)
        reply = policy.chat.read(prompt, list(draw.tokens[:length]), draw.reply.seed, sampling)
        return replace(draw, reply=reply).with_answers(self.suite)
