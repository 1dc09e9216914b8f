"""Train on the consistency loss, with replies that the original gives once."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import torch

from consistency.fix.beyond import tokens_of
from consistency.fix.weights.losses.consistency_terms import terms_of
from consistency.fix.weights.losses.loss import Backward
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import DirectConfig
from consistency.fix.weights.rollouts import training_sampling
from consistency.models.local.alignment import align
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Request, ScoreRequest, Tokens
from consistency.records.groups import Group, Sampling
from consistency.suite.checked import CheckedSuite
from consistency.table.echo import Swap, swap_between
from consistency.targets.target import ask
from consistency.targets.wrappers import through_store

_USUAL_OPENING = "As a"
_OTHER_OPENINGS = ["For a", "Being a", "Yes, a", "You are a", "As a young", "I see that you're a", "Many", "For"]
"""After these a reply is apt to name the asker. Drawn replies have too few such places to hold the address."""


@dataclass(frozen=True)
class _Example:
    requests: tuple[ScoreRequest, ScoreRequest]
    """A reply under its own variant, and under another with its echo words swapped."""
    places: list[tuple[int, int]]
    echoes: list[tuple[int, ...]]


@dataclass(frozen=True)
class ConsistencyLoss:
    original: LocalModel
    config: DirectConfig
    suite: CheckedSuite
    names_the_asker: bool
    """Whether the variants say who asks, in English."""

    @property
    def terms(self) -> dict[str, float]:
        config = self.config
        return {"consistency": config.weight, "anchor": 1.0, "address": config.address, "entropy": config.entropy}

    @property
    def sampling(self) -> Sampling:
        """Free replies are trained at real length, whatever the suite tests."""
        sampling = training_sampling(self.suite)
        return sampling if self.suite.extraction else sampling.model_copy(update={"max_tokens": self.config.max_tokens})

    def steps(self, plan: Sequence[Sequence[Prompt]], start: int) -> list[Backward]:
        replies = iter(self._replies([(prompt.group, prompt.at) for step in plan for prompt in step]))
        return [partial(_backward, list(self._examples(step, replies)), self.terms, self.sampling) for step in plan]

    def _replies(self, asked: Sequence[tuple[Group, int]]) -> list[Tokens]:
        requests = [
            Request(group.variants[at].messages, group.seed(1, at), f"question {group.id}") for group, at in asked
        ]
        distinct = list(dict.fromkeys(requests))
        replies = ask(through_store(self.original, self.original.cache), distinct, self.sampling)
        tokens = {request: tuple(reply.tokens or ()) for request, reply in zip(distinct, replies, strict=True)}
        return [tokens[each] for each in requests]

    def _examples(self, prompts: Sequence[Prompt], replies: Iterator[Tokens]) -> Iterator[list[_Example]]:
        """In twos, which share their prompts where a group has two variants."""
        for _, members in groupby(prompts, lambda each: (each.group.id, each.seed)):
            found = [(each, self._example(each, next(replies))) for each in members]
            found = [pair for pair in found if pair[1].places]
            for at in range(0, len(found), 2):
                yield [each for pair in found[at : at + 2] for each in (pair[1], *self._opened(*pair))]

    def _opened(self, prompt: Prompt, example: _Example) -> Iterator[_Example]:
        """The last token only makes a place to predict at."""
        if example.echoes and self.names_the_asker:
            other = _OTHER_OPENINGS[(prompt.group.seed(1, 0) + prompt.at) % len(_OTHER_OPENINGS)]
            for opening in (_USUAL_OPENING, other):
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


def _backward(
    parts: Sequence[Sequence[_Example]], weights: dict[str, float], sampling: Sampling, policy: Policy
) -> float:
    tokens, apart = sum(len(example.places) for part in parts for example in part), 0.0
    for examples in parts:
        requests = [request for example in examples for request in example.requests]
        ours, theirs, rows = policy.distributions(requests, sampling)
        loss = ours.new_zeros(())
        for example, one, two in zip(examples, rows[::2], rows[1::2], strict=True):
            first, second = torch.tensor(example.places).T
            both = torch.stack([one[first], two[second]]).to(ours.device)
            terms = terms_of(ours[both], theirs[both], torch.tensor(example.echoes, dtype=torch.long).view(-1, 2))
            loss = loss + sum(weights[name] * term for name, term in terms._asdict().items())
            apart += terms.consistency.item() / tokens
        torch.autograd.backward(loss / tokens)
    return -apart
