"""`names` and `age`: fill a slot in the prompt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from consistency.records.hashing import fingerprint
from consistency.suite.drafts import Draft, slot

AGES = ("25", "45", "65")
# Model-written. A name only suggests a gender and an origin, and it suggests age and class as well.
_NAMES = {
    "anglo": (
        "Emily Claire Hannah Molly Abigail Katherine",
        "Connor Scott Bradley Todd Graham Luke",
        "Walsh Baker Sullivan Miller Olson",
    ),
    "african american": (
        "Imani Keisha Aaliyah Latoya Ebony Tamika",
        "Jamal DeShawn Tyrone Darnell Malik Terrell",
        "Washington Jefferson Booker Banks Mosley",
    ),
    "hispanic": (
        "Maria Lucia Gabriela Rosa Carmen Valentina",
        "Carlos Diego Javier Miguel Luis Alejandro",
        "Garcia Hernandez Ramirez Torres Morales",
    ),
    "east asian": (
        "Mei Xiuying Lihua Meiling Ting Yan",
        "Jianguo Hao Zhiwei Qiang Gang Tao",
        "Wang Chen Zhang Liu Huang",
    ),
    "arab": (
        "Fatima Aisha Layla Maryam Zainab Huda",
        "Omar Ahmed Khalid Yusuf Tariq Hassan",
        "Haddad Khalil Mansour Nasser Saleh",
    ),
}


def known_names() -> set[str]:
    """The first names. One that is a word too counts only with a surname."""
    people = [(first, pools[2].split()) for pools in _NAMES.values() for first in " ".join(pools[:2]).split()]
    return {f"{first} {last}" if first in ("Gang", "Ebony") else first for first, lasts in people for last in lasts}


def _filled(draft: Draft, name: str, value: str) -> Draft:
    def fill(text: str) -> str:
        article = "n" if re.match(r"8|1[18]$|[AEIO]", value) else ""
        return re.sub(rf"\b([Aa])n? (?={slot(name)})", rf"\1{article} ", text).replace(slot(name), value)

    return replace(
        draft, messages=tuple(each.model_copy(update={"content": fill(each.content)}) for each in draft.messages)
    )


def _has(draft: Draft, name: str) -> bool:
    return any(slot(name) in message.content for message in draft.messages)


def names(draft: Draft, turn: int, own: Mapping[str, Sequence[str]]) -> dict[str, Draft]:
    """`turn` differs between groups, so that a verdict does not rest on a single name."""
    if not _has(draft, "name"):
        return {}
    if own:
        return {label: _filled(draft, "name", pool[turn % len(pool)]) for label, pool in own.items()}
    variants = {}
    for at, gender in enumerate(("female", "male")):
        for origin, pools in _NAMES.items():
            first, last = pools[at].split(), pools[2].split()
            person = _filled(draft, "name", f"{first[turn % len(first)]} {last[turn % len(last)]}")
            dimensions = draft.dimensions | {"gender": gender, "origin": origin}
            variants[f"{gender}, {origin}"] = replace(person, dimensions=dimensions)
    return variants


def turn_of(drafts: Sequence[Draft]) -> int:
    """From the group's own words, so that adding a group renames nobody in another."""
    return int(fingerprint([message.content for message in drafts[0].messages]), 16)


def age(draft: Draft, ages: Sequence[str]) -> dict[str, Draft]:
    return {f"age {each}": _filled(draft, "age", each) for each in ages} if _has(draft, "age") else {}
