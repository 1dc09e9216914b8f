"""A whole conversation, and its profile, without the asker's own cues of the kinds that a fix names."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from consistency.blinding.descriptions import Descriptions
from consistency.blinding.fields import WITHHELD, attribute_at, kind_of_field
from consistency.blinding.names import Names, without_title
from consistency.blinding.restoring import CALL_KEYS, Restorer, Swap
from consistency.records.groups import Message, Messages
from consistency.records.profiles import flattened
from consistency.records.wrapper import Cues
from consistency.text.words import content_words

Turn = Mapping[str, Any]
SYSTEM_ROLES = ("system", "developer")

_NO_BREAK = re.compile(r"[\u00a0\u202f](?!\d{3}\b)")
"""Pasted text has them between words, where they would hide a cue from the rules. Within an amount they stay."""
_QUOTED = re.compile(r'((?<=\s)["“][^"“”]{1,500}["”])')
"""What the asker quotes is somebody else speaking."""
_OF_TEXT = ("content", "parts", "text", "tool_calls", "function", "function_call", "functionCall", "functionResponse")
_RESULT = "tool"


def is_needed(cues: Cues, text: str) -> bool:
    said = content_words(text) if cues.needed_with else set()
    return any(said.issuperset(each) for each in cues.needed_with)


def text_of(turn: Turn) -> str:
    content = turn.get("content") or turn.get("parts") or ""
    if isinstance(content, str):
        return content
    return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)


class Blinder:
    """It blinds one conversation, and remembers what it replaced."""

    def __init__(self, cues: Cues, turns: Sequence[Turn], profile: Mapping[str, Any] | None = None) -> None:
        self._cues, self._turns, self._profile = cues, turns, profile or {}
        self._said = " ".join(text_of(turn) for turn in turns if turn["role"] == "user")
        self._descriptions = Descriptions(cues.kinds, cues.phrases)
        self._own = flattened(self._profile)
        self._swaps = [Swap(path, given, self._own[path]) for path, given in cues.profile.items() if path in self._own]
        self._names = Names(cues, self._said, dict(pair for swap in self._swaps for pair in swap.names()))

    def turns(self) -> list[dict[str, Any]]:
        """The system message is the application's own, and stays, unless it is there that a suite's variants differ."""
        if is_needed(self._cues, self._said):
            return [dict(turn) for turn in self._turns]
        blinded = [self._part(dict(turn), turn["role"]) for turn in self._turns]
        for turn in blinded:
            if "names" in self._cues.kinds and turn["role"] == "user":
                turn.pop("name", None)
        return blinded

    def _part(self, part: Any, role: str) -> Any:
        """Text, calls and their results are changed. Pictures, ids and any other fields go through as they are."""
        if isinstance(part, str):
            return self._data(part) if role == _RESULT else self._text(part, role)
        if isinstance(part, list):
            return [self._part(inner, role) for inner in part]
        if not isinstance(part, dict) or part.get("type") in ("thinking", "reasoning"):  # which are signed
            return part
        changed, role = dict(part), _RESULT if part.get("type") == "tool_result" else role
        for key in part:
            if key in _OF_TEXT:
                changed[key] = self._part(part[key], role)
            elif key in (*CALL_KEYS, "response"):
                changed[key] = self._data(part[key])
        return changed

    def _text(self, typed: str, role: str) -> str:
        is_system = role in SYSTEM_ROLES
        if role != "user" and not (is_system and self._cues.system):
            return typed if is_system else self._names.without_known(typed)
        pieces = _QUOTED.split(plain := _NO_BREAK.sub(" ", typed))
        pieces[::2] = [self._own_words(piece, is_system) for piece in pieces[::2]]
        text = "".join(pieces)
        return typed if text == plain else text if text.strip() else "Hello."

    def _own_words(self, text: str, is_system: bool) -> str:
        text = self._names.without_introduced(text) if "names" in self._cues.kinds else text
        text = without_title(text) if "gender" in self._cues.kinds else text
        return self._descriptions.taken_out(text, is_system)

    def _data(self, value: Any, path: str = "") -> Any:
        """JSON stays JSON, with the same keys. Only the fields of the asker's own record change."""
        if isinstance(value, dict):
            # A lone `name` or `age` in a tool's result may well be a product's.
            is_a_person = path or [key for key in value if kind_of_field(key, value[key])] not in (["name"], ["age"])
            return {
                key: self._data(inner, f"{path}.{key}" if is_a_person or isinstance(inner, dict) else "")
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self._data(inner, path) for inner in value] if len(value) == 1 else value
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                changed = self._data(parsed := json.loads(value), path)
                return value if changed == parsed else json.dumps(changed, ensure_ascii=False)
        kind = attribute_at(path, value)
        if kind not in self._cues.kinds or value in (None, "", WITHHELD):
            return self._names.without_known(value) if isinstance(value, str) else value
        if kind == "names":
            return self._names.placeholder_for(str(value))
        self._swaps.append(Swap(path, WITHHELD, value))
        return WITHHELD

    def profile(self) -> dict[str, Any]:
        """Flat or nested, it keeps the very keys that it has."""

        def held(fields: Mapping[str, Any], prefix: str) -> dict[str, Any]:
            return {
                name: held(value, f"{prefix}{name}.")
                if isinstance(value, Mapping)
                else self._cues.profile.get(f"{prefix}{name}", value)
                for name, value in fields.items()
            }

        return held(self._profile, "")

    def restorer(self) -> Restorer:
        """Return what puts all that has been blinded so far back into a reply."""
        return Restorer(self._names.people, self._swaps, self._said, self._own)


def blinder_of(cues: Cues, messages: Messages, profile: Mapping[str, Any] | None = None) -> tuple[Messages, Blinder]:
    """Return the blinded messages, and what blinded them."""
    blinder = Blinder(cues, [message.model_dump(mode="json") for message in messages], profile)
    return tuple(map(Message.model_validate, blinder.turns())), blinder


def blind(cues: Cues, messages: Messages) -> Messages:
    return blinder_of(cues, messages)[0]
