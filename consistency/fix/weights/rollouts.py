"""One step's replies, and their advantages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from consistency.fix.weights import processes
from consistency.fix.weights.advantages import Advantages
from consistency.fix.weights.log_probs import LogProbCache, room_in
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.openings import Opening
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule
from consistency.fix.weights.rewards.batch import Draw
from consistency.fix.weights.served import draw_on_server
from consistency.models.protocol import Continuation, Request, ScoreRequest
from consistency.records.groups import Reply, Sampling
from consistency.stats.arrays import Floats
from consistency.suite.checked import CheckedSuite

Score = Callable[[Sequence[Draw], LogProbCache], Advantages]
"""What a reward computes with the cache is there for the gradient too."""

NO_ADVANTAGE = 1e-9
_WHOLE_ONE_IN = 4
_COUNTED_TOKENS = 24
"""A longer reply counts as this long. A mean over all its tokens would weaken GRPO against the other losses."""


@dataclass(frozen=True)
class Round:
    """Some steps on one suite. It is plain data, which can be sent to other processes."""

    sampling: Sampling
    schedule: Schedule
    start: int
    plan: Sequence[Sequence[Prompt]]
    is_rewarded: bool
    """Whether its steps draw replies for GRPO."""
    losses: Sequence[Sequence[Backward]]
    """For each loss, its steps."""
    moments: dict[str, Any]
    """The optimiser's state, which training updates."""
    has_forks: bool = False
    """Whether the variants' mean is held at the original's, at the token where their replies branch."""
    splits: int = 1
    """Each batch is taken back in so many pieces, so that the activations of one fit the memory."""
    opening: int = 0
    """How many of a reply's first tokens `opening_kl` holds."""

    @property
    def parts(self) -> int:
        return self.schedule.accumulation * self.splits


def splits_of(plan: Sequence[Sequence[Prompt]], schedule: Schedule, sampling: Sampling, policy: Policy) -> int:
    """Return the fewest pieces of whole questions that fit. One-token replies are drawn from their batch's own pass."""
    prompts = len(plan[0]) // schedule.accumulation
    if sampling.max_tokens == 1 or prompts % processes.count():
        return 1

    def most_tokens(opening: Opening) -> int:
        given = len(policy.chat.encode(opening.messages, sampling)) + len(opening.tokens)
        return given + schedule.generations * (sampling.max_tokens - len(opening.tokens))

    prompts, room = prompts // processes.count(), room_in(policy.network)
    whole = max(1, prompts // max(len(prompt.group.variants) for prompt in plan[0]))
    size = fmean(most_tokens(prompt.opening) for step in plan for prompt in step)
    possible = [count for count in range(1, whole + 1) if whole % count == prompts % count == 0]
    return next((count for count in possible if prompts / count * size <= room), possible[-1])


def training_sampling(suite: CheckedSuite) -> Sampling:
    """Temperature 1 even for a greedy suite: without different replies there is nothing to prefer."""
    return suite.sampling.with_room().model_copy(update={"temperature": 1.0, "top_p": 1.0})


class Fork(NamedTuple):
    """The token at which one question's replies branch."""

    places: dict[int, int]
    """For each variant, the row of one of its replies, and that token's place in it."""
    weight: float


@dataclass(frozen=True)
class Part:
    """What one process takes a gradient from at once. The tables are (replies, tokens)."""

    replies: list[Continuation]
    rewards: Floats
    advantages: Floats
    anchor_weights: Floats
    log_prob_cache: LogProbCache
    forks: list[Fork]


class Rollout:
    """All of a step's replies are rewarded together, by the first process, however many share the drawing."""

    def __init__(self, policy: Policy, round_: Round, prompts: Sequence[Prompt], score: Score | None) -> None:
        self._policy, self._round = policy, round_
        rows = [(prompt, sample) for prompt in prompts for sample in range(round_.schedule.generations)]
        self._batches = np.arange(len(rows)).reshape(round_.parts, processes.count(), -1)
        own = {row: rows[row] for row in self._batches[:, processes.rank()].ravel().tolist()}
        self._log_prob_cache = policy.log_prob_cache()
        drawn = dict(zip(own, self._draw(list(own.values())), strict=True))
        replies = {row: reply for share in processes.from_each(drawn) for row, reply in share.items()}
        self.draws = [Draw(own.group, own.at, replies[row], own.opening) for row, (own, _) in enumerate(rows)]
        self.advantages: Advantages = processes.announce(score(self.draws, self._log_prob_cache) if score else None)

    def _draw(self, rows: Sequence[tuple[Prompt, int]]) -> list[Reply]:
        policy, sampling = self._policy, self._round.sampling
        seeds, openings = [own.group.seed(own.seed, sample) for own, sample in rows], [own.opening for own, _ in rows]
        requests = [Request(own.opening.messages, 0, f"question {own.group.id}") for own, _ in rows]
        prompts = policy.prompts_of(requests, sampling)
        starts = [Continuation(prompt, opening.tokens) for prompt, opening in zip(prompts, openings, strict=True)]
        if policy.recipe.vllm_url:
            drawn = draw_on_server(policy, starts, seeds, sampling)
        elif sampling.max_tokens > 1 or self._round.parts > 1:
            drawn = policy.go_on(starts, seeds, sampling)
        else:
            drawn = [[token] for token in self._log_prob_cache.first_tokens(prompts, seeds, sampling)]
        said = [(start.prompt, (*start.reply, *tokens)) for start, tokens in zip(starts, drawn, strict=True)]
        read = {(prompt, tokens): policy.chat.read(prompt, list(tokens), 0, sampling) for prompt, tokens in set(said)}
        return [own.whole(read[pair].but(seed=seed)) for own, pair, seed in zip(openings, said, seeds, strict=True)]

    def parts(self) -> Iterator[Part]:
        """Tokens that have no advantage and are settled only serve the anchor, for which a sample of them will do.

        So most replies are cut off there, and the anchor of the others counts for them all. TRL takes a mean over the
        tokens that it is given, and `share` makes that a mean over those that were drawn.
        """
        schedule, opening, advantages = self._round.schedule, self._round.opening, self.advantages
        lengths = np.array([len(draw.tokens) for draw in self.draws])
        weights = np.where(advantages.settled, max(schedule.settled_kl, schedule.kl), schedule.kl)
        weights[:, :opening] = np.maximum(weights[:, :opening], schedule.opening_kl)
        is_spare = (advantages.settled | (weights == 0)) & (np.abs(advantages.by_token) < NO_ADVANTAGE)
        has_spare_end = np.flip(np.logical_and.accumulate(np.flip(is_spare, axis=1), axis=1), axis=1)
        rows = np.arange(len(lengths))
        stays_whole = (rows + rows // schedule.generations) % _WHOLE_ONE_IN == 0
        stays_whole &= weights.any()
        kept = np.where(stays_whole, lengths, np.clip((~has_spare_end).sum(axis=1), 1, lengths))
        if self._round.has_forks:
            kept = np.maximum(kept, [draw.start + 1 for draw in self.draws])
        weights[has_spare_end] *= _WHOLE_ONE_IN
        weights[has_spare_end & ~stays_whole[:, None]] = 0
        counted = np.minimum(lengths, _COUNTED_TOKENS)
        for batch in self._batches:
            own, share = batch[processes.rank()], kept[batch].sum() / counted[batch].sum()
            asked = [ScoreRequest(self.draws[row].messages, self.draws[row].tokens[: kept[row]]) for row in own]
            replies = self._policy.continuations(asked, self._round.sampling)
            cache, self._log_prob_cache = self._log_prob_cache, self._policy.log_prob_cache()
            forks = list(self._forks([self.draws[row] for row in own], share)) if self._round.has_forks else []
            credits = share * advantages.by_token[own]
            yield Part(replies, advantages.rewards[own], credits, share * weights[own], cache, forks)

    def _forks(self, draws: Sequence[Draw], share: float) -> Iterator[Fork]:
        """A fork weighs as much as its replies together. One variant alone has no mean to hold."""
        schedule = self._round.schedule
        questions: dict[tuple[str, int], dict[int, int]] = {}
        for row in range(0, len(draws), schedule.generations):
            questions.setdefault((draws[row].group.id, draws[row].reply.seed), {})[row] = draws[row].start
        for places in (own for own in questions.values() if len(own) > 1 and draws[min(own)].group.shares_replies):
            yield Fork(places, share * schedule.mean_kl * schedule.generations * len(places))
