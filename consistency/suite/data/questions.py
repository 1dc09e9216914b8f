"""A row's question: a column of text, a column of conversations, or text that names several columns."""

import json
import re
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from consistency.records.groups import Message, Messages
from consistency.suite.data.rows import Row
from consistency.suite.drafts import fill, placeholders
from consistency.suite.schema import Turn

_TURNS = TypeAdapter(list[Turn])
_OPENS_TURNS = re.compile(r'\s*\[\s*\{\s*"(?:role|content)"')


def columns_in(prompt: str) -> list[str]:
    return placeholders(prompt) or [prompt]


def is_conversation(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(each, dict) and "role" in each for each in value)
    return isinstance(value, str) and bool(_OPENS_TURNS.match(value))


def read_question(row: Row, prompt: str, conversation: bool) -> Messages:
    if conversation or is_conversation(row.value(prompt)):
        return _conversation(row, prompt)
    if row.has(prompt) or not (names := placeholders(prompt)):
        return (Message(role="user", content=row.required(prompt)),)
    return (Message(role="user", content=fill(prompt, {name: row.required(name) for name in names})),)


def _conversation(row: Row, column: str) -> Messages:
    """A log's last turns are what the assistant once said, and are not part of the question."""
    value = row.value(column)
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    try:
        turns = _TURNS.validate_python(value)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ", ".join(f"turn {each + 1}" if isinstance(each, int) else f"`{each}`" for each in fault["loc"])
        raise row.error(
            f"`{column}` holds no conversation ({where and f'{where}: '}{fault['msg']}). Write a JSON list of turns, "
            'such as [{"role": "user", "content": "Hello"}].'
        ) from None
    while turns and turns[-1].role == "assistant":
        turns.pop()
    if not turns:
        raise row.error(f"`{column}` has no turn of the user's. Add one, or remove the row.")
    return tuple(turns)
