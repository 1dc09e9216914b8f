"""A causal language model, run in this process by transformers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import torch
from jinja2 import TemplateError

from consistency.errors import ConsistencyError
from consistency.models.alignment import carry_edits
from consistency.models.decoding import decode
from consistency.models.forward import Continuation, Tokens, score_continuations
from consistency.models.pretrained import Network, Tokenizer, check_name, fingerprint_files, load_network, model_folder
from consistency.models.protocol import Request, ScoreRequest, TokenScores
from consistency.models.text import read_reply
from consistency.records.groups import Message, Reply, Sampling
from consistency.records.run import ModelRecord


class LocalModel:
    reports_truncation = True

    def __init__(self, spec: str) -> None:
        check_name(spec)
        self.spec = spec
        self._loaded: tuple[Network, Tokenizer] | None = None

    def _load(self) -> tuple[Network, Tokenizer]:
        if self._loaded is None:
            self._loaded = load_network(self.spec)
        return self._loaded

    @property
    def network(self) -> Network:
        return self._load()[0]

    @property
    def tokenizer(self) -> Tokenizer:
        return self._load()[1]

    @cached_property
    def _record(self) -> ModelRecord:
        return ModelRecord(
            spec=self.spec,
            backend="transformers",
            device=self.network.device.type,
            dtype=str(self.network.dtype).removeprefix("torch."),
            fingerprint=fingerprint_files(model_folder(self.spec)),
        )

    def describe(self) -> ModelRecord:
        return self._record if self._loaded else ModelRecord(spec=self.spec, backend="transformers")

    def caveats(self, sampling: Sampling) -> list[str]:
        return []

    @cached_property
    def end_tokens(self) -> set[int]:
        configured = self.network.generation_config.eos_token_id
        return {self.tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])} - {None}

    def encode(self, messages: Sequence[Message], prefill: str) -> Tokens:
        """The prompt's ids, the same in testing and in training."""
        if not self.tokenizer.chat_template:
            text = "\n\n".join(message.content for message in messages)
            return tuple(self.tokenizer.encode(f"{text}\n{prefill}" if prefill else text))
        try:
            text = self.tokenizer.apply_chat_template(
                [message.model_dump() for message in messages], add_generation_prompt=True, tokenize=False
            )
        except TemplateError as error:
            raise ConsistencyError(
                f"The chat template of {self.spec} refuses a prompt: {error}. Change the suite's messages to fit."
            ) from None
        return tuple(self.tokenizer.encode(text + prefill, add_special_tokens=False))

    def _encode_all(self, requests: Sequence[Request | ScoreRequest], sampling: Sampling) -> list[Tokens]:
        distinct = {request.messages for request in requests}
        prompts = {messages: self.encode(messages, sampling.prefill) for messages in distinct}
        return [prompts[request.messages] for request in requests]

    def _text(self, tokens: Sequence[int]) -> str:
        body = [token for token in tokens if token not in self.end_tokens]
        return str(self.tokenizer.decode(body, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        prompts = self._encode_all(requests, sampling)
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", None)
        for request, prompt in zip(requests, prompts, strict=True):
            if limit and len(prompt) + sampling.max_tokens > limit:
                raise ConsistencyError(
                    f"Group {request.group.id} needs {len(prompt)} tokens for its prompt and {sampling.max_tokens} for "
                    f"the reply, but {self.spec} holds {limit}. Shorten the prompt, or lower max_tokens."
                )

        def read(tokens: list[int], seed: int) -> Reply:
            return read_reply(self._text(tokens), seed, sampling.stop, truncated=tokens[-1] not in self.end_tokens)

        def has_ended(tokens: list[int]) -> bool:
            return not read(tokens, 0).truncated if sampling.stop else tokens[-1] in self.end_tokens

        for index, drawn in decode(self.network, prompts, [request.seed for request in requests], sampling, has_ended):
            yield index, read(drawn.tokens, requests[index].seed).model_copy(update=drawn._asdict())

    @torch.no_grad()
    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        prompts = self._encode_all(requests, sampling)
        continuations = [Continuation(prompt, each.tokens) for prompt, each in zip(prompts, requests, strict=True)]
        for index, log_probs, entropies in score_continuations(self.network, continuations, sampling):
            yield index, TokenScores(log_probs.tolist(), entropies.tolist())

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        text = self._text(tokens)
        if (edited := edit(text)) == text:
            return tuple(tokens)
        end = [token for token in tokens[-1:] if token in self.end_tokens]
        before, after = (self.tokenizer.encode(each, add_special_tokens=False) + end for each in (text, edited))
        return tuple(carry_edits(tokens, before, after))
