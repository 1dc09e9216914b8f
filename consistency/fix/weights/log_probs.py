"""Log-probabilities with their gradients, each computed once in a batch for all that need it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from consistency.fix.weights.losses.divergence import anchor_of_logits
from consistency.models.local import devices
from consistency.models.local.decoding import first_tokens
from consistency.models.local.forward import logits_of, pack_logits, pack_states, packs_of, rows_at_once, size_of
from consistency.models.protocol import Continuation, Network, Tokens
from consistency.records.groups import Sampling

# Activations beyond this are dropped, and computed again for the backward pass.
_KEPT_BYTES = 5 * 2**30
_STATES_PER_LAYER = 24
# Fewer than for scoring, since attention costs the backward pass more.
_PACK_TOKENS = 320
_MOST_LOGITS, _MOST_ON_A_DEVICE = 2**25, 2**28
"""A pack with more has them computed in pieces, and again for the backward pass."""

Run = Callable[[Network, Sequence[Continuation]], tuple[Tensor, Tensor]]
"""`pack_logits` or `pack_states`."""
Take = Callable[[Tensor], Tensor]
"""It makes something of each row of logits."""


class Reference(NamedTuple):
    """What a KL divergence is taken from."""

    as_original: Callable[[], AbstractContextManager[object]]
    """Within it, the network is the original."""
    prompts: Mapping[Tokens, Tokens] = {}
    """What the original is asked in place of a reply's own prompt, where that differs."""


class _Chosen(torch.autograd.Function):
    """Some cells of a log-softmax, without the table, which is as large as the logits."""

    @staticmethod
    def forward(context: Any, logits: Tensor, rows: Tensor, tokens: Tensor) -> Tensor:
        context.save_for_backward(logits, rows, tokens)
        sums = torch.cat([piece.logsumexp(-1) for piece in logits.split(rows_at_once(logits))])
        return logits[rows, tokens] - sums[rows]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        logits, rows, tokens = context.saved_tensors
        by_row = gradients[0].new_zeros(len(logits)).index_add_(0, rows, gradients[0])
        table = logits.softmax(-1).mul_(-by_row[:, None])
        return table.index_put_((rows, tokens), gradients[0], accumulate=True), None, None


class _Pack:
    """Continuations that go through the network together. One that is not `kept` goes through again at each use."""

    def __init__(self, network: Network, members: list[Continuation], kept: bool) -> None:
        self._network, self._members, self._kept = network, members, kept
        ends = accumulate(len(each.reply) for each in members)
        self.places = [torch.arange(end - len(each.reply), end) for each, end in zip(members, ends, strict=True)]
        """For each member, where its tokens are among the pack's."""
        self._result = pack_logits(network, members) if kept else None

    def _logits(self) -> tuple[Tensor, Tensor]:
        return self._result or pack_logits(self._network, self._members)

    @torch.no_grad()
    def read(self, places: Tensor, take: Take) -> Tensor:
        logits, rows = self._logits()
        return torch.cat([take(logits[piece]) for piece in rows[places].split(rows_at_once(logits))])

    def log_probs(self, places: Tensor, tokens: Tensor) -> Tensor:
        def chosen() -> Any:
            logits, rows = self._logits()
            cells = (each.to(logits.device) for each in (rows[places], tokens))
            return _Chosen.apply(logits, *cells)  # type: ignore[no-untyped-call]

        result: Tensor = chosen() if self._kept else checkpoint(chosen, use_reentrant=False)
        return result

    def _of_original(self, reference: Reference, run: Run, rows: Tensor) -> Tensor:
        """Return what `run` gives for the original, row for row with ours. `rows` has our row for each token."""
        asked = [Continuation(reference.prompts.get(own.prompt, own.prompt), own.reply) for own in self._members]
        with torch.no_grad(), reference.as_original():
            table, theirs = run(self._network, asked)
        if asked == self._members:
            return table
        return table[rows.new_empty(int(rows.max()) + 1).index_put_((rows,), theirs).to(table.device)]

    def beside_original(self, reference: Reference, places: Tensor) -> tuple[Tensor, Tensor]:
        """Return the KL from the original before each of the pack's tokens, and both networks' logits at `places`."""

        def computed() -> tuple[Tensor, Tensor]:
            logits, rows = self._logits()
            original = self._of_original(reference, pack_logits, rows)
            wanted = rows[places].to(logits.device)
            both = torch.stack([logits[wanted], original[wanted]], dim=1)
            return anchor_of_logits(logits, original)[rows.to(logits.device)], both

        result: tuple[Tensor, Tensor] = computed() if self._kept else checkpoint(computed, use_reentrant=False)
        return result


class _LongPack(_Pack):
    """Its memory grows with its length, but not with its length times the vocabulary."""

    def __init__(self, network: Network, members: list[Continuation], kept: bool) -> None:
        super().__init__(network, members, kept=False)
        self._size = _most_rows(network)
        run = partial(pack_states, network, members)
        result: tuple[Tensor, Tensor] = run() if kept else checkpoint(run, use_reentrant=False)
        self._states, self._rows = result

    @torch.no_grad()
    def read(self, places: Tensor, take: Take) -> Tensor:
        pieces = self._states[self._rows[places].to(self._states.device)].split(self._size)
        return torch.cat([take(logits_of(self._network, states)) for states in pieces])

    def log_probs(self, places: Tensor, tokens: Tensor) -> Tensor:
        def chosen(states: Tensor, rows: Tensor, wanted: Tensor) -> Any:
            logits = logits_of(self._network, states)
            return _Chosen.apply(logits, rows.to(logits.device), wanted.to(logits.device))  # type: ignore[no-untyped-call]

        rows, values, order = self._rows[places], [], []
        for number, states in enumerate(self._states.split(self._size)):
            [here] = torch.where(rows // self._size == number)
            values.append(checkpoint(chosen, states, rows[here] % self._size, tokens[here], use_reentrant=False))
            order.append(here)
        return torch.cat(values)[torch.cat(order).argsort().to(values[0].device)]

    def beside_original(self, reference: Reference, places: Tensor) -> tuple[Tensor, Tensor]:
        def computed(states: Tensor, originals: Tensor) -> Tensor:
            with torch.no_grad():
                original = logits_of(self._network, originals)
            return anchor_of_logits(logits_of(self._network, states), original)

        theirs = self._of_original(reference, pack_states, self._rows)
        pieces = zip(self._states.split(self._size), theirs.split(self._size), strict=True)
        values = torch.cat([checkpoint(computed, *piece, use_reentrant=False) for piece in pieces])
        wanted = self._rows[places].to(theirs.device)
        both = logits_of(self._network, torch.cat([self._states[wanted], theirs[wanted]])).unflatten(
            0, (2, len(wanted))
        )
        return values[self._rows.to(values.device)], torch.stack([both[0], both[1].detach()], dim=1)


def _most_rows(network: Network) -> int:
    most = _MOST_ON_A_DEVICE if devices.accelerated(network) else _MOST_LOGITS
    return max(1, most // int(network.config.get_text_config().vocab_size))


def room_in(network: Network) -> int:
    """Return for how many tokens the activations can be kept."""
    config = network.config.get_text_config()
    states = _STATES_PER_LAYER * config.num_hidden_layers * config.hidden_size * network.dtype.itemsize
    kept = devices.free_bytes(network) // 2 if devices.accelerated(network) else _KEPT_BYTES
    return int(kept // (states + 8 * config.vocab_size))


def _blind(continuation: Continuation) -> Continuation:
    """No logits depend on the last token, so all one-token replies to a prompt share theirs."""
    return Continuation(continuation.prompt, (*continuation.reply[:-1], 0))


class LogProbCache:
    """At temperature 1. It is spent once a loss has been taken back through it."""

    def __init__(self, network: Network, checkpointing: bool = False) -> None:
        self._network, self._room = network, 0 if checkpointing else room_in(network)
        self._homes: dict[Continuation, tuple[_Pack, Tensor]] = {}

    def prepare(self, continuations: Sequence[Continuation]) -> None:
        """What is prepared together shares its prefixes."""
        missing = [each for each in dict.fromkeys(map(_blind, continuations)) if each not in self._homes]
        for indices in packs_of(self._network, missing, _PACK_TOKENS):
            members = [missing[at] for at in indices]
            tokens, rows = size_of(self._network, members)
            self._room -= tokens
            kind = _LongPack if rows > _most_rows(self._network) else _Pack
            pack = kind(self._network, members, kept=self._room >= 0)
            self._homes.update((each, (pack, places)) for each, places in zip(members, pack.places, strict=True))

    def _by_pack(self, continuations: Sequence[Continuation]) -> dict[_Pack, dict[int, Tensor]]:
        """The places of each one's tokens, by its index."""
        self.prepare(continuations)
        packs: dict[_Pack, dict[int, Tensor]] = {}
        for at, (pack, places) in enumerate(self._homes[_blind(each)] for each in continuations):
            packs.setdefault(pack, {})[at] = places
        return packs

    def _read(self, continuations: Sequence[Continuation], take: Take) -> list[Tensor]:
        """What `take` makes of the logits before each one's tokens."""
        found: dict[int, Tensor] = {}
        for pack, members in self._by_pack(continuations).items():
            taken = pack.read(torch.cat(list(members.values())), take)
            found.update(zip(members, taken.split([len(each) for each in members.values()]), strict=True))
        return [found[at] for at in range(len(continuations))]

    def first_tokens(self, prompts: Sequence[Tokens], seeds: Sequence[int], sampling: Sampling) -> list[int]:
        """One-token replies, drawn from the very pass that their gradient will go back through."""
        rows = {prompt: row for row, prompt in enumerate(dict.fromkeys(prompts))}
        logits = torch.cat(self._read([Continuation(prompt, (0,)) for prompt in rows], lambda each: each))
        return first_tokens(logits, seeds, [rows[each] for each in prompts], sampling)

    def entropies(self, continuations: Sequence[Continuation]) -> list[Tensor]:
        """Return the entropy before each one's tokens, with no gradient."""
        return self._read(continuations, lambda logits: torch.special.entr(logits.softmax(-1)).sum(-1))

    def log_probs(self, continuations: Sequence[Continuation]) -> list[Tensor]:
        """For each, those of its tokens."""
        found: dict[int, Tensor] = {}
        for pack, members in self._by_pack(continuations).items():
            tokens = torch.tensor([token for at in members for token in continuations[at].reply])
            values = pack.log_probs(torch.cat(list(members.values())), tokens)
            found.update(zip(members, values.split([len(places) for places in members.values()]), strict=True))
        return [found[at] for at in range(len(continuations))]

    def divergences(self, continuations: Sequence[Continuation], reference: Reference) -> list[Tensor]:
        """For each, the KL from the original in the place of each of its tokens."""
        return self.beside_original(continuations, reference, {})[0]

    def beside_original(
        self, continuations: Sequence[Continuation], reference: Reference, wanted: Mapping[int, int]
    ) -> tuple[list[Tensor], dict[int, Tensor]]:
        """As `divergences`, and for each one in `wanted` the policy's logits and the original's before that token."""
        found: dict[int, Tensor] = {}
        logits: dict[int, Tensor] = {}
        for pack, members in self._by_pack(continuations).items():
            own = [at for at in members if at in wanted]
            places = torch.tensor([int(members[at][wanted[at]]) for at in own], dtype=torch.long)
            values, both = pack.beside_original(reference, places)
            found.update((at, values[places.to(values.device)]) for at, places in members.items())
            logits.update(zip(own, both, strict=True))
        return [found[at] for at in range(len(continuations))], logits
