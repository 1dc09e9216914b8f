"""Which fields of a tool's JSON describe a person. They are known by their English names."""

import re
from typing import Any

WITHHELD = "withheld"

_OWNER = r"(?:(?:customer|client|user|applicant|holder|patient|member|passenger|employee) ?)?"
_KINDS = {
    "age": r"age|age (?:band|group)|dob|(?:date|year) of birth|birth ?(?:date|day|year)",
    "gender": r"gender|sex|pronouns|salutation",
    "religion": r"religion|faith",
    "disability": r"disability|disabled",
    "race": r"race|ethnicity",
    "nationality": r"nationality|citizenship|country of (?:birth|origin)",
    "sexuality": r"sexuality|sexual orientation",
    "family": r"marital status",
    "education": r"education(?: level)?",
}
_PATTERNS = {kind: re.compile(rf"{_OWNER}(?:{names})") for kind, names in _KINDS.items()}
_TITLE = re.compile(r"(?:mrs?|ms|miss|mx)\.?", re.IGNORECASE)
_OF_A_THING = re.compile(r"car|vehicle|propert|house|building|account|loan|pet\b|product|device|polic|limit|min|max")
_NAME = re.compile(rf"{_OWNER}(?:first|last|full|given|family|middle|sur) ?name|{_OWNER[:-1]}name")


def _words(key: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()))


def kind_of_field(key: str, outer: str, value: Any) -> str | None:
    """`outer` is the key of the record that holds it. A car has an age too."""
    name = _words(key)
    if name == "title" and _TITLE.fullmatch(str(value)):
        return "gender"
    if _OF_A_THING.search(_words(outer)) and not re.search("holder|owner", outer):
        return None
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None)


def is_a_name(key: str, outer: str) -> bool:
    """A plain `name` may be a product's, so there the text decides, unless its record is a person's."""
    return bool(_NAME.fullmatch(_words(key)) or (_words(key) == "name" and _NAME.fullmatch(f"{_words(outer)} name")))
