"""Find the reply and its tool calls in an application's events."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from consistency.models.application.events import DONE, Event
from consistency.models.application.paths import follow
from consistency.models.application.protocols import Protocol

_DEEPEST, _WIDEST, _MOST_SHAPES = 4, 20, 4


def data_of(events: Sequence[Event]) -> list[Any]:
    return [event.data for event in events if event.data not in ("", DONE)]


def matches(path: str, events: Sequence[Any]) -> list[Any]:
    found = (follow(path, event) for event in events)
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


def _still_standing(path: str, events: Sequence[Event], protocol: Protocol) -> Sequence[Event]:
    """Return the events from the last one that replaces what this path has matched."""
    for at in reversed(range(len(events))):
        if events[at].meets(protocol.replaces) and matches(path, [events[at].data]):
            return events[at:]
    return events


def text_of(path: str, events: Sequence[Event], protocol: Protocol, may_repeat: bool) -> str:
    """Join a stream's pieces. With `may_repeat`, the last stands for all if each repeats the one before, or it all."""
    pieces = list(_pieces(path, _still_standing(path, events, protocol), protocol))
    if may_repeat and pieces and _last_repeats(pieces):
        return pieces[-1][0]
    paragraphs = ["".join(text for text, _, _ in own) for _, own in groupby(pieces, key=lambda piece: piece[1])]
    return "\n\n".join(paragraph for paragraph, _ in groupby(paragraphs))


def _pieces(path: str, events: Sequence[Event], protocol: Protocol) -> Iterator[tuple[str, int, Event]]:
    """Yield each with the number of its paragraph. In a stream, a path's condition gives false for other events."""
    found = [next(iter(matches(path, data_of([event]))), None) for event in events]
    is_a_condition = any(value is False for value in found) and any(isinstance(value, str) for value in found)
    paragraph = 0
    for event, value in zip(events, found, strict=True):
        paragraph += event.meets(protocol.opens)
        is_said = value is not None and not (value is False and is_a_condition) and not event.meets(protocol.unsaid)
        if is_said and (text := _as_text(value)):
            yield text, paragraph, event


def _last_repeats(pieces: Sequence[tuple[str, int, Event]]) -> bool:
    """The same figure twice, in events that are the same, is "11"."""
    texts = [text for text, _, _ in pieces]
    if texts[-1].isdigit() and all(event == pieces[0][2] for _, _, event in pieces):
        return False
    is_growing = all(later.startswith(earlier) for earlier, later in pairwise(texts))
    return is_growing or "".join(texts[:-1]).strip() == texts[-1].strip()


def _as_text(value: Any) -> str:
    """Several texts are paragraphs. Any other structure is a reply in JSON."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def calls_of(path: str, events: Sequence[Event]) -> list[Any]:
    """A call's arguments may come in pieces, and a whole call may be sent again under its id."""
    found = matches(path, _with_whole_inputs(data_of(events)))
    calls: list[Any] = []
    by_key: dict[object, dict[str, Any]] = {}
    for call in (call for value in found for call in (value if isinstance(value, list) else [value]) if call):
        if (piece := _as_piece(call)) is None:
            if not (isinstance(call, dict) and call.get("id") and call in calls):
                calls.append(call)
            continue
        key, name, arguments = piece
        if name or (key is not None and key not in by_key):
            by_key[key] = {"name": name, "arguments": ""}
            calls.append(by_key[key])
        (by_key.get(key) or calls[-1])["arguments"] += arguments
    return calls


def _as_piece(call: Any) -> tuple[object, str, str] | None:
    """Return what tells its call, the name if it opens one, and its part of the arguments."""
    if not isinstance(call, dict):
        return None
    if "piece" in call:
        return call.get("id"), call.get("name") or "", call["piece"] or ""
    function = call.get("function") if "index" in call else None
    if isinstance(function, dict) and isinstance(arguments := function.get("arguments") or "", str):
        return call["index"], function.get("name") or "", arguments
    return None


def _with_whole_inputs(events: Sequence[Any]) -> list[Any]:
    """Anthropic's opens a call with an empty `input`, and a block of text in the same place."""
    pieces: dict[object, str] = {}
    for event in events:
        if isinstance(piece := follow("delta.partial_json", event), str):
            pieces[event.get("index")] = pieces.get(event.get("index"), "") + piece
    whole = []
    for event in events:
        kind = follow("content_block.type", event)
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
