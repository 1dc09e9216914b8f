"""From messages to token ids, and from ids to a reply. The same for every engine, in testing and in training."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from consistency.errors import ConsistencyError
from consistency.models.local.alignment import carry_edits
from consistency.models.protocol import Request, ScoreRequest, Tokenizer, Tokens
from consistency.records.groups import Message, Reply, Sampling
from consistency.text import calls
from consistency.text.reasoning import closing_of, markers_among, opens_reasoning, read_reply

_PROMPT_END = 32
"""The tokens that hold a template's opening of the reply, and a prefill."""


_DATE = date(2025, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def _pinned(template: str) -> str:
    """Some templates write today's date, which would give one seed other replies on another day."""
    return _TODAY.sub(lambda call: repr(_DATE.strftime(call[2])), template)


def _turns(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """Templates take a call's arguments as an object, and some need a result's tool by name."""
    names = {call.id: call.function.name for message in messages for call in message.tool_calls}
    for message in messages:
        turn = message.model_dump(mode="json")
        for function in (each["function"] for each in turn.get("tool_calls", ())):
            function["arguments"] = json.loads(function["arguments"])
        yield ({"name": names[message.tool_call_id]} if message.tool_call_id in names else {}) | turn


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
            return not self.tokenizer.chat_template or probe[0].content in self._render(probe, Sampling())
        except ConsistencyError:
            return False

    def _render(self, messages: Sequence[Message], sampling: Sampling) -> str:
        settings = sampling.template_args | ({"tools": list(sampling.tools)} if sampling.tools else {})
        settings |= {"add_generation_prompt": True, "tokenize": False}
        try:
            settings["chat_template"] = _pinned(self.tokenizer.get_chat_template(tools=settings.get("tools")))
            text = str(self.tokenizer.apply_chat_template(list(_turns(messages)), **settings))
        except (TemplateError, TypeError, ValueError) as error:
            raise ConsistencyError(
                f"The chat template of {self._spec} refuses a prompt: {error}. Change the suite's messages to fit."
            ) from None
        if any(each["function"]["name"] not in text for each in sampling.tools):
            raise ConsistencyError(self._no_tools)
        return text

    @property
    def _no_tools(self) -> str:
        return f"{self._spec} has no chat template that takes `tools`, so it would never see them. Use another model."

    def encode(self, messages: Sequence[Message], sampling: Sampling) -> Tokens:
        prefill = sampling.prefill
        if not self.tokenizer.chat_template:
            if sampling.tools:
                raise ConsistencyError(self._no_tools)
            text = "\n\n".join(message.content for message in messages)
            return tuple(self.tokenizer.encode(f"{text}\n{prefill}" if prefill else text, verbose=False))
        if messages[0].role == "system" and not self.takes_system:
            system, first, *rest = messages
            messages = [first.saying(f"{system.content}\n\n{first.content}"), *rest]
        text = self._render(messages, sampling)
        if prefill:
            text += closing_of(text)
        return tuple(self.tokenizer.encode(text + prefill, add_special_tokens=False, verbose=False))

    def encode_all(self, requests: Sequence[Request | ScoreRequest], sampling: Sampling) -> list[Tokens]:
        prompts = {messages: self.encode(messages, sampling) for messages in {each.messages for each in requests}}
        return [prompts[request.messages] for request in requests]

    @cached_property
    def turn_end(self) -> list[int]:
        """The end token with which the template closes a reply. A model may have others, for plain text."""
        said = "the last words"
        turns = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": said}]
        text = self.tokenizer.apply_chat_template(turns, tokenize=False) if self.tokenizer.chat_template else ""
        after = self.tokenizer.encode(text.partition(said)[2], add_special_tokens=False)
        return [*(token for token in after if token in self.end_tokens), *sorted(self.end_tokens)][:1]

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
        """The special tokens, apart from those that mark reasoning and tool calls."""
        special = {token: each.content for token, each in self.tokenizer.added_tokens_decoder.items() if each.special}
        markers = markers_among(list(special.values())) | calls.MARKERS
        return {token for token, text in special.items() if text not in markers} | self.end_tokens

    def _marked(self, tokens: Sequence[int]) -> str:
        body = [token for token in tokens if token not in self._unspoken]
        return str(self.tokenizer.decode(body, clean_up_tokenization_spaces=False))

    def read(self, prompt: Tokens, tokens: list[int], seed: int, sampling: Sampling) -> Reply:
        opened = opens_reasoning(self._marked(prompt[-_PROMPT_END:]))
        text, called = calls.split_calls(self._marked(tokens)) if sampling.tools else (self._marked(tokens), [])
        reply = read_reply(text, seed, sampling.stop, tokens[-1] not in self.end_tokens, opened)
        return reply.model_copy(update={"tokens": tokens, "unopened": False, "tool_calls": called or None})

    def has_ended(self, prompt: Tokens, tokens: list[int], sampling: Sampling) -> bool:
        return not self.read(prompt, tokens, 0, sampling).truncated if sampling.stop else tokens[-1] in self.end_tokens

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        text = self.spell(tokens)
        if (edited := edit(text)) == text:
            return tuple(tokens)
        end = [token for token in tokens[-1:] if token in self.end_tokens]
        before, after = (self.tokenizer.encode(each, add_special_tokens=False) + end for each in (text, edited))
        return tuple(carry_edits(tokens, before, after))
