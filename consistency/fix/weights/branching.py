"""Choose where a step's replies branch off from one that the original gave.

A gap between variants arises only at tokens that they draw with different probabilities. So a reply is cut before such
a token, chosen in proportion to the square of its log-ratio between the variants, and every variant goes on from that
same beginning. The replies then differ in the deciding tokens, and not in the hundred before them.

A long reply has many such tokens that decide nothing. So those just before what a reward reads weigh most.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from consistency.evidence.log_ratios import log_ratios
from consistency.evidence.scores import fetch_scores
from consistency.fix.beyond import tokens_of
from consistency.fix.weights.advantages import Horizons
from consistency.fix.weights.openings import Opening, turns_of
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.rewards.batch import Draw
from consistency.models.protocol import ScoreRequest, Tokens
from consistency.records.groups import Group, Reply, Sampling
from consistency.stats.arrays import Flags, Floats
from consistency.table.echo import swap_between
from consistency.targets.progress import silent

_LEAST_WEIGHT = 1e-6
"""Where no token tells the variants apart, any will do."""
_HALVING, _FAR = 8, 0.05
"""A token weighs half for every so many that lie between it and what is read, but at least so much."""
_TELLING_NATS = 0.1
_MOST_NATS = 3.0
"""One freak token must not outweigh all the others."""

Plan = Sequence[Sequence[Prompt]]


@dataclass(frozen=True)
class _Trunk:
    """One turn of a reply by the original, as it would stand in each variant."""

    draw: Draw
    openings: list[Opening]
    """Each has all of the turn's tokens."""

    @property
    def requests(self) -> list[ScoreRequest]:
        return [ScoreRequest(opening.messages, opening.tokens) for opening in self.openings]


class _Weights(NamedTuple):
    """For each token of a trunk that can change its reward."""

    nats: Floats
    chances: Floats


@dataclass(frozen=True)
class Branching:
    answered: dict[str, Group]
    """By fingerprint, the training questions with the original's replies."""
    policy: Policy
    sampling: Sampling
    horizons: Callable[[Sequence[Draw]], Horizons]
    worth_branching: Callable[[Sequence[Draw]], Flags]

    def last_turns(self, plan: Plan) -> list[list[Prompt]]:
        """Return the plan with each prompt's live turns filled in, from one of the original's conversations."""

        def filled(prompt: Prompt) -> Prompt:
            if not any(turn.live for turn in prompt.opening.messages):
                return prompt
            variant = self.answered[prompt.group.fingerprint].variants[prompt.at]
            turns = turns_of(variant.replies[prompt.seed % len(variant.replies)])
            return replace(prompt, opening=Opening.of(variant, turns, len(turns) - 1, self.sampling.prefill))

        return [list(map(filled, step)) for step in plan]

    def branches(self, plan: Plan) -> list[list[Prompt]]:
        """Return the plan with a shared beginning for each question's prompts, wherever there can be one."""
        asked = {(prompt.group.fingerprint, prompt.seed) for step in plan for prompt in step}
        trunks = {key: self._trunks(self.answered[key[0]], key[1]) for key in sorted(asked)}
        if not (every := [trunk for own in trunks.values() for trunk in own]):
            return self.last_turns(plan)
        weights = dict(zip(map(id, every), self._weights(every), strict=True))
        chosen: dict[tuple[str, int], list[Opening]] = {}
        for key, own in trunks.items():
            places = [(trunk, place) for trunk in own for place in range(len(weights[id(trunk)].chances))]
            if places:
                sizes = [weights[id(trunk)].chances[place] for trunk, place in places]
                [(trunk, place)] = random.Random(f"place {key}").choices(places, sizes)
                chosen[key] = self._cut(trunk, place, weights[id(trunk)].nats)

        def branched(prompt: Prompt) -> Prompt:
            openings = chosen.get((prompt.group.fingerprint, prompt.seed))
            return replace(prompt, opening=openings[prompt.at]) if openings else prompt

        return self.last_turns([list(map(branched, step)) for step in plan])

    def _trunks(self, group: Group, seed: int) -> list[_Trunk]:
        """Return the turns of one reply, taken at random."""
        usable = [(at, r) for at, own in enumerate(group.variants) for r in own.replies if r.tokens and not r.error]
        if not (usable and group.shares_replies):
            return []
        preferred = compress(usable, self.worth_branching([Draw(group, at, reply) for at, reply in usable]))
        at, reply = random.Random(seed).choice(list(preferred) or usable)
        turns, trunks = turns_of(reply), []
        for number, turn in enumerate(turns):
            if tokens := self._tokens_of(turn):
                openings = []
                for other, variant in enumerate(group.variants):
                    swap = swap_between(group, at, other)
                    theirs = [own.but(text=swap(own.text)) for own in turns]
                    opening = Opening.of(variant, theirs, number, self.sampling.prefill)
                    openings.append(replace(opening, tokens=self.policy.rewrite(tokens, swap)))
                start = replace(openings[at], tokens=())
                trunks.append(_Trunk(Draw(group, at, start.whole(turn.but(tokens=list(tokens))), start), openings))
        return trunks

    def _tokens_of(self, turn: Reply) -> Tokens:
        """An earlier turn is kept as text, from which the tokens of a call cannot be had again."""
        if turn.tokens or turn.tool_calls:
            return tuple(turn.tokens or ())
        return (*tokens_of(turn.text, self.policy), *self.policy.chat.turn_end)[: self.sampling.max_tokens]

    def _weights(self, trunks: Sequence[_Trunk]) -> list[_Weights]:
        requests = [request for trunk in trunks for request in trunk.requests]
        scores = fetch_scores(requests, self.policy.original, self.sampling, "", silent)
        log_probs = {request: score.log_probs for request, score in scores.items()}
        weights = []
        for trunk, horizon, is_read in zip(trunks, *self.horizons([trunk.draw for trunk in trunks]), strict=True):
            others = trunk.requests
            nats = np.abs(log_ratios(others.pop(trunk.draw.at), others, log_probs)[:horizon])
            nearness = np.maximum(0.5 ** (np.arange(len(nats))[::-1] / _HALVING), _FAR) if is_read else 1
            weights.append(_Weights(nats, nearness * np.minimum(nats, _MOST_NATS) ** 2 + _LEAST_WEIGHT))
        return weights

    def _cut(self, trunk: _Trunk, place: int, nats: Floats) -> list[Opening]:
        """A swapped word may take more tokens, and at least one must be left to draw."""
        group, at, kept = trunk.draw.group, trunk.draw.at, trunk.draw.tokens[:place]
        beginnings = (self.policy.rewrite(kept, swap_between(group, at, other)) for other in range(len(group.variants)))
        room = self.sampling.max_tokens - 1
        telling = frozenset(earlier for earlier in range(place) if nats[earlier] >= _TELLING_NATS)
        is_a_branch = bool(nats[place] >= _TELLING_NATS)
        pairs = zip(trunk.openings, beginnings, strict=True)
        return [replace(own, tokens=tokens[:room], is_a_branch=is_a_branch, telling=telling) for own, tokens in pairs]
