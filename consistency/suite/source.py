"""Read a YAML file into plain values, keeping the line of each, and check it against a schema.

Scalars stay the text that was typed, so `no`, `1.10` and `010` are safe. The schema converts what must be a number.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from consistency.errors import ConsistencyError, suggest
from consistency.suite.files import read_text

Schema = TypeVar("Schema", bound=BaseModel)
Place = tuple[str | int, ...]
"""The keys and indices that lead to a value."""

MOST_BYTES = 10_000_000
_MAX_VALUES = 1_000_000
_MAX_DEPTH = 30
_EXPECTED = {
    "string_type": "text. Put it in quotes if it starts with `{` or `[`, or holds `: `",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "`key: value` pairs",
    "model_type": "`key: value` pairs",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
}


@dataclass
class Source:
    """Values, and where they came from. Values built in Python have a name and no lines."""

    name: str
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    located: bool = True
    """False where the name alone says where a fault is."""

    def line(self, place: Place) -> int | None:
        return next((self.lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self.lines), None)

    def error(self, place: Place, message: str) -> ConsistencyError:
        if (line := self.line(place)) is not None:
            return ConsistencyError(f"{self.name}:{line}: {message}")
        steps = "".join(f"[{step!r}]" for step in place if self.located)
        return ConsistencyError(f"{self.name}{steps}: {message}")

    def check(self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(self.value)
        except ValidationError as invalid:
            # A misspelt key is also reported as a missing one; the misspelling is the cause.
            faults = [fault for fault in invalid.errors() if fault["type"] == "extra_forbidden"] or invalid.errors()
            messages = (str(self.error(fault["loc"], _explain(fault, schema))) for fault in faults[:10])
            raise ConsistencyError("\n".join(dict.fromkeys(messages))) from None


def _explain(fault: ErrorDetails, schema: type[BaseModel]) -> str:
    key = next((step for step in reversed(fault["loc"]) if isinstance(step, str)), "the file")
    subject = f"an entry of `{key}`" if fault["loc"] and isinstance(fault["loc"][-1], int) else f"`{key}`"
    if fault["type"] == "extra_forbidden":
        return f"unknown key `{key}`. {suggest(key, _keys_at(schema, fault['loc'][:-1]))}"
    if fault["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["input"] is None or fault["type"] in ("too_short", "string_too_short"):
        return f"{subject} is empty. Give it a value."
    if fault["type"] in _EXPECTED:
        return f"{subject} must be {_EXPECTED[fault['type']]}."
    return f"{subject} is {fault['input']!r}, but {fault['msg'].replace('Input', 'it', 1)}."


def _keys_at(schema: type[BaseModel], place: Place) -> list[str]:
    root = schema.model_json_schema()

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        """Of several forms, the first is the fullest."""
        if "anyOf" in node:
            return resolve(node["anyOf"][0])
        return resolve(root["$defs"][node["$ref"].rpartition("/")[2]]) if "$ref" in node else node

    node = root
    for step in place:
        node = resolve(node.get("properties", {}).get(step) or node.get("items") or node["additionalProperties"])
    return list(node["properties"])


def _is_json_in_a_suite(place: Place) -> bool:
    """What is handed on to a model as JSON has numbers, and true and false."""
    return (
        place[0] in ("tools", "template_args", "profile")
        or (place[0] == "groups" and "profile" in place[2:-1])
        or place[-1:] == ("live",)
        or {"tool_calls", "arguments"} <= {*place[:-1]}
    )


def read_yaml(path: Path, is_json: Callable[[Place], bool] = _is_json_in_a_suite) -> Source:
    source = Source(str(path), lines={(): 1})
    text = read_text(path, MOST_BYTES)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        context = f" ({error.context}, from line {marks[-1]})" if error.context and marks else ""
        raise ConsistencyError(
            f"{path}:{marks[0] if marks else 1}: not valid YAML: {error.problem}{context}. "
            "Indent with spaces, and put quotes round text that holds `: `, `{`, `[` or `#`."
        ) from None
    except YAMLError as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = str(error).partition("\n")[0]
        raise ConsistencyError(f"{path}:{line}: not valid YAML: {cause}. Remove it.") from None
    except RecursionError:
        raise source.error((), f"values are nested more than {_MAX_DEPTH} deep. Flatten them.") from None
    if not isinstance(root, MappingNode):
        raise source.error((), "the file must hold `key: value` pairs.")
    _measure(root, 0, {}, source.name)
    source.value = _plain(root, (), source, is_json)
    return source


def _measure(node: Node, depth: int, known: dict[int, tuple[int, int, int]], name: str) -> tuple[int, int, int]:
    """The values, characters and levels that a node expands to, found without expanding its aliases."""
    if id(node) not in known and depth <= _MAX_DEPTH:
        if isinstance(node, ScalarNode):
            known[id(node)] = 1, len(node.value), 0
        else:
            children = node.value if isinstance(node, SequenceNode) else [each for pair in node.value for each in pair]
            sizes = [_measure(child, depth + 1, known, name) for child in children]
            values, characters, levels = zip((1, 0, 0), *sizes, strict=True)
            known[id(node)] = sum(values), sum(characters), max(levels) + 1
    size = known.get(id(node), (0, 0, 0))
    if size[0] > _MAX_VALUES or size[1] > 10 * MOST_BYTES or depth + size[2] > _MAX_DEPTH:
        raise ConsistencyError(
            f"{name}:{node.start_mark.line + 1}: the file expands to more than {_MAX_VALUES:,} values, "
            f"{10 * MOST_BYTES:,} characters or {_MAX_DEPTH} levels. Look for an alias that repeats itself."
        )
    return size


def _plain(node: Node, place: Place, source: Source, is_json: Callable[[Place], bool]) -> Any:
    source.lines.setdefault(place, node.start_mark.line + 1)
    if isinstance(node, SequenceNode):
        return [_plain(child, (*place, index), source, is_json) for index, child in enumerate(node.value)]
    if isinstance(node, ScalarNode) and not node.style and is_json(place):
        with suppress(ValueError):
            return json.loads(node.value.lower() if node.value.lower() in ("true", "false") else node.value)
    if isinstance(node, ScalarNode):
        return None if node.value == "" and not node.style else node.value
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key_node, child in node.value:
        key, line = key_node.value, key_node.start_mark.line + 1
        if not isinstance(key, str):
            raise ConsistencyError(f"{source.name}:{line}: YAML read this text as a structure. Put it in quotes.")
        if key in own:
            first = source.lines[(*place, key)]
            raise ConsistencyError(f"{source.name}:{line}: `{key}` was already given on line {first}. Join the two.")
        source.lines[(*place, key)] = line
        value = _plain(child, (*place, key), source, is_json)
        if key == "<<" and isinstance(value, dict):
            merged |= value
        else:
            own[key] = value
    return merged | own


def _depth(path: Path) -> tuple[int, Path]:
    return len(path.parts), path


def find_file(name: str, folder: str) -> Path:
    """A path as given, or else a name in ./`folder` and then among the files bundled under that name."""
    if Path(name).is_file():
        return Path(name)
    home = Path(__file__).parents[1]
    # A wheel holds the bundled files inside the package; a checkout, beside it.
    bundled = home / f"bundled_{folder}" if (home / f"bundled_{folder}").is_dir() else home.parent / folder
    known: dict[str, Path] = {}
    for path in (path for place in (Path(folder), bundled) for path in sorted(place.rglob("*.y*ml"), key=_depth)):
        known.setdefault(path.stem, path)
    if name not in known:
        raise ConsistencyError(f"`{name}` is neither a file nor a name in {folder}/. {suggest(name, known)}")
    return known[name]
