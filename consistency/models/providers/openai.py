"""`openai:NAME`: any server that speaks OpenAI's chat completions."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from consistency.errors import ConsistencyError, redact
from consistency.models.concurrency import concurrently
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.records.groups import MOST_MISSING, Reply, Sampling, fingerprint
from consistency.records.run import ModelRecord, recordable
from consistency.suite.checked import CheckedSuite
from consistency.text.reasoning import read_reply

_OPENAI = "https://api.openai.com/v1"
_RESERVED = ("model", "messages", "n", "stream")
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_REMEDIES = {
    401: "Check OPENAI_API_KEY.",
    403: "Check that OPENAI_API_KEY may use this model.",
    404: "Check the model's name, and the base URL, which usually ends in /v1.",
}


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = Field(default=None, validation_alias=AliasChoices("reasoning_content", "reasoning"))


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The client checks nothing of what a server returns."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @classmethod
    def of(cls, response: httpx2.Response) -> "_Completion":
        response.read()
        return cls.model_validate(response.json())


def _require_completion(response: httpx2.Response) -> None:
    """Makes a garbled body a fault of transport, which the client's own loop retries."""
    if response.is_success:
        try:
            _Completion.of(response)
        except (ValueError, ValidationError):
            raise httpx2.DecodingError(f"no chat completion came back, but {response.text[:100]!r}") from None


class ServerModel:
    reports_truncation = True
    can_prefill = fingerprinted = False

    def __init__(self, name: str, options: ModelOptions) -> None:
        if not name:
            raise ConsistencyError("Name the server's model: openai:NAME.")
        if reserved := [field for field in _RESERVED if field in options.extra]:
            raise ConsistencyError(f"The extra request fields cannot set `{reserved[0]}`. Remove it.")
        self._name, self._options = name, options
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        if not url and not self._key:
            raise ConsistencyError("Set OPENAI_API_KEY, or give a server of your own with --consistency-base-url.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConsistencyError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        self._url = url or _OPENAI
        try:
            parts = urlsplit(self._url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise ConsistencyError("The base URL cannot be read. Write it like http://localhost:8000/v1.") from None
        self._shown_url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._secrets = [each for each in (self._key, parts.password, parts.query) if each]
        self.identity = fingerprint("openai", self._url, name, options.extra)
        self._limit_field = "max_tokens"
        self._reached = False
        self._refusal: str | None = None

    @cached_property
    def _client(self) -> openai.OpenAI:
        room = self._options.concurrency
        return openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            timeout=self._options.timeout,
            max_retries=self._options.retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"response": [_require_completion]},
                limits=httpx2.Limits(max_connections=room, max_keepalive_connections=room),
            ),
        )

    def describe(self) -> ModelRecord:
        extra = recordable(self._options.extra)
        return ModelRecord(spec=f"openai:{self._name}", backend="openai", base_url=self._shown_url, extra=extra)

    def caveats(self, suite: CheckedSuite) -> list[str]:
        return []

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        if sampling.prefill:
            raise ConsistencyError(
                "A server cannot be given a `prefill`. Say in the suite how to ask without one, such as "
                '`without_prefill: {instruction: "Reply with the letter only.", max_tokens: 16}`.'
            )
        start = 0
        if not self._reached:  # one request alone, so that a wrong key, name or address costs one call
            if self._refusal is None and (reply := self._ask(requests[0], sampling)).error:
                self._refusal = self._gave_up(reply.error)
            if self._refusal:
                raise ConsistencyError(self._refusal)
            self._reached, start = True, 1
            yield 0, reply
        failed = 0
        for index, reply in concurrently(
            partial(self._ask, sampling=sampling), requests[start:], self._options.concurrency
        ):
            failed += reply.error is not None
            # A resumed run has few requests left, and one more failure among them decides nothing.
            if failed > max(MOST_MISSING * len(requests), self._options.concurrency):
                raise ConsistencyError(self._gave_up(f"{failed} requests failed, the last with: {reply.error}"))
            yield start + index, reply

    def _gave_up(self, cause: str) -> str:
        return (
            f"No reply from {self._shown_url} after {self._options.retries} retries. {cause}\nCheck the server, or "
            "change --consistency-retries, -timeout or -concurrency. The next run asks only for what is missing."
        )

    def _ask(self, request: Request, sampling: Sampling) -> Reply:
        limit_field = self._limit_field
        # Stop strings are applied here and not by the server, where they would act inside reasoning.
        fields: dict[str, Any] = {
            "model": self._name,
            "messages": [message.model_dump() for message in request.messages],
            "seed": request.seed,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p if sampling.top_p < 1 else None,
            limit_field: sampling.max_tokens,
        } | self._options.extra
        body = {name: value for name, value in fields.items() if value is not None}
        try:
            response = self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIConnectionError as error:
            cause = f"{error} {error.__cause__ or ''}".strip()
            return Reply(text="", seed=request.seed, error=redact(cause, self._secrets))
        except openai.APIStatusError as error:
            # OpenAI's reasoning models know only the newer name, and other servers only the older.
            if limit_field == "max_tokens" and error.status_code == 400 and "max_completion_tokens" in error.message:
                self._limit_field = "max_completion_tokens"
                return self._ask(request, sampling)
            return self._rejected(request, error)
        return _read(_Completion.of(response), request.seed, sampling)

    def _rejected(self, request: Request, error: openai.APIStatusError) -> Reply:
        status, body = error.status_code, error.body
        said = body.get("message") or body.get("detail") or body if isinstance(body, dict) else body
        message = f"HTTP {status}: {redact(str(said), self._secrets)[:500]}"
        if error.code in _FILTERED:
            return Reply(text="", seed=request.seed, error=message)
        if status in _REMEDIES:
            self._refusal = f"{self._shown_url} refused `{self._name}`. {message}\n{_REMEDIES[status]}"
            raise ConsistencyError(self._refusal)
        if status in (408, 409, 429) or status >= 500:
            return Reply(text="", seed=request.seed, error=message)
        raise ConsistencyError(
            f"{self._shown_url} refused the request for group {request.group.id}. {message}\nCheck the model's name "
            "and the prompt's length. To leave a field out of every request: --consistency-extra='{\"FIELD\": null}'."
        )


def _read(completion: _Completion, seed: int, sampling: Sampling) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or choice.message.refusal or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    reply = read_reply(text, seed, sampling.stop, truncated=choice.finish_reason == "length")
    reply.reasoning = reply.reasoning or (choice.message.reasoning or "").encode(errors="replace").decode() or None
    reply.prompt_tokens, reply.reply_tokens = usage.prompt_tokens, usage.completion_tokens
    return reply
