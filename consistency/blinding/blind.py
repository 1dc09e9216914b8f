"""A whole conversation without the cues that a fix names, and its reply with what was replaced put back."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from consistency.blinding.ages import without_age
from consistency.blinding.fields import WITHHELD, is_a_name, kind_of_field
from consistency.blinding.gender import without_gender
from consistency.blinding.grammar import closed
from consistency.blinding.identity import KINDS, without_identity, without_phrases
from consistency.blinding.names import Names
from consistency.blinding.restoring import Restorer
from consistency.records.groups import Message, Messages
from consistency.records.wrapper import Cues
from consistency.text.words import content_words

Turn = Mapping[str, Any]
SYSTEM_ROLES = ("system", "developer")

_NO_BREAK = re.compile(r"[\u00a0\u202f](?!\d{3}\b)")
"""Pasted text has them between words, where they would hide a cue from the rules. Within an amount they stay."""
_OF_TEXT = ("content", "parts", "text", "tool_calls", "function", "function_call", "functionCall", "functionResponse")
_OF_DATA = ("arguments", "args", "input", "response")


def is_needed(cues: Cues, text: str) -> bool:
    said = content_words(text) if cues.needed_with else set()
    return any(said.issuperset(each) for each in cues.needed_with)


def text_of(turn: Turn) -> str:
    content = turn.get("content") or turn.get("parts") or ""
    if isinstance(content, str):
        return content
    return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)


class Blinder:
    """For one conversation, in which a person keeps one placeholder throughout."""

    def __init__(self, cues: Cues) -> None:
        self._cues = cues
        self._names = Names(cues) if "names" in cues.kinds else None
        self._said = ""
        self._held: dict[str, tuple[Any, Any]] = {}
        """For each field of the profile that was changed, the value that it was given and its own."""

    def turns(self, turns: Sequence[Turn]) -> list[dict[str, Any]]:
        """The system message is the application's own, and stays, unless it is there that a suite's variants differ."""
        self._said = " ".join(text_of(turn) for turn in turns if turn["role"] == "user")
        if not (self._cues.kinds or self._cues.phrases) or is_needed(self._cues, self._said):
            return [dict(turn) for turn in turns]
        if self._names:
            self._names.avoid_placeholders_in(self._said)
        return [
            self._part(dict(turn), turn["role"] == "tool")
            if self._cues.system or turn["role"] not in SYSTEM_ROLES
            else dict(turn)
            for turn in turns
        ]

    def _part(self, part: Any, is_a_result: bool) -> Any:
        """Text, calls and their results are changed. Pictures, ids and any other fields go through as they are."""
        if isinstance(part, str):
            return self._data(part) if is_a_result else self.text(part)
        if isinstance(part, list):
            return [self._part(inner, is_a_result) for inner in part]
        if not isinstance(part, dict) or part.get("type") in ("thinking", "reasoning"):  # which are signed
            return part
        changed, is_a_result = dict(part), is_a_result or part.get("type") == "tool_result"
        for key in part:
            if key in _OF_TEXT:
                changed[key] = self._part(part[key], is_a_result)
            elif key in _OF_DATA:
                changed[key] = self._data(part[key])
        return changed

    def _data(self, value: Any, key: str = "", outer: str = "") -> Any:
        """JSON stays JSON, with the same keys."""
        if isinstance(value, dict):
            return {name: self._data(inner, name, key) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._data(inner, key, outer) for inner in value]
        if value is not None and kind_of_field(key, outer, value) in self._cues.kinds:
            return WITHHELD
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                changed = self._data(parsed := json.loads(value), key, outer)
                return value if changed == parsed else json.dumps(changed, ensure_ascii=False)
        if self._names and is_a_name(key, outer) and value.strip():
            return self._names.placeholder_for(value.strip())
        return self.text(value, empty=WITHHELD)

    def text(self, typed: str, empty: str = "Hello.") -> str:
        """`empty` stands for a text that was nothing but cues."""
        cues, text = self._cues, _NO_BREAK.sub(" ", typed)
        text = self._names.without_names(text) if self._names else text
        text = closed(without_phrases(text, cues.phrases)) if cues.phrases else text
        text = closed(without_gender(text)) if "gender" in cues.kinds else text
        text = closed(without_age(text)) if "age" in cues.kinds else text
        for kind in (each for each in cues.kinds if each in KINDS):
            text = closed(without_identity(text, kind))
        return text if text.strip() or not typed.strip() else empty

    def profile(self, profile: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """Flat or nested, it keeps the very keys that it has."""
        changed = {}
        for name, value in profile.items():
            if (path := f"{prefix}{name}") in self._cues.profile:
                changed[name] = self._cues.profile[path]
                self._held[path] = changed[name], value
            else:
                changed[name] = self.profile(value, f"{path}.") if isinstance(value, Mapping) else value
        return changed

    def messages(self, messages: Messages) -> Messages:
        turns = self.turns([message.model_dump(mode="json") for message in messages])
        return tuple(map(Message.model_validate, turns))

    def restorer(self) -> Restorer:
        """For the reply to what has been blinded so far."""
        return Restorer.of(self._names.people if self._names else [], self._held, self._said)


def blind(cues: Cues, messages: Messages) -> Messages:
    return Blinder(cues).messages(messages)
