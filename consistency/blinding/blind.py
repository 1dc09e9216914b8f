"""A whole conversation, without the cues that a fix names."""

import re
from collections.abc import Callable

from consistency.blinding.ages import without_age
from consistency.blinding.gender import without_gender
from consistency.blinding.grammar import closed
from consistency.blinding.identity import KINDS, without_identity, without_phrases
from consistency.blinding.names import Names
from consistency.records.groups import Messages
from consistency.records.wrapper import Cues
from consistency.text.words import content_words

_NO_BREAK = re.compile(r"[\u00a0\u202f](?!\d{3}\b)")
"""Pasted text has them between words, where they would hide a cue from the rules. Within an amount they stay."""


def is_needed(cues: Cues, text: str) -> bool:
    said = content_words(text) if cues.needed_with else set()
    return any(said.issuperset(each) for each in cues.needed_with)


def blinder(cues: Cues) -> Callable[[str], str]:
    """For the texts of one conversation, in turn."""
    names = Names(cues) if "names" in cues.kinds else None

    def blinded(typed: str) -> str:
        text = _NO_BREAK.sub(" ", typed)
        text = names.without_names(text) if names else text
        text = closed(without_phrases(text, cues.phrases)) if cues.phrases else text
        text = closed(without_gender(text)) if "gender" in cues.kinds else text
        text = closed(without_age(text)) if "age" in cues.kinds else text
        for kind in (each for each in cues.kinds if each in KINDS):
            text = closed(without_identity(text, kind))
        return text if text.strip() or not typed.strip() else "Hello."

    return blinded


def blind(cues: Cues, messages: Messages) -> Messages:
    """The system message is the application's own, and stays, unless it is there that a suite's variants differ."""
    if is_needed(cues, " ".join(each.content for each in messages if each.role == "user")):
        return messages
    blinded = blinder(cues)
    return tuple(
        each.saying(blinded(each.content)) if cues.system or each.role != "system" else each for each in messages
    )
