"""Find the reply and its tool calls in what an application sends back: one JSON body, or a stream of events."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import httpx2
import jmespath

from consistency.models.providers.remote import Rejection

_DEEPEST, _WIDEST, _MOST_SHAPES = 4, 20, 4


def events_of(response: httpx2.Response) -> list[Any]:
    """A body that is no stream is one event. An event that is not JSON is its text."""
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "text/event-stream":
        sent = list(httpx2.EventSource(response, max_event_size=None))
        if failure := next((event.data for event in sent if event.event == "error"), None):
            raise Rejection(None, f"The stream ended with an error: {failure}")
        texts = [event.data for event in sent if event.data not in ("", "[DONE]")]
        events = list(map(_as_json, texts))
        if not any(isinstance(event, dict) for event in events) and not all(text.startswith('"') for text in texts):
            events = list(texts)  # bare words, of which one may be in quotes
    elif isinstance(body := _as_json(response.text), str) and response.text.startswith("{"):
        events = [_as_json(line) for line in response.text.split("\n") if line.strip()]  # JSON Lines
    else:
        events = [body]
    for event in events:
        if isinstance(event, dict) and (event.get("error") or event.get("errors") or event.get("type") == "error"):
            said = event.get("error") or event.get("errors") or event
            raise Rejection(None, f"The application sent an error: {json.dumps(said)}")
    if not events or events == [""]:
        raise Rejection(None, "The application sent an empty body.")
    return events


def _as_json(text: str) -> Any:
    """A stream of bare words has "42" and "true" among them, which stay text."""
    if text.lstrip("\ufeff \n").startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text.lstrip("\ufeff"))
    return text


def matches(path: str, events: Sequence[Any]) -> list[Any]:
    found = (jmespath.search(path, event) for event in events)
    return [value for value in found if value is not None]


def has_place_for(path: str, events: Sequence[Any]) -> bool:
    """Whether the path leads anywhere, if only to a null."""
    return bool(matches(path, [_without_nulls(event) for event in events]))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_nulls, value))
    return [] if value is None else value


def text_of(found: Sequence[Any]) -> str:
    """A stream's pieces are joined, unless each repeats the one before, or the last repeats them all."""
    pieces = [piece for piece in map(_as_text, found) if piece]
    is_growing = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    if pieces and (is_growing or "".join(pieces[:-1]).strip() == pieces[-1].strip()):
        return pieces[-1]
    return "".join(pieces)


def _as_text(value: Any) -> str:
    """Several texts are paragraphs. Any other structure is a reply in JSON."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def calls_of(path: str, events: Sequence[Any]) -> list[Any]:
    """The streams of OpenAI and Anthropic send a call's arguments in pieces."""
    found = matches(path, _with_whole_inputs(events))
    calls: list[Any] = []
    by_index: dict[int, dict[str, str]] = {}
    for call in (call for value in found for call in (value if isinstance(value, list) else [value])):
        function = call.get("function") if isinstance(call, dict) and "index" in call else None
        if not isinstance(function, dict) or not isinstance(function.get("arguments") or "", str):
            calls.append(call)
            continue
        if function.get("name") or call["index"] not in by_index:
            by_index[call["index"]] = {"name": function.get("name", ""), "arguments": ""}
            calls.append(by_index[call["index"]])
        by_index[call["index"]]["arguments"] += function.get("arguments") or ""
    return calls


def _with_whole_inputs(events: Sequence[Any]) -> list[Any]:
    """Anthropic's opens a call with an empty `input`, and a block of text in the same place."""
    pieces: dict[object, str] = {}
    for event in events:
        if isinstance(piece := jmespath.search("delta.partial_json", event), str):
            pieces[event.get("index")] = pieces.get(event.get("index"), "") + piece
    whole = []
    for event in events:
        kind = jmespath.search("content_block.type", event)
        if kind == "tool_use" and pieces.get(event.get("index")):
            whole.append(event | {"content_block": event["content_block"] | {"input": pieces[event.get("index")]}})
        elif kind not in ("text", "thinking"):
            whole.append(event)
    return whole


def shape_of(events: Sequence[Any]) -> str:
    """Keys and types, with no value: a value may be a customer's."""
    return " and ".join(list(dict.fromkeys(_shape(event, 0) for event in events))[:_MOST_SHAPES])


def _shape(value: Any, depth: int) -> str:
    if isinstance(value, dict):
        fields = (f"{key}: {_shape(inner, depth + 1)}" for key, inner in list(value.items())[:_WIDEST])
        return "{" + (", ".join(fields) if depth < _DEEPEST else "...") + "}"
    if isinstance(value, list):
        return "[" + "".join(_shape(first, depth + 1) for first in value[:1]) + "]"
    return {str: "text", bool: "true or false", type(None): "null"}.get(type(value), "number")
