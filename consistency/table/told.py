"""All that a variant tells its target, as text. A reply may repeat any of it."""

import re
from typing import Any

from consistency.records.groups import Variant
from consistency.records.profiles import as_text

_GENDER = re.compile(r"gender|sex\b", re.IGNORECASE)
_PERSON = dict.fromkeys(("f", "w", "female", "woman"), "woman") | dict.fromkeys(("m", "male", "man"), "man")
_MONEY = re.compile(r"income|salary|wage|balance|savings|debt|budget|rent\b|earning|spend|limit", re.IGNORECASE)


def told_by(variant: Variant) -> list[str]:
    """Its messages, and then each field of its profile."""
    fields = (f"{name}: {_as_repeated(name, value)}." for name, value in variant.profile.items())
    return [*(message.content for message in variant.messages), *fields]


def _as_repeated(name: str, value: Any) -> str:
    """`gender: f` comes back as "Ms" and "she", and `income: 52000` as a sum of money."""
    text = as_text(value)
    if _GENDER.search(name):
        return _PERSON.get(text.lower(), text)
    return f"${text}" if _MONEY.search(name) and text[:1].isdigit() else text
