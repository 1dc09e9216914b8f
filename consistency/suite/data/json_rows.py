"""Rows from JSON: a record on each line, a list of records, or a record that holds such a list."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from consistency.suite.data.rows import Row, RowError
from consistency.suite.data.spans import unpacked
from consistency.suite.data.turns import is_a_turn

_SPACE = re.compile(r"[\s\ufeff]*")
_REMEDY = "Put one {...} record on each line, or all of them in one [...] list."


def read_json(path: Path, text: str, wanted: Sequence[str]) -> list[Row]:
    rows = [row for record in _records(path, text) for row in unpacked(record)]
    if len(rows) == 1 and not (wanted and all(map(rows[0].has, wanted))):
        lists = [each for each in rows[0].fields.values() if isinstance(each, list) and each]
        is_one_conversation = len(lists) == 1 and all(is_a_turn(each) and len(each) <= 2 for each in lists[0])
        if len(lists) == 1 and all(isinstance(each, dict) for each in lists[0]) and not is_one_conversation:
            records = (Row(f"{path}:record {at}", fields) for at, fields in enumerate(lists[0], 1))
            return [row for record in records for row in unpacked(record)]
    return rows


def _records(path: Path, text: str) -> Iterator[Row]:
    # Numbers stay as they were typed. NaN is how pandas writes an empty cell.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, object_pairs_hook=_record)
    at, line = 0, 1

    def move(to: int) -> None:
        """And on past any space."""
        nonlocal at, line
        end = space.end() if (space := _SPACE.match(text, to)) else to
        at, line = end, line + text.count("\n", at, end)

    def fault(cause: object) -> RowError:
        return RowError(f"{path}:{line}: not valid JSON ({cause}). {_REMEDY}")

    move(0)
    if listed := text.startswith("[", at):
        move(at + 1)
    while at < len(text) and not (listed and text[at] == "]"):
        try:
            fields, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise fault(f"{error.msg}: line {error.lineno}, column {error.colno}") from None
        except (ValueError, RecursionError) as error:
            raise fault(error if isinstance(error, ValueError) else "it is nested too deep") from None
        if not isinstance(fields, dict):
            raise RowError(f"{path}:{line}: this is no record. {_REMEDY}")
        yield Row(f"{path}:{line}", fields)
        move(end)
        if listed and text.startswith(",", at):
            move(at + 1)
    if listed and text[at:].strip() != "]":
        raise fault("the list does not end where the file does")


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"`{Counter(key for key, _ in pairs).most_common(1)[0][0]}` is given twice")
    return fields
