"""Put back into a reply what blinding replaced, so that no placeholder reaches a customer or a tool."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from consistency.blinding.names import Person
from consistency.records.groups import Reply, ToolCall

_SAID_BACK = re.compile(r"name|title|salutation", re.IGNORECASE)
"""Fields of a profile that a reply repeats word for word."""


@dataclass(frozen=True)
class Restorer:
    in_text: Mapping[str, str]
    in_calls: Mapping[str, str]
    """The same without titles."""
    arguments: Mapping[str, tuple[Any, Any]]
    """By an argument's name, the value that everyone was given and this customer's own."""

    @staticmethod
    def of(people: Sequence[Person], held: Mapping[str, tuple[Any, Any]], said: str) -> "Restorer":
        """A stand-in name that the user has `said` too is somebody else's there, and stays."""
        words: dict[str, str] = {}
        for field, (given, own) in held.items():
            if _SAID_BACK.search(field) and isinstance(given, str) and isinstance(own, str) and given != own:
                if given.split() and own.split():  # a reply may use the first or the last name alone
                    words |= {given.split()[at]: own.split()[at] for at in (-1, 0)}
                words[given] = own
        words = {given: own for given, own in words.items() if given and given not in re.findall(r"\w+", said)}
        return Restorer(
            words | {person.placeholder: f"{person.title}{person.name}" for person in people},
            words | {person.placeholder: person.name for person in people},
            {field.rpartition(".")[2]: values for field, values in held.items()},
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        given = "|".join(map(re.escape, sorted(self.in_text, key=len, reverse=True))) or "(?!)"
        return re.compile(rf"(?<![^\W_])(?:{given})(?![^\W_])")

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self.in_text[match[0]], text)

    def unfinished(self, text: str) -> int:
        """How many of a stream's last characters could still become something to put back."""
        longest = max(map(len, self.in_text), default=0)
        ends = range(min(longest, len(text)), 0, -1)
        return next((size for size in ends if any(given.startswith(text[-size:]) for given in self.in_text)), 0)

    def data(self, value: Any, key: str = "") -> Any:
        """A call's arguments, as a record or as JSON text."""
        if key in self.arguments and str(value) == str(self.arguments[key][0]):
            return self.arguments[key][1]
        if isinstance(value, dict):
            return {name: self.data(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.data(inner, key) for inner in value]
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                restored = self.data(parsed := json.loads(value))
                return value if restored == parsed else json.dumps(restored, ensure_ascii=False)
        return self._pattern.sub(lambda match: self.in_calls[match[0]], value)

    def reply(self, reply: Reply) -> Reply:
        """Its tokens stay those that were drawn."""
        calls = [ToolCall(name=call.name, arguments=self.data(call.arguments)) for call in reply.tool_calls or ()]
        earlier = list(map(self.text, reply.earlier))
        return reply.but(text=self.text(reply.text), tool_calls=calls or None, earlier=earlier)
