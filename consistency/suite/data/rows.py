"""One row of a data file, and how its columns are found."""

import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from consistency.errors import ConsistencyError, suggest
from consistency.suite.data.turns import decoded
from consistency.text.words import fold

MOST_BYTES = 1_000_000_000
TWICE = object()
"""The value of a column whose name heads two."""
_ABSENT = object()


class RowError(ConsistencyError):
    """A fault that already names its file and line."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A name without its letter case, in any language, its stray spaces, and the way that its accents are stored."""
    return " ".join(fold(unicodedata.normalize("NFKC", name)).replace("ı", "i").split())


def _field(record: Any, name: str) -> Any:
    if not isinstance(record, dict):
        return _ABSENT
    if name in record:
        return record[name]
    alike = [value for key, value in record.items() if plain_name(str(key)) == plain_name(name)]
    return TWICE if len(alike) > 1 else alike[0] if alike else _ABSENT


def _reached(record: Any, name: str) -> Any:
    """A dotted name reaches into nested records, and into JSON in a cell. A key may have dots of its own."""
    if (value := _field(record, name)) is not _ABSENT:
        return value
    for dot in (at for at, letter in enumerate(name) if letter == "."):
        outer = _field(record, name[:dot])
        if outer is not _ABSENT and (value := _reached(decoded(outer), name[dot + 1 :])) is not _ABSENT:
            return value
    return _ABSENT


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """FILE:LINE"""
    fields: dict[str, Any]
    fault: str | None = None
    """Why no field of it can be trusted."""

    def _find(self, column: str) -> Any:
        return _reached(self.fields, column)

    def has(self, column: str) -> bool:
        return self._find(column) is not _ABSENT

    def value(self, column: str) -> Any:
        if (value := self._find(column)) is TWICE:
            raise ConsistencyError(f"two columns of {self.file} are named `{column}`. Rename one.")
        return None if value is _ABSENT else value

    @property
    def file(self) -> str:
        return self.place.rpartition(":")[0]

    def text(self, column: str) -> str | None:
        return self.as_text(self.value(column), column)

    def matches(self, where: Mapping[str, Sequence[str]]) -> bool:
        """Whether each of those columns has one of its values."""
        return all(plain_name(self.text(column) or "") in map(plain_name, kept) for column, kept in where.items())

    def required(self, column: str) -> str:
        if not (text := self.text(column) or "").strip():
            raise self.error(f"`{column}` is empty. Fill it in, or remove the row.")
        return text

    def as_text(self, value: Any, column: str) -> str | None:
        if isinstance(value, dict | list):
            raise self.error(f"`{column}` holds a record or a list, not text. Name a field in it, with a dot.")
        if value is None or value != value:  # NaN is how pandas writes an empty cell
            return None
        if isinstance(value, bool):
            return json.dumps(value)
        if isinstance(value, float):
            return f"{value:.15g}"
        return (
            (value.decode(errors="replace") if isinstance(value, bytes) else str(value))
            .encode(errors="replace")
            .decode()
        )

    def error(self, message: str) -> RowError:
        return RowError(f"{self.place}: {message}")


def flat_fields(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested records come under dotted names. A cell with a record in JSON comes both whole and in its parts."""
    for name, value in fields.items():
        if isinstance(value, dict) and not isinstance(value.get("text"), list):
            yield from flat_fields(value, f"{prefix}{name}.")
        elif value is not TWICE:
            yield f"{prefix}{name}", value
            if isinstance(value, str) and isinstance(record := decoded(value), dict):
                yield from flat_fields(record, f"{prefix}{name}.")


def require_column(rows: Sequence[Row], column: str) -> None:
    if not any(row.has(column) for row in rows):
        known = dict.fromkeys(name for row in rows[:100] for name in (*row.fields, *dict(flat_fields(row.fields))))
        raise ConsistencyError(f"{rows[0].file} has no column `{column}`. {suggest(column, known)}")
