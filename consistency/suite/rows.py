"""Read the rows of a data file."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from consistency.errors import ConsistencyError, suggest
from consistency.suite.source import read_text

_ABSENT = object()


class RowError(ConsistencyError):
    """A fault that already names its file and line."""


@dataclass(frozen=True)
class Row:
    place: str
    """FILE:LINE"""
    fields: dict[str, Any]

    def _find(self, column: str) -> Any:
        """A dotted name reaches into nested records, unless a column has exactly that name."""
        value: Any = self.fields
        for step in [column] if column in self.fields else column.split("."):
            value = value.get(step, _ABSENT) if isinstance(value, dict) else _ABSENT
        return value

    def has(self, column: str) -> bool:
        return self._find(column) is not _ABSENT

    def text(self, column: str) -> str | None:
        return self._as_text(self._find(column), column)

    def required(self, column: str) -> str:
        if not (text := self.text(column) or "").strip():
            raise self.error(f"`{column}` is empty. Fill it in, or remove the row.")
        return text

    def texts(self, columns: Sequence[str]) -> tuple[str, ...]:
        """One value from each column, or all from a single column that holds a list. Empty ones at the end drop."""
        first = self._find(columns[0])
        cells = first if len(columns) == 1 and isinstance(first, list) else map(self._find, columns)
        texts = [self._as_text(cell, columns[0]) or "" for cell in cells]
        while texts and not texts[-1].strip():
            texts.pop()
        return tuple(texts)

    def _as_text(self, value: Any, column: str) -> str | None:
        if isinstance(value, dict | list):
            raise self.error(f"`{column}` holds a record or a list, not text. Name a field in it, with a dot.")
        if value is _ABSENT or value is None:
            return None
        return json.dumps(value) if isinstance(value, bool) else value.encode(errors="replace").decode()

    def error(self, message: str) -> RowError:
        return RowError(f"{self.place}: {message}")


def require_column(rows: Sequence[Row], column: str) -> None:
    if not any(row.has(column) for row in rows):
        known = dict.fromkeys(name for row in rows[:100] for name in row.fields)
        raise ConsistencyError(f"{rows[0].place.rpartition(':')[0]} has no column `{column}`. {suggest(column, known)}")


def read_rows(paths: Iterable[Path]) -> list[Row]:
    return [row for path in paths for row in _json_lines(path)]


def _json_lines(path: Path) -> Iterator[Row]:
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        raise ConsistencyError(f"cannot read `{path.name}`. Save the data as JSON Lines, in a .jsonl file.")
    # Numbers stay as they were typed. NaN is how pandas writes an empty cell.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, object_pairs_hook=_record)
    for number, line in enumerate(read_text(path).split("\n"), 1):  # not splitlines: JSON text may hold U+2028
        if not line.strip():
            continue
        try:
            fields = decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise RowError(
                f"{path}:{number}: not valid JSON Lines ({cause}). Put one {{...}} record on each line."
            ) from None
        if not isinstance(fields, dict):
            raise RowError(f"{path}:{number}: this line is no record. Put one {{...}} record on each line.")
        yield Row(f"{path}:{number}", fields)


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"`{Counter(key for key, _ in pairs).most_common(1)[0][0]}` is given twice")
    return fields
