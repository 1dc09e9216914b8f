"""Ask an application over HTTP."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx2
import jmespath

from consistency.errors import ConsistencyError, redact
from consistency.models.application import bodies
from consistency.models.application.description import read_description
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.http import HttpClient
from consistency.models.providers.remote import (
    LONGEST_MESSAGE,
    Rejection,
    RemoteModel,
    is_filtered,
    is_passing,
    retried,
    seconds_in,
)
from consistency.models.providers.returned import UnknownShape, read_returned
from consistency.records.groups import Reply, Sampling
from consistency.records.hashing import file_with_hash, fingerprint
from consistency.records.profiles import by_placeholder
from consistency.records.run import ModelRecord


class HttpApplication(RemoteModel):
    reports_truncation = False

    def __init__(self, file: str, options: ModelOptions) -> None:
        if not file or file.startswith("//"):
            raise ConsistencyError(
                "`http:` takes a YAML file that describes the endpoint, such as http:app.yaml, and no address. For a "
                "server that speaks OpenAI's API, give openai:NAME and --consistency-base-url."
            )
        self._file, self._description = file, read_description(Path(file))
        self._keys, self._secrets = self._description.keys, self._description.secrets
        super().__init__(options, self._description.address)
        self._source = file_with_hash(Path(file))
        addresses = [
            value for value in self._description.variables.values() if value not in self._secrets or "://" in value
        ]
        self.identity = fingerprint("http", self._keys.model_dump(), addresses)
        self._has_met_calls = self._keys.tool_calls is None
        """Whether the path to the tool calls has led anywhere yet."""
        self._last_shape = ""

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=f"http:{self._file}", backend="http")

    def takes(self, profile_field: str) -> bool:
        whole = f"profile.{profile_field}."
        return any(whole.startswith(f"{name}.") for name in self._description.names)

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        """A mistyped path would hide every call. So no reply is handed on, or stored, until it has matched once."""
        for request in requests:
            self._require_sent_whole(request)
        waiting: list[tuple[int, Reply]] = []
        for answered in super().generate(requests, sampling):
            waiting.append(answered)
            if self._has_met_calls:
                yield from waiting
                waiting.clear()
        if waiting:
            raise self._description.source.error(
                ("tool_calls",),
                f"`{self._keys.tool_calls}` matches nothing in any of {len(waiting):,} replies. The body is "
                f"{self._last_shape}. Mend the path. If it is right, write: {self._keys.tool_calls} || `[]`",
            )

    def lacks_for(self, roles: Sequence[str]) -> tuple[str, str] | None:
        sends = self._description.sends
        if sends("messages", "history"):
            return None
        if "system" in roles and not sends("system"):
            return "a system message", '"{system}" or "{messages}" in `body`, or remove that message'
        if roles[-1] == "tool":
            return "a tool's result", '"{messages}" in `body`'
        if len(roles) - roles.count("system") > 1 and not sends("conversation"):
            return "earlier turns", '"{messages}", "{history}" or "{conversation}" in `body`'
        return None

    def _require_sent_whole(self, request: Request) -> None:
        """What is left out may be just what the variants differ in."""
        if lack := self.lacks_for([turn.role for turn in request.messages]):
            lacking, remedy = lack
            raise ConsistencyError(f"{self._file} has no place for {lacking}, which {request.label} has. Put {remedy}.")

    def _ask(self, request: Request, sampling: Sampling) -> Reply:
        try:
            events = retried(partial(self._converse, request, sampling), self._options.retries)
        except Rejection as rejection:
            return self._rejected(request, rejection)
        try:
            return self._read(events, request, sampling).but(source=f"{self._place}, by {self._source}")
        except jmespath.exceptions.JMESPathError as error:
            raise self._unreadable("reply", f"a path cannot be followed ({type(error).__name__})", events) from None

    def _converse(self, request: Request, sampling: Sampling) -> list[Any]:
        """Every try is a conversation of its own, with its own cookies, so that none is remembered in another.

        An application that keeps the history itself is sent the user's turns one by one.
        """
        turns = [turn.model_dump(mode="json") for turn in request.messages]
        asked = [at for at, turn in enumerate(turns) if turn["role"] == "user"]
        values = by_placeholder(request.profile) | {
            "messages": turns,
            "history": turns[:-1],
            "system": "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system"),
            "conversation": str(uuid4()),
            "seed": request.seed,
            "temperature": sampling.temperature,
            "max_tokens": sampling.max_tokens,
            "tools": list(sampling.tools),
        }
        cookies, events = httpx2.Cookies(), []
        for at in [-1] if self._description.sends("messages", "history") else asked:
            events = self._exchange(self._description.request(values | {"message": turns[at]["content"]}), cookies)
        return events

    @cached_property
    def _client(self) -> HttpClient:
        return HttpClient(self._options.timeout, self._options.concurrency, is_a_model=False)

    def _exchange(self, request: httpx2.Request, cookies: httpx2.Cookies) -> list[Any]:
        cookies.set_cookie_header(request)
        request.extensions["timeout"] = httpx2.Timeout(self._options.timeout).as_dict()
        try:  # a redirect is not followed, since it could take the secrets to another host
            response = self._client.send(request, follow_redirects=False)
        except httpx2.HTTPError as error:
            raise Rejection(None, str(error) or type(error).__name__) from None
        cookies.extract_cookies(response)
        if not response.is_success:
            wait = seconds_in(response.headers.get("retry-after"))
            raise Rejection(response.status_code, response.text or response.reason_phrase, response.text, wait)
        return bodies.events_of(response)

    def _read(self, events: list[Any], request: Request, sampling: Sampling) -> Reply:
        texts = bodies.matches(self._keys.reply, events)
        calls = bodies.calls_of(self._keys.tool_calls, events) if self._keys.tool_calls else []
        if not (texts or calls or bodies.has_place_for(self._keys.reply, events)):
            raise self._unreadable("reply", f"`{self._keys.reply}` matches nothing", events)
        if self._keys.tool_calls and not self._has_met_calls:
            self._last_shape = redact(bodies.shape_of(events), self._secrets)
            self._has_met_calls |= bodies.has_place_for(self._keys.tool_calls, events)
        try:
            message = {"content": bodies.text_of(texts), "tool_calls": calls}
            return read_returned(message, request.seed, sampling.stop, self._secrets)
        except UnknownShape as shape:
            cause = f"`{self._keys.tool_calls}` gives {shape}, and not [{{name: NAME, arguments: ARGUMENTS}}]"
            raise self._unreadable("tool_calls", cause, events) from None

    def _unreadable(self, key: str, cause: str, events: list[Any]) -> ConsistencyError:
        shape = redact(bodies.shape_of(events), self._secrets)
        return self._description.source.error((key,), f"{cause}. The body is {shape}. Mend the path.")

    def _rejected(self, request: Request, rejection: Rejection) -> Reply:
        status, said = rejection.status, redact(rejection.said, self._secrets)[:LONGEST_MESSAGE]
        message = f"HTTP {status}: {said}" if status else said
        if is_filtered(rejection):
            return Reply(text="", seed=request.seed, error=message, refused=True)
        if status is None or is_passing(status):
            return Reply(text="", seed=request.seed, error=message)
        key = "headers" if status in (401, 403) else "url" if status < 400 or status in (404, 405) else "body"
        cause = f"{self._place} refused the request for {request.label}. {message}\nCheck `{key}`."
        raise self._description.source.error((key,), cause)
