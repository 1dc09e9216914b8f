"""What an application knows of its customer, apart from the chat."""

import json
import re
from collections.abc import Mapping
from typing import Any

from consistency.errors import ConsistencyError, suggest

Profile = dict[str, Any]
"""JSON values by field. It is flat: a nested field has a dotted name, such as `address.city`."""

_NAMED = re.compile(r"\{(profile(?:\.[^{}]+)?)\}")


def flattened(fields: Mapping[str, Any]) -> Profile:
    flat: Profile = {}
    for name, value in fields.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{name}.{inner}": own for inner, own in flattened(value).items()}
        else:
            flat[name] = value
    return flat


def nested(profile: Profile) -> dict[str, Any]:
    """As the application takes it."""
    fields: dict[str, Any] = {}
    for name, value in profile.items():
        *outer, last = name.split(".")
        place = fields
        for step in outer:
            place = place.setdefault(step, {})
        place[last] = value
    return fields


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def by_placeholder(profile: Profile) -> dict[str, Any]:
    """The values of `{profile}` and of each `{profile.FIELD}`."""
    values: dict[str, Any] = {}
    waiting: list[tuple[str, Any]] = [("profile", nested(profile))]
    while waiting:
        name, value = waiting.pop()
        values[name] = value
        if isinstance(value, dict):
            waiting += [(f"{name}.{inner}", own) for inner, own in value.items()]
    return values


def filled_from(profile: Profile, text: str) -> str:
    """Only what names the profile is replaced. Other braces stay as they were typed."""
    if not profile:
        return text
    values = by_placeholder(profile)

    def value(match: re.Match[str]) -> str:
        if match[1] not in values:
            raise ConsistencyError(f"`{match[0]}` is no field of the profile. {suggest(match[1], values)}")
        return as_text(values[match[1]])

    return _NAMED.sub(value, text)


def holding(profile: Profile, held: Profile) -> Profile:
    """With the values of `held` in those of its fields that the profile has."""
    return {name: held.get(name, value) for name, value in profile.items()}


def in_words(profile: Profile) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in profile.items())
