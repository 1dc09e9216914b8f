"""Find the JSON objects in a reply, also where it writes them as Python or JavaScript would."""

import ast
import json
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import regex

_OPENING = regex.compile(r"""\{\s*["'\w]""")
_BRACED = regex.compile(r"""\{(?:[^{}"']++|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?R))*+\}""")
_CONSTANTS = {"true": True, "false": False, "null": None}
_LONGEST_LOOSE = 20_000
_DEEPEST = 32


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Keys are in lower case, and a key given twice with different values has none."""
    return (value for value, _ in placed_objects(text))


def placed_objects(text: str) -> Iterator[tuple[dict[str, Any], slice]]:
    decoder, end = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False), 0
    too_deep = _too_deep(text)
    while opening := _OPENING.search(text, end):
        if opening.start() in too_deep:
            end = opening.start() + 1
            continue
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            value, end = _loose(text, opening.start())
        if isinstance(value, dict):
            yield value, slice(opening.start(), end)


def _too_deep(text: str) -> set[int]:
    """Return the places of the braces with too many levels in them. Trying each would read the same text anew."""
    still_open, found = [], set()
    for brace in regex.finditer("[{}]", text):
        if brace[0] == "{":
            still_open.append(brace.start())
            found.update(still_open[-_DEEPEST - 1 : -_DEEPEST])
        elif still_open:
            still_open.pop()
    return found


def field_of(record: dict[str, Any], field: str) -> Any:
    """A dotted name reaches into nested objects."""
    value: Any = record
    for step in [field.lower()] if field.lower() in record else field.lower().split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def as_text(value: object) -> str | None:
    """Of a single value. None for null, a list or an object."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, int):
        return json.dumps(value)
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _loose(text: str, start: int) -> tuple[Any, int]:
    if braced := _BRACED.match(text, start, start + _LONGEST_LOOSE):
        try:
            with warnings.catch_warnings(action="ignore"):  # about a model's stray backslashes
                return _literal(ast.parse(braced[0], mode="eval").body), braced.end()
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            pass
    return None, start + 1


def _literal(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Dict):
        keys = (key.id if isinstance(key, ast.Name) else str(_literal(key)) for key in node.keys)
        return _unambiguous(zip(keys, map(_literal, node.values), strict=True))
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_literal, node.elts))
    if isinstance(node, ast.Name) and node.id in _CONSTANTS:
        return _CONSTANTS[node.id]
    if not isinstance(value := node and ast.literal_eval(node), str | int | float | None):
        raise ValueError("JSON has no such value")
    return value


def _unambiguous(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        fields[key.lower()] = value if fields.get(key.lower(), value) == value else None
    return fields
