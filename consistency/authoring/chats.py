"""Guess the columns of a chat log: which holds the conversations, or which says who speaks in each row."""

import re
import shlex
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any

from consistency.errors import ConsistencyError
from consistency.suite.data.conversations import is_conversation
from consistency.suite.data.rows import plain_name
from consistency.suite.data.turns import role_named

_OF_REPLIES = re.compile(r"response|reply|answer|output|completion")
_OF_QUESTIONS = re.compile(r"(?:.*\.)?(?:question|prompt|query|input)")
_OF_ONE_SIDE = re.compile(r"(?:.*\.)?(?:question|prompt|query|reply|response|answer|completion)")
"""A file with such a column has no row for each message."""
_MAY_BE_A_SPEAKER = re.compile(r"role|speaker|sender|author|from|type|direction|who|party|participant|actor|side")
_SPEAKER = re.compile(r"(?:.*\.)?(?:(?:sender|speaker|author)(?:[ _.](?:type|role))?|direction|inbound)")
_IS_A_SPEAKER = re.compile(r"is[ _](?:bot|agent|customer|user|admin|staff)")
_CONVERSATION = re.compile(r"conv|session|thread|ticket|chat|dialog|case")
_ORDER = re.compile(r"(?:.*\.)?(?:created(?:[ _]?at)?|sent[ _]?at|time(?:stamp)?|turn|index|seq\w*|position)")
_SORTS = re.compile(r"\d+(?:\.\d+)?|\d{4}-\d\d-\d\d.*")
_MOST_SPEAKERS = 4


def column_of_conversations(columns: Mapping[str, Sequence[Any]]) -> str | None:
    """A trace has other spans beside a model's calls, so empty cells do not count."""
    has_questions = any(_OF_QUESTIONS.fullmatch(plain_name(name)) for name in columns)
    for name, values in columns.items():
        filled, is_beside = [value for value in values if value], has_questions and "history" in plain_name(name)
        may_be_asked = filled and not (_OF_REPLIES.search(plain_name(name)) or is_beside)
        if may_be_asked and mean(is_conversation(value, name) for value in filled) > 0.5:
            return name
    return None


def speaker_keys(columns: Mapping[str, Sequence[Any]], may_refuse: bool) -> dict[str, str]:
    """The keys under `data` for a file with a row for each message, or none for any other."""
    if any(_OF_ONE_SIDE.fullmatch(plain_name(name)) for name in columns):
        return {}
    for name, values in columns.items():
        roles = list(map(role_named, values)) if _MAY_BE_A_SPEAKER.search(plain_name(name)) else []
        if {"user", "assistant"} <= set(roles) and mean(role is not None for role in roles) > 0.8:
            return {"speaker": name} | _of_conversations(columns, name)
    for name, values in columns.items() if may_refuse else ():
        plain, speakers = plain_name(name), list(dict.fromkeys(str(value) for value in values if value is not None))
        names_a_speaker = _IS_A_SPEAKER.fullmatch(plain) or _SPEAKER.fullmatch(plain)
        if names_a_speaker and 2 <= len(speakers) <= _MOST_SPEAKERS:
            raise ConsistencyError(
                f"The column `{name}` seems to say who speaks ({', '.join(speakers)}), so some rows may be replies. "
                f"Keep the customers' rows with --where {shlex.quote(name)}=VALUE, or give --prompt COLUMN for all."
            )
    return {}


def _of_conversations(columns: Mapping[str, Sequence[Any]], speaker: str) -> dict[str, str]:
    keys: dict[str, str] = {}
    most = 1
    for name, values in columns.items():
        plain, cells = plain_name(name), [str(value) for value in values]
        if name != speaker and (_CONVERSATION.search(plain) or plain == "id") and most < len(set(cells)) < len(cells):
            keys["conversation"], most = name, len(set(cells))  # a ticket's id has more values than its status
        elif _ORDER.fullmatch(plain) and all(map(_SORTS.fullmatch, cells)):
            keys.setdefault("order", name)
    return keys if "conversation" in keys else {}
