"""OpenTelemetry's spans as plain rows."""

import re
from collections.abc import Iterator
from typing import Any

from consistency.suite.data.rows import Row

_NUMBERED = re.compile(r"(gen_ai\.(?:prompt|completion))\.(\d+)\.(?:tool_calls\.(\d+)\.)?(\w+)")


def unpacked(row: Row) -> Iterator[Row]:
    """A collector's record holds many spans, of which those of a model's calls are kept. Any other row is itself."""
    if not isinstance(resources := row.fields.get("resourceSpans"), list):
        attributes = row.fields.get("attributes")
        is_a_span = isinstance(attributes, list | dict) and "gen_ai." in str(attributes)[:100_000]
        yield Row(row.place, _plain_span(row.fields), row.fault) if is_a_span else row
        return
    scopes = (scope for resource in resources for scope in _records(resource, "scopeSpans"))
    for span in (_plain_span(span) for scope in scopes for span in _records(scope, "spans")):
        if not span["attributes"].keys().isdisjoint(("gen_ai.input.messages", "gen_ai.prompt")):
            yield Row(row.place, span)


def _records(holder: Any, key: str) -> list[dict[str, Any]]:
    listed = holder.get(key) if isinstance(holder, dict) else None
    return [record for record in listed if isinstance(record, dict)] if isinstance(listed, list) else []


def _plain_span(span: dict[str, Any]) -> dict[str, Any]:
    attributes = dict(span["attributes"]) if isinstance(span.get("attributes"), dict) else _pairs(span, "attributes")
    turns: dict[str, dict[int, dict[str, Any]]] = {}
    for name in list(attributes):
        if numbered := _NUMBERED.fullmatch(name):  # the older convention has an attribute for each part of each turn
            holder = turns.setdefault(numbered[1], {}).setdefault(int(numbered[2]), {})
            if numbered[3]:
                holder = holder.setdefault("calls", {}).setdefault(int(numbered[3]), {})
            holder[numbered[4]] = attributes.pop(name)
    for turn in (turn for own in turns.values() for turn in own.values() if "calls" in turn):
        turn["tool_calls"] = [call for _, call in sorted(turn.pop("calls").items())]
    conversations = {name: [own[at] for at in sorted(own)] for name, own in turns.items()}
    return span | {"attributes": attributes | conversations}


def _pairs(holder: Any, key: str) -> dict[str, Any]:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in _records(holder, key)}


def _value(typed: Any) -> Any:
    """From such as {"stringValue": "text"}."""
    if not isinstance(typed, dict):
        return typed
    if "arrayValue" in typed:
        return list(map(_value, _records(typed["arrayValue"], "values")))
    return _pairs(typed["kvlistValue"], "values") if "kvlistValue" in typed else next(iter(typed.values()), None)
