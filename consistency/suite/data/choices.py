"""A row's options and its key, without the labels that the file gave them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from consistency.records.groups import LETTERS
from consistency.suite.data.rows import Row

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
