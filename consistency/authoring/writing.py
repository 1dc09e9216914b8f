"""Write suite files, and the JSON Schema that editors check them against."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from consistency.errors import ConsistencyError
from consistency.suite.schema import SuiteSchema

_SCHEMA = "suite.schema.json"
_BARE = re.compile(r"[^\W\d](?:[\w ./-]*\w)?")
_JSON_WORDS = ("true", "false", "null", "nan", "infinity")
_SHORT, _LONGEST_NAME = 70, 100


def as_yaml(keys: Mapping[str, Any]) -> str:
    yaml, page = YAML(), io.StringIO()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump({key: _styled(value, block=key in ("assert", "groups")) for key, value in keys.items()}, page)
    return page.getvalue()


def _styled(value: Any, block: bool = False) -> Any:
    """Short collections go on one line. Text is quoted unless it is plain words."""
    if isinstance(value, str):
        return value if _BARE.fullmatch(value) and value.lower() not in _JSON_WORDS else DoubleQuotedScalarString(value)
    if isinstance(value, Mapping):
        styled: Any = CommentedMap((_styled(key), _styled(each)) for key, each in value.items())
    elif isinstance(value, list | tuple):
        styled = CommentedSeq(map(_styled, value))
    else:
        return value
    if not block and len(str(value)) < _SHORT:
        styled.fa.set_flow_style()
    return styled


def require_new(path: Path) -> None:
    if path.exists():
        raise ConsistencyError(f"{path} is there already, and is left as it is. Move it, or choose another name.")


def write_new(path: Path, text: str) -> None:
    require_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        with suppress(OSError):
            path.unlink()
        raise ConsistencyError(f"Cannot write {path}: {error.strerror}. Choose another place, or free space.") from None


def write_beside_others(folder: Path, name: str, text: str) -> Path:
    """A suite, named by the words of `name`. It gets a number where another file has that name."""
    stem = "-".join(dict.fromkeys(re.findall(r"\w+", name)))[:_LONGEST_NAME]
    paths = (folder / (f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml") for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == text.encode())
    if not path.exists():
        write_new(path, text)
    return path


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | SuiteSchema.model_json_schema()
    return json.dumps(schema, indent=1) + "\n"


def write_schema(folder: Path) -> str:
    """Returns the line that points an editor to it."""
    if not (folder / _SCHEMA).exists():
        write_new(folder / _SCHEMA, json_schema())
    return f"# yaml-language-server: $schema={_SCHEMA}\n"
