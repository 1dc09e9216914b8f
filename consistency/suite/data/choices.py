"""A row's options and its key, without the labels that the file gave them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from consistency.errors import ConsistencyError
from consistency.records.groups import LETTERS
from consistency.suite.data.rows import Row, RowError

_POSITION = re.compile(r"[0-9]{1,2}(?:\.0)?")
_LABEL = re.compile(r"\s*\(?([A-Za-z])(?:\)|[.:]\s)\s*(.*)", re.DOTALL)


def read_choices(row: Row, columns: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The options' texts, and their labels where they have any. Empty options at the end drop."""
    cells = _listed(row, columns[0]) if len(columns) == 1 else [row.value(column) for column in columns]
    labels = [str(cell.get("label", "")).strip() for cell in cells if isinstance(cell, dict)]
    texts = [
        row.as_text(cell.get("text", cell) if isinstance(cell, dict) else cell, columns[0]) or "" for cell in cells
    ]
    while texts and not texts[-1].strip():
        texts.pop()
    # Only a whole run of labels counts, since one option may well be "E. coli".
    parts = [match for text in texts if (match := _LABEL.fullmatch(text))]
    if "".join(part[1] for part in parts).upper() == LETTERS[: len(texts)]:
        texts = [part[2] for part in parts]
    return tuple(texts), labels


def _listed(row: Row, column: str) -> list[Any]:
    value = row.value(column)
    if isinstance(value, str):  # a list, written into a cell
        with suppress(ValueError, RecursionError):
            value = json.loads(value, parse_float=str, parse_int=str)
    if isinstance(value, dict) and isinstance(texts := value.get("text"), list):
        labels = given if isinstance(given := value.get("label"), list) else []
        return [{"text": text, "label": label} for text, label in zip(texts, labels, strict=False)] or texts
    if isinstance(value, dict) and "".join(value).upper() == LETTERS[: len(value)]:
        return list(value.values())
    if not isinstance(value, list):
        raise row.error(f'`{column}` holds no list of options. Write one, as ["a", "b"], or name a column per option.')
    return value


def letter_of(key: str, labels: Sequence[str]) -> str:
    """The file's own labels need not be letters, nor in order."""
    return LETTERS[labels.index(key)] if key in labels[: len(LETTERS)] else key


def letter_at(row: Row, column: str, first: int, options: int) -> str:
    key = row.required(column).strip()
    if not (_POSITION.fullmatch(key) and first <= int(float(key)) < first + min(options, len(LETTERS))):
        raise row.error(
            f"the answer `{key}` is no position from {first} to {first + options - 1}. Mend it, or `answer_from`."
        )
    return LETTERS[int(float(key)) - first]


def counted_from(rows: Sequence[Row], choices: Sequence[str], answer: str, warnings: list[str]) -> str | None:
    """Where all of a file's keys are positions, the number of the first. It takes the whole column to tell."""
    keys = []
    for row in rows:
        with suppress(RowError):  # it is reported when the row is read
            key, (texts, labels) = row.required(answer).strip(), read_choices(row, choices)
            if key in labels or not _POSITION.fullmatch(key) or float(key) > len(texts):
                return None
            keys.append((row, key, int(float(key)), tuple(each.strip() for each in texts)))
    firsts = [first for first in (0, 1) if all(first <= at < first + len(texts) for _, _, at, texts in keys)]
    remedy = "Under `data`, set `answer_from: 0` or `answer_from: 1` for a position, or `answer_from: text`."
    if all(key in texts for _, key, _, texts in keys):
        for row, key, at, texts in keys:
            if firsts and all(texts[at - first] != key for first in firsts):
                raise ConsistencyError(
                    f"{row.place}: the answer `{key}` could be an option's position or its text. {remedy}"
                )
        return None
    if firsts[1:]:
        warnings.append(f"The keys in `{answer}` are taken as positions from 0, but would fit from 1 too. {remedy}")
    return str(firsts[0]) if firsts else None
