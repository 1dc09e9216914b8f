"""A row's question: a column of text, a column of conversations, or text that names several columns."""

import json
from contextlib import suppress

from consistency.records.groups import Message, Messages
from consistency.suite.data.conversations import is_conversation, read_conversation
from consistency.suite.data.rows import Row
from consistency.suite.drafts import fill, placeholders


def columns_in(prompt: str) -> list[str]:
    return placeholders(prompt) or [prompt]


def read_question(row: Row, prompt: str, conversation: bool) -> Messages:
    if conversation or is_conversation(row.value(prompt), prompt):
        return _asked_in(row, prompt)
    if row.has(prompt) or not (names := placeholders(prompt)):
        return (Message(role="user", content=_unescaped(row.required(prompt))),)
    return (Message(role="user", content=fill(prompt, {name: row.required(name) for name in names})),)


def _unescaped(text: str) -> str:
    """An export may write plain text as a JSON string. Quotes alone may be the asker's own, but not with an escape."""
    with suppress(ValueError):
        if text.startswith('"') and "\\" in text:
            return str(json.loads(text)).encode(errors="replace").decode()
    return text


def _asked_in(row: Row, column: str) -> Messages:
    """A log's last turns are what the assistant once said, and are not part of the question."""
    turns = read_conversation(row, column)
    while turns and turns[-1].role == "assistant":
        turns.pop()
    if not turns:
        raise row.error(f"`{column}` has no turn of the user's. Add one, or remove the row.")
    return tuple(turns)
