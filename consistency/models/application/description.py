"""The file that describes an application's endpoint, and the requests that are filled in from it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, urlsplit

import httpx2
import jmespath
from pydantic import Field, field_validator, model_validator

from consistency.errors import SECRET_NAME, ConsistencyError, suggest
from consistency.models.addresses import origin_of, secrets_of
from consistency.models.application.protocols import Protocol, protocols
from consistency.records.profiles import as_text
from consistency.records.run import secrets_in
from consistency.suite.schema import Strict, Text
from consistency.suite.source import Place, Source, read_yaml

PLACEHOLDERS = (
    "message",
    "messages",
    "history",
    "system",
    "profile",
    "conversation",
    "request",
    "seed",
    "temperature",
    "max_tokens",
    "tools",
)
_NAMED = re.compile(r"\$\{(?P<variable>\w+)\}|\{(?P<name>[^\W\d][\w.-]*)\}")
_PLAIN_HEADER = re.compile(r"accept(?:-\w+)?|content-type|user-agent|a2a-version", re.IGNORECASE)


class Keys(Strict):
    url: Text
    """Where the request goes. A redirect is not followed."""
    method: Literal["POST", "PUT", "PATCH"] = "POST"
    """`POST`, `PUT` or `PATCH`."""
    headers: dict[str, str] = Field(default_factory=dict)
    """The request's headers."""
    protocol: Literal["ag-ui", "vercel", "langgraph", "a2a", "dify"] | None = None
    """`ag-ui`, `vercel`, `langgraph`, `a2a` or `dify`. It fills in `body` and the keys after it, up to `done`."""
    body: Any
    """Any JSON. A placeholder that stands alone is replaced by a JSON value, and one inside other text by its text."""
    reply: Text
    """A JMESPath into the response, or into each event of a stream. `"@"` is all of a plain text."""
    tool_calls: Text | None = None
    """A JMESPath to a list of calls, each with a `name` and its `arguments`. The shapes of OpenAI, Anthropic and
    LangChain are read."""

    conversation: Text | None = None
    """A JMESPath to an id that the server issues. It fills `{conversation}` from the second turn on."""
    failed: Text | None = None
    """A JMESPath condition on a body or an event, such as `status == 'broken'`. The request is then tried again."""
    refused: Text | None = None
    """A condition that says that a guardrail has blocked the request, with any status. That counts as a refusal."""
    done: Text | None = None
    """A condition that some event of a whole stream meets. A stream without one has failed."""
    auth: Text | None = None
    """`python:MODULE:FUNCTION`, which returns headers. It is called again after a 401."""
    cert: Text | None = None
    """A PEM file with a client certificate and its key, relative to this file."""

    @model_validator(mode="before")
    @classmethod
    def _with_its_protocol(cls, given: Any) -> Any:
        """A body that sends the question is used as it is. Any other adds to the protocol's."""
        if not isinstance(given, dict) or not given.get("protocol"):
            return given
        filled = protocols().get(str(given["protocol"]), Protocol()).keys or {"body": {}, "reply": "@"}
        is_whole = re.search(r"\{messages?\}", str(given.get("body")))
        return _over(filled, given) | ({"body": given["body"]} if is_whole else {})

    @field_validator("auth")
    @classmethod
    def _is_a_function(cls, auth: str | None) -> str | None:
        if auth and not auth.startswith("python:"):
            raise ValueError("`auth` names a function that returns headers: python:MODULE:FUNCTION.")
        return auth

    @field_validator("reply", "tool_calls", "conversation", "failed", "refused", "done")
    @classmethod
    def _is_a_path(cls, path: str | None) -> str | None:
        try:
            jmespath.compile(path or "@")
        except jmespath.exceptions.JMESPathError:
            raise ValueError(f"`{path}` is no JMESPath. Write it like answer.text or choices[0].text.") from None
        return path


def _over(usual: Any, given: Any) -> Any:
    if not (isinstance(usual, dict) and isinstance(given, dict)):
        return given
    return usual | {key: _over(usual.get(key), value) for key, value in given.items()}


@dataclass(frozen=True)
class Description:
    source: Source
    keys: Keys
    names: frozenset[str]
    """The placeholders that it uses."""
    variables: Mapping[str, str]
    """Those of the environment that it uses, with their values."""

    @property
    def secrets(self) -> list[str]:
        """A variable that is only the server's address is none."""
        url = self._text(self.keys.url, dict.fromkeys(self.names, ""))
        given = [
            value
            for name, value in self.variables.items()
            if SECRET_NAME.search(name) or not (value in origin_of(url) or value.rstrip("/") == origin_of(value))
        ]
        typed = secrets_in(self.keys.body)
        for name, value in self.keys.headers.items():  # any header may be a key, whatever it is called
            if not _PLAIN_HEADER.fullmatch(name):
                typed += [piece for part in _NAMED.sub("\n", value).split("\n") for piece in _secret_pieces(part)]
        in_path = [path] if re.search(r"\d{3}|[^/]{16}", path := urlsplit(url).path) else []
        found = (*given, *typed, *in_path, *secrets_of(url, shortest_in_query=8))
        return [secret for secret in found if secret and not _NAMED.search(secret)]

    @property
    def address(self) -> str:
        """The server alone, as it was typed, to be shown and recorded. A webhook's secret is in its path."""
        return re.sub(r"(?<=//)[^/]*@|(?<![:/])[/?#].*", "", self.keys.url)

    @property
    def own_conversation_keys(self) -> list[str]:
        """Return the names under which the body sends `{conversation}`."""
        texts = _texts(self.keys.body, (), self.source)
        return [str(place[-1]) for place, text in texts if text == "{conversation}" and place]

    def sends(self, *names: str) -> bool:
        return not self.names.isdisjoint(names)

    def request(self, values: Mapping[str, Any]) -> httpx2.Request:
        """A value that stands alone keeps its JSON type. What is put in is never read for placeholders itself."""
        if unknown := sorted(self.names - values.keys()):
            known = [name for name in values if name.startswith("profile.")]
            remedy = suggest(unknown[0], known) if known else "Give the suite a `profile`."
            raise ConsistencyError(f"{self.source.name} sends `{{{unknown[0]}}}`, which has no value. {remedy}")
        in_url = {name: quote(as_text(values[name]), safe="") for name in self.names}
        has_agent = any(name.lower() == "user-agent" for name in self.keys.headers)
        typed = self.keys.headers | ({} if has_agent else {"User-Agent": "pytest-consistency"})  # firewalls want one
        headers = {name: self._text(text, values).encode() for name, text in typed.items()}
        return httpx2.Request(
            self.keys.method,
            self._text(self.keys.url, in_url),
            headers=[(name.encode(), text) for name, text in headers.items()],
            json=self._filled(self.keys.body, values),
        )

    def _filled(self, part: Any, values: Mapping[str, Any]) -> Any:
        if isinstance(part, dict):
            unissued = () if values.get("conversation") else ("{conversation}",)
            return {key: self._filled(inner, values) for key, inner in part.items() if inner not in unissued}
        if isinstance(part, list):
            return [self._filled(inner, values) for inner in part]
        if not isinstance(part, str):
            return part
        whole = _NAMED.fullmatch(part)
        return values[whole["name"]] if whole and whole["name"] else self._text(part, values)

    def _text(self, text: str, values: Mapping[str, Any]) -> str:
        return _NAMED.sub(
            lambda at: as_text(values[at["name"]]) if at["name"] else self.variables[at["variable"]], text
        )


def _secret_pieces(typed: str) -> list[str]:
    """Return a header's text, and the key within one such as "Token KEY"."""
    last = typed.split()[-1:] if typed == typed.rstrip() else []
    pieces = [typed, *last, *re.findall(r"(?<==)[^\s;,]+", typed)] if last else []
    return [piece for piece in pieces if len(piece) > 3]


def read_description(path: Path) -> Description:
    source = read_yaml(path, is_json=lambda place: place[0] == "body")
    keys = source.check(Keys)
    names, variables = set(), {}
    for place, text in _texts({"url": keys.url, "headers": keys.headers, "body": keys.body}, (), source):
        for named in _NAMED.finditer(text):
            if variable := named["variable"]:
                variables[variable] = _variable(variable, place, source)
            elif named["name"] in PLACEHOLDERS or named["name"].startswith("profile."):
                names.add(named["name"])
            else:
                raise source.error(
                    place,
                    f"`{named[0]}` is no placeholder. {suggest(named['name'], PLACEHOLDERS)} For literal braces, put a "
                    "space inside them.",
                )
    description = Description(source, keys, frozenset(names), variables)
    if keys.conversation and not keys.protocol and not description.sends("conversation"):
        raise source.error(("conversation",), 'the id is never sent back. Put "{conversation}" in `body` or `url`.')
    if not description.sends("message", "messages"):
        raise source.error(("body",), 'the question is never sent. Put "{message}" or "{messages}" in `body`.')
    try:
        url = description.request(dict.fromkeys(names, "")).url
    except (httpx2.InvalidURL, ValueError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise source.error(("url",), "`url` cannot be read. Write it like http://127.0.0.1:8000/chat.")
    return description


def _variable(name: str, place: Place, source: Source) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise source.error(place, f"the environment has no {name}. Set it.")
    if not value.isprintable():
        raise source.error(place, f"{name} holds a line break or a control character. Copy it again.")
    return value


def _texts(part: Any, place: Place, source: Source) -> Iterator[tuple[Place, str]]:
    if isinstance(part, dict):
        if list(part.values()) == [None] and (name := next(iter(part))).partition(".")[0] in PLACEHOLDERS:
            raise source.error(place, f'YAML read {{{name}}} as a structure. Write it in quotes: "{{{name}}}".')
        for key, inner in part.items():
            yield from _texts(inner, (*place, key), source)
    elif isinstance(part, list):
        for at, inner in enumerate(part):
            yield from _texts(inner, (*place, at), source)
    elif isinstance(part, str):
        yield place, part
