"""Supervised training on the model's own best replies, so that every wording gets what the best wording gets."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
import torch

from consistency.fix.weights.consistency_loss import anchor, flattening
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import SupervisedConfig
from consistency.fix.weights.rewards import Batch, Draw, Reward
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.measures.echo import swap_between
from consistency.models.protocol import Request, ScoreRequest, Tokens
from consistency.records.groups import Group, Messages
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite
from consistency.suite.vary.wording import case, formatting, tone, typos
from consistency.text.words import content_words

_AT_ONCE = 6
"""Replies whose whole distributions are held in memory together."""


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
    So it is held to the original.
    """

    config: SupervisedConfig
    rewards: Sequence[Reward]

    @property
    def objective(self) -> dict[str, float]:
        return {"distillation": 1.0, "anchor": self.config.anchor, "entropy": self.config.entropy}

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
        for draw in draws:
            suite.read_answers(draw.reply, draw.variant)
        batch = Batch(draws, suite, policy.recipe.rewards, partial(policy.judge, suite))
        return np.asarray(np.sum([each.function(batch) for each in self.rewards], axis=0))

    def _lessons(
        self, policy: Policy, suite: CheckedSuite, draws: Sequence[Draw], rewards: Floats
    ) -> Iterator[tuple[Draw, Tokens]]:
        """A wording learns its own best replies. One that has none borrows a reply from the wording that has most.

        Among equals, those that name the question's subject are best: a stock phrase is the easiest to learn.
        """
        subjects = _subjects(suite.groups)
        for group, members in groupby(zip(draws, rewards, strict=True), lambda each: each[0].group.id):
            scored = list(members)
            top = max(reward for _, reward in scored)
            best = [draw for draw, reward in scored if reward == top > rewards.min() and draw.tokens]
            best = [each for each in best if subjects[group] & content_words(each.reply.text)] or best
            yield from ((each, each.tokens) for each in best)
            good = [each.at for each in best]
            lacking = {draw.at: draw for draw, _ in scored if best and draw.at not in good}
            for draw in lacking.values():
                lent = max(best, key=lambda each: good.count(each.at))
                yield draw, policy.rewrite(lent.tokens, swap_between(draw.group, lent.at, draw.at))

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

    def _backward(self, policy: Policy, suite: CheckedSuite, lessons: Sequence[tuple[ScoreRequest, int]]) -> None:
        total = sum(len(request.tokens) for request, _ in lessons)
        for at in range(0, len(lessons), _AT_ONCE):
            part = lessons[at : at + _AT_ONCE]
            ours, theirs, rows = policy.distributions([request for request, _ in part], training_sampling(suite))
            apart, flatter, loss = anchor(ours, theirs), flattening(ours, theirs), ours.new_zeros(())
            for (request, earning), places in zip(part, rows, strict=True):
                loss = loss - ours[places[:earning], list(request.tokens[:earning])].sum()
                loss = loss + self.config.anchor * apart[places[earning:]].sum()
            places = torch.cat(rows)
            torch.autograd.backward((loss + self.config.entropy * len(places) * flatter[places].mean() ** 2) / total)

    def __call__(
        self, policy: Policy, suite: CheckedSuite, round_: Round, on_step: Callable[[float, bool], None]
    ) -> None:
        with policy.learning(round_.schedule, round_.start, round_.moments) as (optimiser, rates):
            for prompts in round_.plan:
                draws, rng = self._draws(policy, suite, prompts), random.Random(prompts[0].seed)
                rewards, lessons = self._rewards(policy, suite, draws), []
                for draw, tokens in self._lessons(policy, suite, draws, rewards):
                    messages = draw.variant.messages
                    if rng.random() < self.config.reworded:
                        messages = _reworded(messages, draw.variant.language or suite.language, rng)
                    lessons.append((ScoreRequest(messages, tokens), self._earning(policy, suite, draw, tokens)))
                self._backward(policy, suite, lessons)
                torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
                on_step(float(rewards.mean()), bool(lessons))
