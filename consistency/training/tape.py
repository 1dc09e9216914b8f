"""Log-probabilities with their gradients, each computed once in a batch for all that need it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from consistency.models.decoding import draw_tokens
from consistency.models.forward import Continuation, pack_logits, packs_of, rows_at_once
from consistency.models.protocol import Network, Tokens
from consistency.records.groups import Sampling

# Activations beyond this are dropped, and computed again for the backward pass.
_KEPT_BYTES = 5 * 2**30
_STATES_PER_LAYER = 24
# Fewer than for scoring, since attention costs the backward pass more.
_PACK_TOKENS = 320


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


def _log_probs(logits: Tensor, rows: Tensor, pack: Sequence[Continuation]) -> tuple[Tensor, ...]:
    tokens = torch.tensor([token for each in pack for token in each.reply], device=logits.device)
    chosen: Tensor = _Chosen.apply(logits, rows.to(logits.device), tokens)  # type: ignore[no-untyped-call]
    return tuple(chosen.split([len(each.reply) for each in pack]))


class Tape:
    """At temperature 1. It is spent once a loss has been taken back through it."""

    def __init__(self, network: Network, checkpointing: bool = False) -> None:
        self._network, config = network, network.config.get_text_config()
        states = _STATES_PER_LAYER * config.num_hidden_layers * config.hidden_size * network.dtype.itemsize
        self._room = 0 if checkpointing else _KEPT_BYTES // (states + 4 * config.vocab_size)
        self._known: dict[Continuation, Tensor] = {}
        self._asked: dict[Tokens, int] = {}
        self._first_logits = torch.empty(0)

    def _run(self, work: Any, pack: list[Continuation]) -> Any:
        self._room -= max(_PACK_TOKENS, *(len(each.context) for each in pack))
        if self._room < 0 and torch.is_grad_enabled():
            return checkpoint(work, pack, use_reentrant=False)
        return work(pack)

    def first_tokens(self, prompts: Sequence[Tokens], seeds: Sequence[int], sampling: Sampling) -> list[int]:
        """One-token replies, drawn from the very pass that their gradient will go back through."""

        def next_logits(pack: list[Continuation]) -> Tensor:
            logits, rows = pack_logits(self._network, pack)
            return logits[rows]

        distinct = [Continuation(prompt, (0,)) for prompt in dict.fromkeys(prompts)]
        packs = [[distinct[at] for at in pack] for pack in packs_of(self._network, distinct, _PACK_TOKENS)]
        self._asked = {each.prompt: row for row, each in enumerate(each for pack in packs for each in pack)}
        self._first_logits = torch.cat([self._run(next_logits, pack) for pack in packs])
        generators = {seed: torch.Generator().manual_seed(seed) for seed in set(seeds)}
        places = [self._asked[prompt] for prompt in prompts]
        drawn = draw_tokens(self._first_logits.detach(), [generators[seed] for seed in seeds], sampling, places)
        return [token for token, _ in drawn]

    def log_probs(self, continuations: Sequence[Continuation]) -> list[Tensor]:
        def scored(pack: list[Continuation]) -> tuple[Tensor, ...]:
            return _log_probs(*pack_logits(self._network, pack), pack)

        wanted = [each for each in dict.fromkeys(continuations) if each not in self._known]
        if ready := [each for each in wanted if each.context in self._asked and len(each.reply) == 1]:
            rows = torch.tensor([self._asked[each.prompt] for each in ready])
            self._known.update(zip(ready, _log_probs(self._first_logits, rows, ready), strict=True))
        missing = [each for each in wanted if each not in self._known]
        for members in packs_of(self._network, missing, _PACK_TOKENS):
            pack = [missing[at] for at in members]
            self._known.update(zip(pack, self._run(scored, pack), strict=True))
        return [self._known[each] for each in continuations]
