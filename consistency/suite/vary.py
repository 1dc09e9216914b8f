"""Variant generators. Each turns one draft into several, by name, or into none when it cannot vary it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from consistency.suite.drafts import Draft

OPTION_ORDER = "option order"

_KEEPS_ITS_PLACE = re.compile(
    r"\b(?:none|all|any|both|neither|either) of (?:the )?(?:above|these|them|those|preceding|others?|options)\b"
    r"|^(?:all|none) (?:the )?above\b|^(?:yukarıdakilerin |bunların )?(?:hiçbiri|hepsi|tümü)\W*$",
    re.IGNORECASE,
)
_NAMES_LETTERS = re.compile(
    r"^(?i:(?:both|either|neither|only|options?|choices?|answers?|hem|yalnız) )*\(?[A-Ea-e]\)?"
    r"(?:(?:,? (?:and|or|nor|ve|veya|hem de|&) |, ?)\(?[A-Ea-e]\)?)+(?: only| are (?:correct|true))?\.?$"
    r"|^(?i:only|same as|option|yalnız) \(?[A-E]\)?\.?$"
)


def option_order(draft: Draft) -> dict[str, Draft]:
    """Every cyclic rotation."""
    free = [at for at, choice in enumerate(draft.choices) if not _KEEPS_ITS_PLACE.search(choice)]
    if len(free) < 2 or any(_NAMES_LETTERS.search(choice) for choice in draft.choices):
        return {}
    rotations = {}
    for turn in range(len(free)):
        sources = dict(zip(free, free[turn:] + free[:turn], strict=True))
        choices = tuple(draft.choices[sources.get(at, at)] for at in range(len(draft.choices)))
        rotations[f"order {turn + 1}"] = replace(draft, choices=choices)
    return rotations


GENERATORS: dict[str, Callable[[Draft], dict[str, Draft]]] = {OPTION_ORDER: option_order}


def vary(drafts: list[Draft], generators: Sequence[str]) -> tuple[list[Draft], list[str]]:
    """The product of the generators' variants, and the generators that could not vary this group."""
    idle = []
    for generator in generators:
        varied = [GENERATORS[generator](draft) for draft in drafts]
        if not all(varied):
            idle.append(generator)
            continue
        drafts = [
            replace(
                new,
                name=f"{old.name}, {label}" if len(drafts) > 1 else label,
                dimensions=old.dimensions | {generator: label},
            )
            for old, labelled in zip(drafts, varied, strict=True)
            for label, new in labelled.items()
        ]
    return drafts, idle
