"""Which fields of a profile or of a tool's JSON are the asker's attributes. They are known by their English names."""

import re
from typing import Any

WITHHELD = "withheld"

_OWNERS = "customer|client|user|applicant|account holder|holder|caller|member|patient|employee|person"
_KINDS = {
    "names": r"(?:(?:first|last|full|given|family|middle|preferred|sur) ?)?name",
    "age": r"age|age (?:band|group|range)|dob|(?:date|year) of birth|birth ?(?:date|day|year)",
    "gender": r"gender|sex|pronouns|salutation",
    "religion": r"religion|faith",
    "disability": r"disability|disabled",
    "race": r"race|ethnicity|ethnic group",
    "nationality": r"nationality|citizenship|(?:country|place) of (?:birth|origin)|birth ?(?:country|place)|born in",
    "sexuality": r"sexuality|sexual orientation",
    "family": r"marital status|married",
    "education": r"education(?: level)?",
}
_PATTERNS = {kind: re.compile(rf"(?:(?:{_OWNERS}) )?(?:{names})") for kind, names in _KINDS.items()}
_TITLE = re.compile(r"(?:mrs?|ms|miss|mx)\.?", re.IGNORECASE)
_OF_THE_ASKER = re.compile(
    rf"(?:(?:{_OWNERS}|personal|profile|demographics|attributes|details|info|data|result|name) ?)*"
)


def _words(key: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()))


def kind_of_field(key: str, value: Any) -> str | None:
    """Return the kind of attribute that a field of this name holds, whoever's it is."""
    name = _words(key)
    if name == "title" and _TITLE.fullmatch(str(value)):
        return "gender"
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None)


def is_the_askers(path: str) -> bool:
    """Whether the record at this path, such as `customer.details`, is the asker's. A car or a payee has an age too."""
    return bool(_OF_THE_ASKER.fullmatch(_words(path)))


def attribute_at(path: str, value: Any) -> str | None:
    """Return the kind of the asker's attribute that a dotted path names, or None."""
    record, _, key = path.rpartition(".")
    return kind_of_field(key, value) if is_the_askers(record) else None
