"""A causal or encoder-decoder model, run in this process by transformers.

torch is imported inside the methods: it takes seconds, and a run that the cache answers needs none of it.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Self

from consistency.models.local.chat import ChatFormat
from consistency.models.local.residence import Residence
from consistency.models.local.weights import WeightsModel
from consistency.models.protocol import Continuation, Network, Request, ScoreRequest, Tokens, TokenScores
from consistency.records.groups import Reply, Sampling


class LocalModel(WeightsModel):
    backend = "transformers"

    residence: Residence | None = None
    """Shared by models that take turns on an accelerator."""

    @cached_property
    def _network(self) -> Network:
        from consistency.models.local.pretrained import load_network

        return load_network(self.checkpoint, self.options)

    @property
    def network(self) -> Network:
        return self.residence.admit(self, lambda: self._network) if self.residence else self._network

    def beside(self, other: "LocalModel") -> Self:
        """It takes turns with that one."""
        self.residence = other.residence
        return self

    def _load(self) -> tuple[ChatFormat, str, str]:
        from consistency.models.local.pretrained import load_tokenizer

        end_tokens = self.network.generation_config.eos_token_id
        chat = ChatFormat(self.spec, load_tokenizer(self.checkpoint, self.options), end_tokens)
        return chat, self.network.device.type, str(self.network.dtype).removeprefix("torch.")

    def prompts_of(self, requests: Sequence[Request], sampling: Sampling) -> list[Tokens]:
        prompts, config = self.chat.encode_all(requests, sampling), self.network.config
        sizes = (getattr(config.get_text_config(), name, None) for name in ("max_position_embeddings", "n_positions"))
        if limit := next(filter(None, sizes), None):
            self.chat.require_room(requests, prompts, 0 if config.is_encoder_decoder else sampling.max_tokens, limit)
        return prompts

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        from consistency.models.local.decoding import decode
        from consistency.models.local.rounding import is_coarse

        prompts = self.prompts_of(requests, sampling)
        coarse = is_coarse(self.network)
        seeds, has_ended = [request.seed for request in requests], partial(self.chat.has_ended, sampling=sampling)
        for index, drawn in decode(self.network, prompts, seeds, sampling, has_ended):
            reply = self.chat.read(prompts[index], drawn.tokens, seeds[index], sampling)
            yield index, reply.model_copy(update={"log_probs": None if coarse else drawn.log_probs})

    def cannot_score(self, sampling: Sampling) -> str | None:
        return None

    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        from consistency.models.local.forward import read_scores

        return read_scores(self.network, self.continuations(requests, sampling), sampling)

    def continuations(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> list[Continuation]:
        prompts = self.chat.encode_all(requests, sampling)
        return [Continuation(prompt, each.tokens) for prompt, each in zip(prompts, requests, strict=True)]
