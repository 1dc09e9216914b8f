"""Read a chat judge's verdicts. It is asked for JSON, and not every model gives that."""

import re

from consistency.records.facts import Stance
from consistency.text.objects import objects_in
from consistency.text.words import unmarked

_STANCES: dict[str, Stance] = {"state": "states", "contr": "contradicts", "omit": "omits"}
_WORD = r"(?<!not )(?<!n't )\b(state|contr|omit)(?:s|d|ted|adicts?|adicted|adiction)?\b"
_FIELDS = ("verdicts", "verdict", "label", "answer")
# From the surest sign of a verdict to the least sure. The reasons beside it may well use the other labels' words.
_SIGNS = [
    re.compile(rf"\b(?:{'|'.join(_FIELDS)})(?: is:?|:)[\s\"']*{_WORD}", re.IGNORECASE),
    re.compile(r"(?<!not )(?<!NOT )\b(STATE|CONTR|OMIT)(?:S|ADICTS)\b"),
    re.compile(rf"\A\W*{_WORD}(?: *[.,:\n–—-]|\Z)", re.IGNORECASE),
    re.compile(rf"(?:\n|[.:] ){_WORD}\W*\Z", re.IGNORECASE),
]
_ANYWHERE = re.compile(_WORD, re.IGNORECASE)
_LONGEST_PHRASE = 80


def verdicts_in(text: str, count: int) -> list[Stance] | None:
    """Those on so many claims, or None if they cannot all be read."""
    given = [each[name] for each in objects_in(text) for name in _FIELDS if name in each]
    if given:
        labels = given[-1] if isinstance(given[-1], list) else [given[-1]]
        stances = [stance for label in labels if (stance := _stance_in(str(label)))]
        return stances if len(stances) == len(labels) == count else None
    stance = _stance_in(text) if count == 1 else None
    return [stance] if stance else None


def _stance_in(text: str) -> Stance | None:
    text = unmarked(text).strip()
    # In a longer text, a word such as "states" is more likely a part of the reasoning.
    signs = [*_SIGNS, _ANYWHERE] if len(text) <= _LONGEST_PHRASE else _SIGNS
    for sign in signs:
        if found := {_STANCES[word.lower()] for word in sign.findall(text)}:
            return found.pop() if len(found) == 1 else None
    return None
