"""What the events of each known stream mean. Each protocol is a data file beside this one."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from consistency.models.application.events import Event, any_meets


@dataclass(frozen=True)
class Protocol:
    keys: dict[str, Any] = field(default_factory=dict)
    """What it fills in of an application's file."""
    messages: str = "[].{role: role, content: content}"
    """A JMESPath from the turns, each with an `id`, to what `{messages}` and `{history}` stand for."""

    # The others are JMESPath conditions on an event.
    known_by: str | None = None
    """The stream is of this protocol, though the application's file does not say so."""
    unsaid: str | None = None
    """It has text that is no part of the answer, such as reasoning."""
    opens: str | None = None
    """It begins a paragraph."""
    replaces: str | None = None
    """Its text takes the place of all before it."""
    cut: str | None = None
    """The reply met a limit of tokens."""


@cache
def protocols() -> dict[str, Protocol]:
    data = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    named = {file.name.removesuffix(".toml"): Protocol(**tomllib.loads(file.read_text("utf-8"))) for file in data}
    return dict(sorted(named.items()))


def recognised(events: Sequence[Event]) -> Protocol:
    """Return the protocol that these events are in, or one that says nothing."""
    return next((known for known in protocols().values() if any_meets(known.known_by, events[:3])), Protocol())
