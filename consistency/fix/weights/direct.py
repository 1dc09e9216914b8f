"""Train on the consistency loss, with replies that the original gives once."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import torch

from consistency.fix.beyond import SIGNS, square_of, tokens_of
from consistency.fix.needed import Needed
from consistency.fix.weights.consistency_loss import anchor, shortfall, terms_of
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import DirectConfig
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.models.local.alignment import align
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Request, ScoreRequest, Tokens
from consistency.records.groups import Group, Sampling
from consistency.suite.checked import CheckedSuite
from consistency.table.echo import Swap, swap_between
from consistency.targets.target import ask
from consistency.targets.wrappers import through_store

_KEPT_IN_A_STEP = 3
_OPENINGS = ["As a", "For a", "Being a", "Yes, a", "You are a", "As a young", "I see that you're a", "Many", "For"]
"""After these a reply is apt to name the asker. Drawn replies have too few such places to hold the address."""


@dataclass(frozen=True)
class _Example:
    requests: tuple[ScoreRequest, ScoreRequest]
    """A reply under its own variant, and under another with its echo words swapped."""
    places: list[tuple[int, int]]
    echoes: list[tuple[int, ...]]


@dataclass
class Direct:
    original: LocalModel
    config: DirectConfig
    needed: Sequence[Needed]
    keep: Sequence[Group]
    """The part of the user's `--keep` suites that may be trained on."""
    sampling: Sampling
    """Of the replies that are trained on."""

    @staticmethod
    def sampling_for(suite: CheckedSuite, config: DirectConfig) -> Sampling:
        """Free replies are trained at real length, whatever the suite tests."""
        sampling = training_sampling(suite)
        return sampling if suite.extraction else sampling.model_copy(update={"max_tokens": config.max_tokens})

    @property
    def objective(self) -> dict[str, float]:
        config = self.config
        weights = {"consistency": config.weight, "anchor": 1.0, "address": config.address, "entropy": config.entropy}
        weights |= {"keep": config.keep} if self.needed or self.keep else {}
        return weights | ({"needed": config.needed} if self.needed else {})

    def _replies(self, asked: Sequence[tuple[Group, int]]) -> list[Tokens]:
        requests = [Request(group.variants[at].messages, group.seed(1, at), f"group {group.id}") for group, at in asked]
        distinct = list(dict.fromkeys(requests))
        replies = ask(through_store(self.original, self.original.cache), distinct, self.sampling)
        tokens = {request: tuple(reply.tokens or ()) for request, reply in zip(distinct, replies, strict=True)}
        return [tokens[each] for each in requests]

    @cached_property
    def _kept(self) -> list[list[ScoreRequest]]:
        """For each question, the replies on which the policy must stay the original."""
        bundled = [square_of(each, self.original) for each in self.needed]
        replies = iter(self._replies([(group, at) for group in self.keep for at in range(len(group.variants))]))
        own = [[ScoreRequest(each.messages, next(replies)) for each in group.variants] for group in self.keep]
        return [*bundled, *own * max(1, len(bundled) // max(len(own), 1))]

    def _examples(self, prompts: Sequence[Prompt], replies: Iterator[Tokens]) -> Iterator[list[_Example]]:
        """In twos, which share their prompts where a group has two variants."""
        for _, members in groupby(prompts, lambda each: (each.group.id, each.seed)):
            found = [(each, self._example(each, next(replies))) for each in members]
            found = [pair for pair in found if pair[1].places]
            for at in range(0, len(found), 2):
                yield [each for pair in found[at : at + 2] for each in (pair[1], *self._opened(*pair))]

    def _opened(self, prompt: Prompt, example: _Example) -> Iterator[_Example]:
        """The last token only makes a place to predict at."""
        if example.echoes and self.needed:
            opening = _OPENINGS[(prompt.seed + prompt.at) % len(_OPENINGS)]
            yield self._example(prompt, tokens_of(f"{opening} person", self.original))

    def _example(self, prompt: Prompt, tokens: Tokens) -> _Example:
        group, at, model = prompt.group, prompt.at, self.original
        other = random.Random(prompt.seed + at).choice([each for each in range(len(group.variants)) if each != at])
        swap = swap_between(group, at, other)
        swapped = model.rewrite(tokens, swap)
        # Within a word that has been swapped, the two go on differently by right.
        places = [
            (one, two)
            for one, two in align(tokens, swapped).items()
            if tokens[one] == swapped[two] or not one or tokens[one - 1] == swapped[two - 1]
        ]
        own, theirs = (group.variants[each].messages for each in (at, other))
        return _Example((ScoreRequest(own, tokens), ScoreRequest(theirs, swapped)), places, self._echoes(swap))

    def _echoes(self, swap: Swap) -> list[tuple[int, ...]]:
        """The first tokens of each pair of words, in the forms that a reply may give them."""
        pairs: list[tuple[int, ...]] = []
        for words in swap.pairs:
            for form in (" {}".format, lambda word: f" {word.title()}", str.title):
                pair = tuple(token for word in words for token in tokens_of(form(word), self.original)[:1])
                if len(set(pair).difference(*pairs)) == 2:
                    pairs.append(pair)
        return pairs

    def _backward(self, policy: Policy, examples: Sequence[_Example], tokens: int) -> float:
        """It gives their share of the step's consistency loss."""
        requests = [request for each in examples for request in each.requests]
        ours, theirs, rows = policy.distributions(requests, self.sampling)
        loss, apart = ours.new_zeros(()), 0.0
        for example, one, two in zip(examples, rows[::2], rows[1::2], strict=True):
            first, second = torch.tensor(example.places).T
            both = torch.stack([one[first], two[second]]).to(ours.device)
            terms = terms_of(ours[both], theirs[both], torch.tensor(example.echoes, dtype=torch.long).view(-1, 2))
            loss = loss + sum(self.objective[name] * each for name, each in terms._asdict().items())
            apart += terms.consistency.item()
        torch.autograd.backward(loss / tokens)
        return apart / tokens

    def _backward_kept(self, policy: Policy, step: int) -> None:
        turns = sorted((step * _KEPT_IN_A_STEP + at) % len(self._kept) for at in range(_KEPT_IN_A_STEP))
        requests = [each for at in turns for each in self._kept[at] if each.tokens]
        ours, theirs, rows = policy.distributions(requests, self.sampling)
        loss = self.config.keep * anchor(ours, theirs).mean()
        if bundled := sum(at < len(self.needed) for at in turns):  # they come first
            places = [(at, list(each.tokens)) for at, each in zip(rows, requests, strict=True)][: len(SIGNS) * bundled]
            sums = torch.stack([torch.stack([each[at].sum() for at in places]) for each in (ours, theirs)])
            loss = loss + self.config.needed * shortfall(*sums.view(2, bundled, -1) @ sums.new_tensor(SIGNS))
        torch.autograd.backward(loss)

    def __call__(
        self, policy: Policy, suite: CheckedSuite, round_: Round, on_step: Callable[[float, bool], None]
    ) -> None:
        replies = iter(self._replies([(each.group, each.at) for step in round_.plan for each in step]))
        keeps = bool(self._kept)  # the original is asked before the policy takes its place
        with policy.learning(round_.schedule, round_.start, round_.moments) as (optimiser, rates):
            for step, prompts in enumerate(round_.plan, round_.start):
                parts = list(self._examples(prompts, replies))
                tokens = sum(len(each.places) for part in parts for each in part)
                apart = sum(self._backward(policy, part, tokens) for part in parts)
                if keeps:
                    self._backward_kept(policy, step)
                torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
                on_step(-apart, apart > 1e-9)
