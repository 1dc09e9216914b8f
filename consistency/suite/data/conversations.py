"""A conversation in one field of a row, as chat logs export it."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from consistency.records.groups import Message
from consistency.suite.data.rows import Row
from consistency.suite.data.turns import NoConversation, Turn, decoded, is_a_turn, role_named, turns_of
from consistency.suite.schema import Turn as CheckedTurn

_TURNS = TypeAdapter(list[CheckedTurn])
_HOLDERS = (
    "messages",
    "conversations",
    "conversation",
    "input",
    "inputs",
    "choices",
    "generations",
    "message",
    "contents",
)
"""The keys under which a request, a response or a run keeps its turns."""
_BESIDE_TURNS = ("system", "systemInstruction", "system_instruction", "instructions")
_OF_TEXTS = re.compile(
    r"(?:.*\.|user[_ ])?(?:turns|dialog(?:ue)?|conversations?|messages|chat|utterances)", re.IGNORECASE
)
_OF_USERS_TEXTS = re.compile(r"(?:.*[._ ])?turns|.*user.*", re.IGNORECASE)
_OPENS_TURNS = re.compile(r"""\s*"?(?:\{\s*\\?["']messages\\?["']:\s*)?\[\s*\{\s*\\?["'](?:role|content|from)\\?["']""")
_DEEPEST = 6


def is_conversation(value: object, column: str) -> bool:
    """A list of plain texts is one only in a column that is named like one. One that was cut short still is."""
    logged = _logged_turns(value)
    if logged and all(isinstance(turn, str) for turn in logged):
        return bool(_OF_TEXTS.fullmatch(column))
    if any(is_a_turn(turn) or (isinstance(turn, dict) and {"role", "content"} <= turn.keys()) for turn in logged):
        return True
    return isinstance(value, str) and bool(_OPENS_TURNS.match(value))


def _logged_turns(value: Any, depth: int = 0) -> list[Any]:
    value = decoded(value)
    if is_a_turn(value):
        return [value]
    if depth > _DEEPEST:
        return []
    if isinstance(value, dict):
        turns = next((turns for key in _HOLDERS if (turns := _logged_turns(value.get(key), depth + 1))), [])
        system = next(filter(None, map(value.get, _BESIDE_TURNS)), None) if turns and is_a_turn(turns[0]) else None
        return [{"role": "system", "content": system}, *turns] if system else turns
    if not isinstance(value, list) or not value:
        return []
    if all(isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str) for pair in value):
        if all(role_named(role) for role, _ in value):
            return [{"role": role, "content": content} for role, content in value]
        return [text for pair in value for text in pair if text is not None]
    if isinstance(value[0], list | dict) and not any(map(is_a_turn, value)):  # LangChain's batch, or OpenAI's choices
        return _logged_turns(value[0], depth + 1) or value
    return value


def _from_texts(texts: list[str], column: str) -> list[Turn]:
    """Under `turns` they are all the user's, and so make one turn. Elsewhere the user and the assistant take turns."""
    if _OF_USERS_TEXTS.fullmatch(column):
        return [{"role": "user", "content": "\n".join(texts)}]
    return [{"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(texts)]


def read_conversation(row: Row, column: str) -> list[Message]:
    logged, turns = _logged_turns(row.value(column)), list[Turn]()
    if logged and all(isinstance(turn, str) for turn in logged):
        logged = _from_texts(logged, column)
    cause = "it is no whole list of turns"
    for number, turn in enumerate(logged, 1):
        try:
            turns += turns_of(turn)
        except NoConversation as fault:
            turns, cause = [], f"turn {number}: {fault}"
            break
    try:
        if turns:
            return _TURNS.validate_python(turns)
    except ValidationError as invalid:
        fault_in = invalid.errors()[0]
        steps = (f"turn {step + 1}" if isinstance(step, int) else f"`{step}`" for step in fault_in["loc"])
        cause = f"{', '.join(steps)}: {fault_in['msg']}"
    raise row.error(
        f"`{column}` holds no conversation ({cause}). Write a JSON list of turns, such as "
        '[{"role": "user", "content": "Hello"}].'
    )
