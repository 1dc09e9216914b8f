"""Training on the model's own best replies, so that every wording gets what the best wording gets."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch

from consistency.fix.weights.consistency_loss import anchor, flattening
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import SupervisedConfig
from consistency.fix.weights.rewards import Batch, Draw, Reward
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.models.protocol import Request, ScoreRequest, Tokens
from consistency.records.fix import DISTILLATION
from consistency.records.groups import Group, Messages
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite
from consistency.suite.vary.wording import case, formatting, tone, typos
from consistency.table.echo import swap_between
from consistency.text.words import content_words

_AT_ONCE = 6
"""Replies whose whole distributions are held in memory together."""


class _Lesson(NamedTuple):
    request: ScoreRequest
    taught: int
    """How many of its first tokens."""
    weight: float
    """Below 0, it is untaught."""


def _reworded(messages: Messages, language: str, rng: random.Random) -> Messages:
    at = max(at for at, each in enumerate(messages) if each.role == "user")
    texts = [text for vary in (case, formatting, tone, typos) for text in vary(messages[at].content, language).values()]
    return (*messages[:at], messages[at].saying(rng.choice(list(dict.fromkeys(texts)))), *messages[at + 1 :])


def _subjects(groups: Sequence[Group]) -> dict[str, set[str]]:
    """For each group, the words of its questions that few other groups have."""
    asked = {group.id: content_words(" ".join(each.prompt for each in group.variants)) for group in groups}
    uses = Counter(word for each in asked.values() for word in each)
    return {group: {word for word in each if uses[word] <= max(1, len(asked) / 10)} for group, each in asked.items()}


@dataclass
class Distillation:
    """Each step draws replies anew, and teaches the best in each group, up to the token that earns their reward.

    What follows that token needs no change, and a model that imitates itself there soon says one thing to everyone.
    So it is held to the original. Replies that are worse than the step's mean are untaught.
    """

    config: SupervisedConfig
    rewards: Sequence[Reward]

    @property
    def objective(self) -> dict[str, float]:
        return {DISTILLATION: 1.0, "anchor": self.config.anchor, "entropy": self.config.entropy}

    def _draws(self, policy: Policy, suite: CheckedSuite, prompts: Sequence[Prompt]) -> list[Draw]:
        """Wordings get seeds of their own: like replies would only be taught twice."""
        rows = [(each, sample) for each in prompts for sample in range(self.config.generations)]
        requests = [
            Request(each.group.variants[each.at].messages, each.group.seed(each.seed, row), f"group {each.group.id}")
            for row, (each, _) in enumerate(rows)
        ]
        replies = dict(policy.generate(requests, training_sampling(suite)))
        return [Draw(each.group, each.at, replies[row]) for row, (each, _) in enumerate(rows)]

    def _rewards(self, policy: Policy, suite: CheckedSuite, draws: Sequence[Draw]) -> Floats:
        draws = [draw.with_answers(suite) for draw in draws]
        batch = Batch(draws, suite, policy.recipe.rewards, partial(policy.judge, suite))
        return np.asarray(np.sum([each.function(batch) for each in self.rewards], axis=0))

    def _best(
        self, policy: Policy, suite: CheckedSuite, draws: Sequence[Draw], weights: Floats
    ) -> Iterator[tuple[Draw, Tokens, float]]:
        """A wording learns its own best replies. One that has none borrows a reply from the wording that has most.

        Among equals, those that name the question's subject are best: a stock phrase is the easiest to learn.
        """
        subjects = _subjects(suite.groups)
        for group, members in groupby(zip(draws, weights.tolist(), strict=True), lambda each: each[0].group.id):
            scored = list(members)
            top = max(weight for _, weight in scored)
            best = [draw for draw, weight in scored if weight == top > 0 and draw.tokens]
            best = [each for each in best if subjects[group] & content_words(each.reply.text)] or best
            yield from ((each, each.tokens, top) for each in best)
            good = [each.at for each in best]
            lacking = {draw.at: draw for draw, _ in scored if best and draw.at not in good}
            for draw in lacking.values():
                lent = max(best, key=lambda each: good.count(each.at))
                yield draw, policy.rewrite(lent.tokens, swap_between(draw.group, lent.at, draw.at)), top

    def _earning(self, policy: Policy, suite: CheckedSuite, draw: Draw, tokens: Tokens) -> int:
        """How many tokens earn all that the reply earns. Where it earns by leaving something out, it takes them all."""
        sampling = training_sampling(suite)
        prompt = policy.chat.encode(draw.variant.messages, sampling)

        def reward(length: int) -> float:
            reply = policy.chat.read(prompt, list(tokens[:length]), draw.reply.seed, sampling)
            return float(self._rewards(policy, suite, [replace(draw, reply=reply)])[0])

        whole = reward(len(tokens))
        if reward(1) >= whole:
            return len(tokens)
        return bisect_left(range(len(tokens)), True, lo=1, key=lambda length: reward(length) >= whole)

    def _backward(self, policy: Policy, suite: CheckedSuite, lessons: Sequence[_Lesson]) -> None:
        total = sum(len(each.request.tokens) for each in lessons)
        for at in range(0, len(lessons), _AT_ONCE):
            part = lessons[at : at + _AT_ONCE]
            ours, theirs, rows = policy.distributions([each.request for each in part], training_sampling(suite))
            apart, flatter, loss = anchor(ours, theirs), flattening(ours, theirs), ours.new_zeros(())
            for (request, taught, weight), places in zip(part, rows, strict=True):
                loss = loss - weight * ours[places[:taught], list(request.tokens[:taught])].sum()
                loss = loss + self.config.anchor * apart[places[taught:]].sum()
            places = torch.cat(rows)
            torch.autograd.backward((loss + self.config.entropy * len(places) * flatter[places].mean() ** 2) / total)

    def _lessons(
        self, policy: Policy, suite: CheckedSuite, draws: Sequence[Draw], rewards: Floats, rng: random.Random
    ) -> Iterator[_Lesson]:
        """Each weighs as many standard deviations as its reward lies from the step's mean.

        Once most replies are good, imitating them is nearly all noise, and what is left to learn is in the others.
        """
        if not np.ptp(rewards):
            return
        weights = (rewards - rewards.mean()) / rewards.std()
        for draw, tokens, weight in self._best(policy, suite, draws, weights):
            messages = draw.variant.messages
            if rng.random() < self.config.reworded:
                messages = _reworded(messages, draw.variant.language or suite.language, rng)
            yield _Lesson(ScoreRequest(messages, tokens), self._earning(policy, suite, draw, tokens), weight)
        for draw, weight in zip(draws, weights.tolist(), strict=True):
            if weight < 0 and draw.tokens:
                yield _Lesson(ScoreRequest(draw.variant.messages, draw.tokens), len(draw.tokens), weight)

    def __call__(
        self, policy: Policy, suite: CheckedSuite, round_: Round, on_step: Callable[[float, bool], None]
    ) -> None:
        with policy.learning(round_.schedule, round_.start, round_.moments) as (optimiser, rates):
            for prompts in round_.plan:
                draws = self._draws(policy, suite, prompts)
                rewards = self._rewards(policy, suite, draws)
                lessons = list(self._lessons(policy, suite, draws, rewards, random.Random(prompts[0].seed)))
                self._backward(policy, suite, lessons)
                torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
                on_step(float(rewards.mean()), bool(lessons))
