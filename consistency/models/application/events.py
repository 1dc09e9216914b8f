"""Split what an application sends back into events: one JSON body, server-sent events, or JSON Lines."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import httpx2

from consistency.models.application.paths import follow
from consistency.models.providers.remote import Rejection

DONE = "[DONE]"
_STREAM = "text/event-stream"
_BROKEN_OFF = "The stream broke off in the middle of an event."


class Event(NamedTuple):
    data: Any
    """What is not JSON is its text."""
    name: str = ""
    """A server-sent event's own."""

    def meets(self, condition: str | None) -> bool:
        """Return whether a JMESPath holds for it. There its name is `event`, unless its data has such a field."""
        if not condition or (self.data is None and not self.name):
            return False
        fields = self.data
        if self.name:
            fields = {"event": self.name} | (self.data if isinstance(self.data, dict) else {"data": self.data})
        return bool(follow(condition, fields))


def any_meets(condition: str | None, events: Sequence[Event]) -> bool:
    return any(event.meets(condition) for event in events)


def events_of(response: httpx2.Response) -> list[Event]:
    """A body that is no stream is one event."""
    text = response.text.removeprefix("\ufeff")
    is_labelled = response.headers.get("content-type", "").lower().startswith(_STREAM)
    if is_labelled and not text.startswith("{"):
        return _server_sent(text, response.request)
    if not (isinstance(body := _as_json(text), str) and text.startswith("{")):
        return [Event(body)]
    lines = [_as_json(line) for line in text.split("\n") if line.strip()]
    if isinstance(lines[0], dict) and isinstance(lines[-1], str) and lines[-1].startswith("{"):
        raise Rejection(None, _BROKEN_OFF)
    return list(map(Event, lines))


def _server_sent(text: str, request: httpx2.Request) -> list[Event]:
    # Some servers leave the blank line off their last event, which is whole if it can be read.
    last_line = text.replace("\r", "\n").rpartition("\n")[2].removeprefix("data:").strip()
    if last_line not in ("", DONE) and not last_line.startswith(":") and isinstance(_as_json(last_line), str):
        raise Rejection(None, _BROKEN_OFF)
    whole = httpx2.Response(200, headers={"content-type": _STREAM}, content=f"{text}\n\n".encode(), request=request)
    sent = [(event.data, event.event) for event in httpx2.EventSource(whole, max_event_size=None)]
    texts = [data for data, _ in sent if data not in ("", DONE)]
    # Among bare words one may be in quotes.
    is_json = any(isinstance(_as_json(data), dict) for data in texts) or all(data.startswith('"') for data in texts)
    return [Event(_as_json(data) if is_json else data, "" if name == "message" else name) for data, name in sent]


def _as_json(text: str) -> Any:
    """A stream of bare words has "42" and "true" among them, which stay text."""
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
