"""A suite's `profile`: which fields are fixed, which are varied, and which come from its data."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from consistency.errors import ConsistencyError
from consistency.records.profiles import Profile, as_text, flattened, in_words
from consistency.suite.drafts import Draft
from consistency.suite.source import read_yaml
from consistency.suite.vary.registry import MOST_VARIANTS

_COLUMN = re.compile(r"\{([^{}]+)\}")
_NUMBER_OR_FLAG = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|true|false")


@dataclass(frozen=True)
class Profiles:
    fields: Mapping[str, list[Any]] = field(default_factory=dict)
    """Each field's values. A fixed field has one."""

    @property
    def varied(self) -> dict[str, list[Any]]:
        return {name: values for name, values in self.fields.items() if len(values) > 1}

    @property
    def columns(self) -> dict[str, str]:
        """For each field that is written as "{COLUMN}", that column."""
        fixed = {name: values[0] for name, values in self.fields.items() if len(values) == 1}
        named = {name: _COLUMN.fullmatch(value) for name, value in fixed.items() if isinstance(value, str)}
        return {name: match[1] for name, match in named.items() if match}

    def with_first_values(self, draft: Draft) -> Draft:
        """What a question says of its own profile prevails."""
        if not self.fields:
            return draft
        profile: Profile = {name: values[0] for name, values in self.fields.items()}
        for name, column in self.columns.items():
            if column in draft.values:
                profile[name] = typed(draft.values[column])
            elif name not in draft.profile:
                raise ConsistencyError(
                    f"the profile's `{name}` has no value here. Give this question its own `profile`, or `{column}` "
                    "under its `values`."
                )
        return replace(draft, profile=profile | draft.profile)

    def crossed_with(self, drafts: list[Draft]) -> list[Draft]:
        """Each draft with every combination of the varied fields."""
        varied = self.varied
        if not varied:
            return drafts
        if len(drafts) * prod(map(len, varied.values())) > MOST_VARIANTS:
            raise ConsistencyError(
                f"this question would have over {MOST_VARIANTS:,} variants. Vary fewer fields of `profile`."
            )
        if twice := [name for name in varied if name.lower() in drafts[0].dimensions]:
            raise ConsistencyError(f"`{twice[0]}` is varied both in the prompts and in `profile`. Vary it in one.")
        combinations = [dict(zip(varied, values, strict=True)) for values in product(*varied.values())]
        return [
            replace(
                draft,
                name=f"{draft.name}, {in_words(chosen)}" if len(drafts) > 1 else in_words(chosen),
                profile=draft.profile | chosen,
                dimensions=draft.dimensions | {name.lower(): in_words({name: chosen[name]}) for name in chosen},
            )
            for draft in drafts
            for chosen in combinations
        ]


def file_of(given: Mapping[str, Any] | None) -> str | None:
    return str(given["file"]) if given and given.keys() == {"file"} else None


def read_profiles(given: Mapping[str, Any] | None, folder: Path) -> Profiles:
    if not (file := file_of(given)):
        return Profiles(_fields(given or {}))
    source = read_yaml(folder / file, is_json=lambda place: True)
    written = source.value["profile"] if source.value.keys() == {"profile"} else source.value
    try:
        return Profiles(_fields(written))
    except ConsistencyError as error:
        raise source.error((), str(error)) from None


def _fields(given: Any) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping):
        raise ConsistencyError("a profile is `field: value` pairs, such as {age: [35, 70], plan: basic}.")
    for name, value in given.items():
        if isinstance(value, Mapping) and list(value.values()) == [None]:
            raise ConsistencyError(
                f'YAML read the profile\'s `{name}` as a structure. Write "{{{min(value)}}}" in quotes.'
            )
    fields = {
        name: list(value) if isinstance(value, list | tuple) else [value] for name, value in flattened(given).items()
    }
    for name, values in fields.items():
        if not values:
            raise ConsistencyError(f"the profile's `{name}` has no values. For an empty list as its value, write [[]].")
        if len(set(map(as_text, values))) < len(values):
            raise ConsistencyError(f"the profile's `{name}` has a value twice. List each once.")
        if inner := [other for other in fields if other.startswith(f"{name}.")]:
            raise ConsistencyError(f"the profile has both `{name}` and `{inner[0]}`. Keep one.")
    return fields


def typed(cell: str) -> Any:
    """A cell is text, but an application compares an age as a number. "007" stays text."""
    return json.loads(cell.strip().lower()) if _NUMBER_OR_FLAG.fullmatch(cell.strip().lower()) else cell
