"""A reply's JSON and its tool calls, as single values and lists under their paths."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from consistency.records.groups import ToolCall
from consistency.text.objects import as_text, objects_in, placed_objects

Schemas = Mapping[str, Mapping[str, Any]]
"""Each tool's JSON Schema of its arguments, by the tool's name."""
_LONGEST_VALUE = 6
"""In words. A longer text is prose."""
_DEEPEST = 20
_COMPARES = re.compile(r"\w ?[=<>!]?[=<>] ?[\w'\"]")
_NUMERIC = re.compile(r"\W{0,2}\d[\d,.]*\W?")


@dataclass
class Fields:
    values: list[tuple[str, str]] = field(default_factory=list)
    lists: list[tuple[str, list[str]]] = field(default_factory=list)
    """Those whose order may say something."""
    prose: list[str] = field(default_factory=list)

    def add(self, path: str, value: Any, is_ordered: bool = True) -> None:
        if path.count(".") >= _DEEPEST:
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                self.add(f"{path}.{key}" if path else key, inner, is_ordered)
        elif isinstance(value, list) and all(map(_is_short, value)):
            self.lists.append((path, [str(as_text(item)) for item in value]))
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            self.add_objects(path, value, is_ordered)
        elif isinstance(value, list):
            for at, item in enumerate(value):
                self.add(f"{path}.{at}", item, is_ordered)
        elif value is None or _is_short(value):
            self.values.append((path, as_text(value) or ("null" if value is None else "")))
        else:
            self.prose.append(value)
            if _COMPARES.search(value):  # a query or a filter, of which every sign counts
                self.values.append((path, value))

    def add_objects(self, path: str, objects: Sequence[dict[str, Any]], is_ordered: bool) -> None:
        """Each goes by the field that tells it from the others, and not by its place: `quote[car].premium`."""
        key = _naming_key(objects)
        if len(objects) == 1 or key is None:
            in_order = objects if is_ordered else sorted(objects, key=lambda each: json.dumps(each, sort_keys=True))
            for at, each in enumerate(in_order):
                self.add(f"{path}[{at + 1}]" if at else path, each, is_ordered)
            return
        names = [each[key] for each in objects]
        if is_ordered:
            self.lists.append((f"{path}.{key}", names))
        places = list(range(1, len(objects) + 1))
        numbering = {other for other in objects[0] if is_ordered and [each.get(other) for each in objects] == places}
        for name, each in zip(names, objects, strict=True):
            self.values.append((f"{path}.{key}", name))
            rest = {other: value for other, value in each.items() if other != key and other not in numbering}
            self.add(f"{path}[{name.lower()}]", rest, is_ordered)


def _is_short(value: Any) -> bool:
    return (text := as_text(value)) is not None and len(text.split()) <= _LONGEST_VALUE


def _naming_key(objects: Sequence[dict[str, Any]]) -> str | None:
    """The field whose short texts are all different. Of several, one that is called a name, or else the shortest."""

    def names(key: str) -> bool:
        values = [each.get(key) for each in objects]
        are_words = all(
            isinstance(value, str) and _is_short(value) and not _NUMERIC.fullmatch(value) for value in values
        )
        return are_words and len(set(values)) == len(values)

    def preference(key: str) -> tuple[bool, int, str]:
        return key not in ("name", "title"), max(len(each[key].split()) for each in objects), key

    return min(filter(names, objects[0]), key=preference, default=None)


def json_in(text: str) -> tuple[str, Fields]:
    """The text without its JSON, and that JSON's fields."""
    fields, objects, rest, end = Fields(), [], [], 0
    with suppress(ValueError, RecursionError):
        whole = json.loads(text.strip().strip("`").removeprefix("json"))
        if isinstance(whole, list) and not any(isinstance(item, dict) for item in whole):
            fields.add("list", whole)
            return "", fields
    for each, place in placed_objects(text):
        objects.append(each)
        rest.append(text[end : place.start])
        end = place.stop
    if objects:
        fields.add_objects("list" if objects[1:] else "", objects, is_ordered=True)
    return "\n".join([*rest, text[end:]]), fields


def arguments_of(calls: Sequence[ToolCall], schemas: Schemas) -> Fields:
    """The calls are a multiset: their order says nothing."""
    fields = Fields()
    by_tool: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for call in calls:
        arguments = next(objects_in(_decoded_once(call.arguments)), None)
        if arguments is None and (unreadable := call.arguments.strip("{} ")):
            fields.add(call.name, unreadable)
        by_tool[call.name].append(_normalised(arguments or {}, schemas.get(call.name, {})))
    for name, objects in by_tool.items():
        fields.add_objects(name, objects, is_ordered=False)
    return fields


def _decoded_once(arguments: str) -> str:
    """Some servers encode the arguments' JSON a second time, as a string."""
    with suppress(ValueError, RecursionError):
        if isinstance(inner := json.loads(arguments), str):
            return inner
    return arguments


def _normalised(value: Any, schema: Any, depth: int = 0) -> Any:
    """As the tool would take it: with its defaults, without nulls, and with JSON that was sent as text decoded."""
    schema = schema if isinstance(schema, Mapping) else {}
    if depth >= _DEEPEST:
        return None
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{") and schema.get("type") != "string":
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        items = [_normalised(item, schema.get("items"), depth + 1) for item in value]
        return sorted(items, key=str) if schema.get("uniqueItems") else items
    if not isinstance(value, dict):
        return value
    known = schema.get("properties")
    properties = {key.lower(): inner for key, inner in known.items()} if isinstance(known, Mapping) else {}
    defaults = {key: inner.get("default") for key, inner in properties.items() if isinstance(inner, Mapping)}
    given = {key.lower(): inner for key, inner in value.items() if inner is not None}
    return {
        key: _normalised(inner, properties.get(key), depth + 1)
        for key, inner in (defaults | given).items()
        if inner is not None
    }


def schemas_of(tools: Sequence[Mapping[str, Any]]) -> Schemas:
    """Of tools in OpenAI's form, as a suite keeps them."""
    functions = [tool.get("function", tool) for tool in tools]
    return {function["name"]: function.get("parameters") or {} for function in functions if "name" in function}
