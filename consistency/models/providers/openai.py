"""`openai:NAME`: any server that speaks OpenAI's chat completions, or its Responses API."""

import os
import re
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai
from openai.types.chat import ChatCompletion

from consistency.errors import ConsistencyError, redact
from consistency.models.addresses import secrets_of, shown_address
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.hosted import HostedModel
from consistency.models.providers.http import Garbled, HttpClient
from consistency.models.providers.remote import Rejection
from consistency.models.providers.responses import NEEDS_RESPONSES, as_completion, as_request
from consistency.models.providers.vllm_server import AS_SCORED, VllmScorer, chat_fields
from consistency.records.groups import Sampling
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord, recordable

_OPENAI = "https://api.openai.com/v1"
_ENDPOINT = re.compile(r"/(?:chat/completions|responses)/?$")


class ServerModel(HostedModel):
    def __init__(self, name: str, options: ModelOptions) -> None:
        key_name = options.key_name("OPENAI_API_KEY")
        if not name:
            raise ConsistencyError("Name the server's model: openai:NAME.")
        self._key = os.environ.get(key_name, "").strip()
        url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        if not (url or self._key or options.is_dry):
            raise ConsistencyError(f"Set {key_name}, or give a server of your own with {options.url_option}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConsistencyError(f"{key_name} holds a character that no key has. Copy it again.")
        try:
            self._url = parts = urlsplit(url or _OPENAI)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise ConsistencyError("The base URL cannot be read. Write it like http://localhost:8000/v1.") from None
        self._query = dict(parse_qsl(parts.query))
        secrets = [*filter(None, [self._key]), *secrets_of(parts.geturl())]
        super().__init__(name, options, shown_address(parts.geturl()), key_name, secrets)
        self.identity = fingerprint("openai", url or _OPENAI, name, options.extra)
        self._uses_responses = parts.path.rstrip("/").endswith("/responses")

    @cached_property
    def _client(self) -> openai.OpenAI:
        on_azure = "/openai/deployments/" in self._url.path
        return openai.OpenAI(
            base_url=self._url._replace(query="", path=_ENDPOINT.sub("", self._url.path)).geturl(),
            api_key=self._key or "none",
            default_query=self._query,
            default_headers={"api-key": self._key} if on_azure and self._key else None,
            timeout=self._options.timeout,
            max_retries=self._options.retries,
            http_client=HttpClient(self._options.timeout, self._options.concurrency),
        )

    @cached_property
    def scorer(self) -> VllmScorer | None:
        """vLLM says in its list of models that it owns them."""
        if self._url.hostname == urlsplit(_OPENAI).hostname:
            return None
        try:
            client = self._client.with_options(max_retries=0, timeout=min(self._options.timeout, 10))
            listed: Any = client.get("/models", cast_to=object)
            is_vllm = any(each["owned_by"] == "vllm" for each in listed["data"])
        except (openai.APIError, LookupError, TypeError, ValueError):
            return None
        arguments = self._options.extra.get("chat_template_kwargs")
        return VllmScorer(self._post, self._options.concurrency, arguments) if is_vllm else None

    @property
    def can_prefill(self) -> bool:
        return self.scorer is not None

    def _conversation(self, request: Request, sampling: Sampling) -> dict[str, Any]:
        is_vllm = vars(self).get("scorer") is not None  # nothing may have needed to know
        return chat_fields(request.messages, sampling) | (AS_SCORED if is_vllm else {})

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        try:
            url = str(self._client.base_url.join(path))
            return self._client.post(url, body={"model": self._name} | body, cast_to=object)
        except openai.APIError as error:
            cause = redact(str(error), self._secrets)[:300]
            raise ConsistencyError(f"{self._place} failed to score, at {path}: {cause}") from None

    def describe(self) -> ModelRecord:
        extra = recordable(self._options.extra)
        return ModelRecord(spec=f"openai:{self._name}", backend="openai", base_url=self._place, extra=extra)

    def _complete(self, body: dict[str, Any]) -> ChatCompletion:
        """A model that says it needs the Responses API is asked through that from then on."""
        if not self._uses_responses:
            try:
                completion: ChatCompletion = self._exchange("/chat/completions", body, ChatCompletion)
                return completion
            except Rejection as rejection:
                if rejection.status not in (400, 404) or not NEEDS_RESPONSES.search(rejection.said):
                    raise
                self._uses_responses = True
        return as_completion(self._exchange("/responses", as_request(body), object))

    def _exchange(self, path: str, body: dict[str, Any], shape: Any) -> Any:
        try:
            return self._client.post(path, body=body, cast_to=shape)
        except openai.APIConnectionError as error:
            cause = error.__cause__
            garbled = isinstance(cause, Garbled)
            said = f"No chat completion came back, but: {cause}" if garbled else f"{error} {cause or ''}".strip()
            raise Rejection(None, said) from None
        except openai.APIStatusError as error:
            fault = error.body
            message = fault.get("message") or fault.get("detail") or fault if isinstance(fault, dict) else fault
            raise Rejection(error.status_code, str(message), error.response.text) from None
