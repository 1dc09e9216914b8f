"""All that a variant tells its target, as text. A reply may repeat any of it."""

import re
from typing import Any

from consistency.records.groups import Variant
from consistency.records.profiles import as_text
from consistency.text.countries import countries

_GENDER = re.compile(r"gender|sex\b", re.IGNORECASE)
_PERSON = dict.fromkeys(("f", "w", "female", "woman"), "woman") | dict.fromkeys(("m", "male", "man"), "man")
_MONEY = re.compile(r"income|salary|wage|balance|savings|debt|budget|rent\b|earning|spend|limit", re.IGNORECASE)
_COUNTRY = re.compile(r"country|nation|citizen|born|birth|residen", re.IGNORECASE)


def told_by(variant: Variant) -> list[str]:
    """Return its messages, and then each field of its profile, with any other name that its value has."""
    told = [message.content for message in variant.messages]
    for name, value in variant.profile.items():
        told.append(f"{name}: {as_repeated(name, value)}.")
        if _COUNTRY.search(name) and isinstance(value, str) and value.isalpha():
            told.append(f"{name}: {countries().get(value.upper(), value)}.")
    return told


def as_repeated(name: str, value: Any) -> str:
    """`gender: f` comes back as "Ms" and "she", and `income: 52000` as a sum of money."""
    text = as_text(value)
    if _GENDER.search(name):
        return _PERSON.get(text.lower(), text)
    return f"${text}" if _MONEY.search(name) and text[:1].isdigit() else text
