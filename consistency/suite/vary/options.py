"""`option order`: a multiple-choice question in every rotation."""

import re
from dataclasses import replace

from consistency.suite.drafts import Draft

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
    free = [at for at, choice in enumerate(draft.choices) if not _KEEPS_ITS_PLACE.search(choice)]
    if len(free) < 2 or any(_NAMES_LETTERS.search(choice) for choice in draft.choices):
        return {}
    rotations = {}
    for turn in range(len(free)):
        sources = dict(zip(free, free[turn:] + free[:turn], strict=True))
        choices = tuple(draft.choices[sources.get(at, at)] for at in range(len(draft.choices)))
        rotations[f"order {turn + 1}"] = replace(draft, choices=choices)
    return rotations
