"""A file with a row for each message, gathered into a row for each conversation."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from consistency.suite.data.rows import Row
from consistency.suite.data.turns import role_named

_NOTES = (("public", "false"), ("private", "true"), ("internal", "true"), ("part_type", "note"))


def gathered(rows: Sequence[Row], text: str, speaker: str, conversation: str | None, order: str | None) -> list[Row]:
    """The column `text` then holds the turns. With no `conversation`, one starts wherever the user speaks again."""
    by_conversation: dict[object, list[Row]] = {}
    started, last_role = 0, None
    for row in filterfalse(_is_a_note, rows):
        role = role_named(row.text(speaker))
        started += role == "user" and (last_role != "user" or not conversation)
        last_role = role
        named = (row.text(conversation) or "").strip() if conversation else ""
        by_conversation.setdefault(named or started, []).append(row)
    if order:
        for own in by_conversation.values():
            own.sort(key=lambda row: _place_in_time(row.text(order) or ""))
    return [_joined(own, text, speaker) for own in by_conversation.values()]


def _is_a_note(row: Row) -> bool:
    """A help desk's staff write to each other in the same thread, and the customer never sees it."""
    return any(row.has(column) and str(row.value(column)).strip().lower() == value for column, value in _NOTES)


def _place_in_time(cell: str) -> tuple[float, str]:
    """A number, or a time in ISO's form, which sorts as text."""
    return (float(cell), "") if cell.replace(".", "", 1).isdecimal() else (0, cell)


def _joined(rows: list[Row], text: str, speaker: str) -> Row:
    """Its other fields are the first that are filled in, those of the user's rows first."""
    users_first = sorted(rows, key=lambda row: role_named(row.text(speaker)) != "user")
    fields: dict[str, Any] = {}
    for row in users_first:
        fields |= {name: value for name, value in row.fields.items() if fields.get(name) in (None, "")}
    if faulty := next((row for row in rows if row.fault or not role_named(row.text(speaker))), None):
        unknown = (
            f"`{speaker}` is `{faulty.text(speaker) or ''}`. Write `user` or `assistant` there, or remove the row."
        )
        return Row(faulty.place, fields, faulty.fault or unknown)
    return Row(users_first[0].place, fields | {text: _turns(rows, text, speaker)})


def _turns(rows: list[Row], text: str, speaker: str) -> list[dict[str, str]]:
    """Lines in a row by one speaker are one turn. A greeting before the user speaks is none, nor a desk's note."""
    turns: list[dict[str, str]] = []
    has_user_spoken = False
    for row in rows:
        role, said = role_named(row.text(speaker)) or "", row.text(text) or ""
        has_user_spoken |= role == "user"
        if not said.strip() or (role == "system") == has_user_spoken:
            continue
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n{said}"
        else:
            turns.append({"role": role, "content": said})
    return turns
