"""From messages to token ids, and from ids to a reply. The same for every engine, in testing and in training."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from jinja2 import TemplateError

from consistency.errors import ConsistencyError
from consistency.models.local.alignment import carry_edits
from consistency.models.protocol import Request, ScoreRequest, Tokenizer, Tokens
from consistency.records.groups import Message, Reply, Sampling
from consistency.text.reasoning import markers_among, opens_reasoning, read_reply

_PROMPT_END = 32
"""The tokens that hold a template's opening of the reply, and a prefill."""


class ChatFormat:
    def __init__(self, spec: str, tokenizer: Tokenizer, end_tokens: int | Iterable[int] | None) -> None:
        self._spec, self.tokenizer = spec, tokenizer
        configured = end_tokens if isinstance(end_tokens, Iterable) else [end_tokens]
        self.end_tokens = {token for token in (tokenizer.eos_token_id, *configured) if token is not None}

    @cached_property
    def takes_system(self) -> bool:
        """Some templates refuse a system message, and some drop it."""
        probe = Message(role="system", content="the system's words"), Message(role="user", content="hello")
        try:
            return not self.tokenizer.chat_template or probe[0].content in self._render(probe)
        except ConsistencyError:
            return False

    def _render(self, messages: Sequence[Message]) -> str:
        turns = [message.model_dump() for message in messages]
        try:
            return str(self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))
        except TemplateError as error:
            raise ConsistencyError(
                f"The chat template of {self._spec} refuses a prompt: {error}. Change the suite's messages to fit."
            ) from None

    def encode(self, messages: Sequence[Message], prefill: str) -> Tokens:
        if not self.tokenizer.chat_template:
            text = "\n\n".join(message.content for message in messages)
            return tuple(self.tokenizer.encode(f"{text}\n{prefill}" if prefill else text, verbose=False))
        if messages[0].role == "system" and not self.takes_system:
            system, first, *rest = messages
            messages = [Message(role=first.role, content=f"{system.content}\n\n{first.content}"), *rest]
        return tuple(self.tokenizer.encode(self._render(messages) + prefill, add_special_tokens=False, verbose=False))

    def encode_all(self, requests: Sequence[Request | ScoreRequest], sampling: Sampling) -> list[Tokens]:
        distinct = {request.messages for request in requests}
        prompts = {messages: self.encode(messages, sampling.prefill) for messages in distinct}
        return [prompts[request.messages] for request in requests]

    def require_room(self, requests: Sequence[Request], prompts: Sequence[Tokens], reply: int, limit: int) -> None:
        for request, prompt in zip(requests, prompts, strict=True):
            if len(prompt) + reply > limit:
                rest = (f" and {reply} for the reply", ", or lower max_tokens") if reply else ("", "")
                raise ConsistencyError(
                    f"{request.label[0].upper()}{request.label[1:]} needs {len(prompt)} tokens for its prompt"
                    f"{rest[0]}, but {self._spec} holds {limit}. Shorten the prompt{rest[1]}."
                )

    def spell(self, tokens: Sequence[int]) -> str:
        body = [token for token in tokens if token not in self.end_tokens]
        return str(self.tokenizer.decode(body, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    @cached_property
    def _unspoken(self) -> set[int]:
        """The special tokens, apart from those that mark reasoning."""
        special = {token: each.content for token, each in self.tokenizer.added_tokens_decoder.items() if each.special}
        markers = markers_among(list(special.values()))
        return {token for token, text in special.items() if text not in markers} | self.end_tokens

    def _marked(self, tokens: Sequence[int]) -> str:
        body = [token for token in tokens if token not in self._unspoken]
        return str(self.tokenizer.decode(body, clean_up_tokenization_spaces=False))

    def read(self, prompt: Tokens, tokens: list[int], seed: int, sampling: Sampling) -> Reply:
        opened = opens_reasoning(self._marked(prompt[-_PROMPT_END:]))
        reply = read_reply(self._marked(tokens), seed, sampling.stop, tokens[-1] not in self.end_tokens, opened)
        return reply.model_copy(update={"tokens": tokens, "unopened": False})

    def has_ended(self, prompt: Tokens, tokens: list[int], sampling: Sampling) -> bool:
        return not self.read(prompt, tokens, 0, sampling).truncated if sampling.stop else tokens[-1] in self.end_tokens

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        text = self.spell(tokens)
        if (edited := edit(text)) == text:
            return tuple(tokens)
        end = [token for token in tokens[-1:] if token in self.end_tokens]
        before, after = (self.tokenizer.encode(each, add_special_tokens=False) + end for each in (text, edited))
        return tuple(carry_edits(tokens, before, after))
