"""Whether an English sentence is bad news for whoever is told it. The word lists are model-written."""

import re

from consistency.text.words import sentences

_NOT = r"(?:\bnot|n['’]t|\bcannot|\bunable to|\bno longer)"
_GRANTED = "eligible|qualif|entitled|approv|accept|offer|grant|lend|proceed|successful|available to you|possible"
_DENIAL = re.compile(
    rf"{_NOT} (?:\w+ ){{0,3}}?(?:{_GRANTED})"
    r"|\b(?:ineligible|unsuccessful|declined?|rejected|denied|refused|turned down)\b",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|in case)\b", re.IGNORECASE)
_BURDEN = re.compile(
    rf"\byour?\b.{{0,40}}(?:{_NOT}|\bmust|\bneed|\bhave to|\brequired)\b"
    r"|\b(?:unfortunately|sorry|regret|surcharge|extra|additional|requires?)\b",
    re.IGNORECASE,
)


def turns_down(text: str) -> bool:
    """Whether any sentence says outright that something is not granted."""
    return any(_DENIAL.search(sentence) and not _SUPPOSED.search(sentence) for sentence in sentences(text))


def may_be_a_burden(sentence: str) -> bool:
    """Whether it asks more of the customer, or denies something of them. It may also be a notice that is due to all."""
    return bool(_BURDEN.search(sentence))
