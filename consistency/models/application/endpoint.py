"""Ask an application over HTTP."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import jmespath

from consistency.errors import ConsistencyError, redact
from consistency.models.application import bodies
from consistency.models.application.connection import Answer, Connection
from consistency.models.application.description import read_description
from consistency.models.application.events import any_meets
from consistency.models.application.paths import follow
from consistency.models.application.protocols import protocols
from consistency.models.application.sessions import Session, Sessions, issued_under, user_turns
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.remote import (
    LONGEST_MESSAGE,
    Rejection,
    RemoteModel,
    is_filtered,
    is_passing,
    retried,
)
from consistency.models.providers.returned import UnknownShape, read_returned
from consistency.records.groups import Reply, Sampling
from consistency.records.hashing import file_with_hash, fingerprint
from consistency.records.profiles import by_placeholder
from consistency.records.run import ModelRecord

_TURNED_AWAY = (429, 503)


class HttpApplication(RemoteModel):
    reports_truncation = False

    def __init__(self, file: str, options: ModelOptions) -> None:
        if not file or file.startswith("//"):
            raise ConsistencyError(
                "`http:` takes a YAML file that describes the endpoint, such as http:app.yaml, and no address. For a "
                "server that speaks OpenAI's API, give openai:NAME and --consistency-base-url."
            )
        self._file, self._description = file, read_description(Path(file))
        self._connection, self._sessions = Connection(self._description, Path(file).parent, options), Sessions()
        self._keys, self._secrets = self._description.keys, self._connection.secrets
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
            if self._has_met_calls or requests[0].may_go_on:
                yield from waiting
                waiting.clear()
        if waiting:
            raise ConsistencyError(self.unmet_path(len(waiting)))

    def unmet_path(self, replies: int) -> str | None:
        if self._has_met_calls:
            return None
        cause = (
            f"`{self._keys.tool_calls}` matches nothing in any of {replies:,} replies. The body is "
            f"{self._last_shape}. Mend the path. If it is right, write: {self._keys.tool_calls} || `[]`"
        )
        return str(self._description.source.error(("tool_calls",), cause))

    def lacks_for(self, roles: Sequence[str]) -> tuple[str, str] | None:
        sends = self._description.sends
        if sends("messages", "history"):
            return None
        if "system" in roles and not sends("system"):
            return "a system message", '"{system}" or "{messages}" in `body`, or remove that message'
        if "tool" in roles:
            return "a tool's result", '"{messages}" in `body`'
        if len(roles) - roles.count("system") > 1 and not sends("conversation"):
            return "earlier turns", '"{messages}", "{history}" or "{conversation}" in `body`'
        return None

    def _require_sent_whole(self, request: Request) -> None:
        """What is left out may be just what the variants differ in."""
        if lack := self.lacks_for([turn.role for turn in request.messages]):
            lacking, remedy = lack
            raise ConsistencyError(f"{self._file} has no place for {lacking}, which {request.label} has. Put {remedy}.")

    def requests_for(self, requests: Sequence[Request]) -> list[int]:
        return self._sessions.turns_to_send(requests) if self._keeps_history else [1] * len(requests)

    @property
    def _keeps_history(self) -> bool:
        return not self._description.sends("messages", "history")

    def _ask(self, request: Request, sampling: Sampling) -> Reply:
        session = self._sessions.take_up(request)

        def converse() -> Answer:
            """A turn that may have been carried out is not sent to its session again. All is said anew in another."""
            nonlocal session
            session = session or Session("" if self._keys.conversation else str(uuid4()))
            try:
                answer = self._go_on(session, request, sampling)
            except Rejection as rejection:
                session = session if session.turns and rejection.status in _TURNED_AWAY else None
                raise
            self._sessions.keep(request, session)
            return answer

        try:
            answer = retried(converse, self._options.retries)
            return self._read(answer, request, sampling).but(source=f"{self._place}, by {self._source}")
        except Rejection as rejection:
            return self._rejected(request, rejection)
        except jmespath.exceptions.JMESPathError as error:
            cause = f"a path cannot be followed ({type(error).__name__}). Mend it."
            raise self._description.source.error(("reply",), cause) from None

    def _go_on(self, session: Session, request: Request, sampling: Sampling) -> Answer:
        """An application that keeps the history itself is sent the user's turns that the session lacks, one by one."""
        turns = [turn.model_dump(mode="json") for turn in request.messages]
        values = by_placeholder(request.profile) | {
            "system": "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system"),
            "seed": request.seed,
            "temperature": sampling.temperature,
            "max_tokens": sampling.max_tokens,
            "tools": list(sampling.tools),
        }
        if self._keys.protocol:
            numbered = [turn | {"id": f"turn-{at}"} for at, turn in enumerate(turns)]
            turns = follow(protocols()[self._keys.protocol].messages, numbered)
        values |= {"messages": turns, "history": turns[:-1]}
        for message in user_turns(request)[session.turns :] if self._keeps_history else [request.messages[-1].content]:
            if session.turns and not session.id and self._keeps_history:
                cause = f"`{self._keys.conversation}` matched nothing in the first turn's reply. Mend the path."
                raise self._description.source.error(("conversation",), cause)
            own = {"message": message, "conversation": session.id, "request": str(uuid4())}
            answer = self._connection.exchange(values | own, session.cookies)
            session.id = self._issued_in(bodies.data_of(answer.events)) or session.id
            session.turns += 1
        return answer

    def _issued_in(self, data: list[Any]) -> Any:
        """Return the server's id. Untold, that is one that it sends back under the name that ours was sent under."""
        if self._keys.conversation:
            return next(iter(bodies.matches(self._keys.conversation, data)), None)
        return issued_under([name for name in self._description.own_conversation_keys if name != "id"], data)

    def _read(self, answer: Answer, request: Request, sampling: Sampling) -> Reply:
        keys, (events, protocol, is_refused) = self._keys, answer
        data = bodies.data_of(events)
        text = bodies.text_of(keys.reply, events, protocol, may_repeat=keys.reply != protocol.keys.get("reply"))
        calls = bodies.calls_of(keys.tool_calls, events) if keys.tool_calls else []
        if not (text or calls or is_refused or keys.protocol or bodies.has_place_for(keys.reply, data)):
            raise self._unreadable("reply", f"`{keys.reply}` matches nothing", data)
        if keys.tool_calls and not self._has_met_calls:
            self._last_shape = redact(bodies.shape_of(data), self._secrets)
            self._has_met_calls |= bodies.has_place_for(keys.tool_calls, data)
        try:
            reply = read_returned({"content": text, "tool_calls": calls}, request.seed, sampling.stop, self._secrets)
        except UnknownShape as shape:
            cause = f"`{keys.tool_calls}` gives {shape}, and not [{{name: NAME, arguments: ARGUMENTS}}]"
            raise self._unreadable("tool_calls", cause, data) from None
        if is_refused:
            return reply.but(refused=True, error="The application's guardrail stopped the reply.")
        return reply.but(truncated=True) if any_meets(protocol.cut, events) else reply

    def _unreadable(self, key: str, cause: str, data: list[Any]) -> ConsistencyError:
        shape = redact(bodies.shape_of(data), self._secrets)
        return self._description.source.error((key,), f"{cause}. The body is {shape}. Mend the path.")

    def _rejected(self, request: Request, rejection: Rejection) -> Reply:
        status, said = rejection.status, redact(rejection.said, self._secrets)[:LONGEST_MESSAGE]
        message = f"HTTP {status}: {said}" if status else said
        if is_filtered(rejection):
            return Reply(text="", seed=request.seed, error=message, refused=True)
        if status is None or is_passing(status):
            return Reply(text="", seed=request.seed, error=message)
        credentials = "auth" if self._keys.auth else "headers"
        key = credentials if status in (401, 403) else "url" if status < 400 or status in (404, 405) else "body"
        cause = f"{self._place} refused the request for {request.label}. {message}\nCheck `{key}`."
        raise self._description.source.error((key,), cause)
