"""Who wrote a log's rows. One customer's rows are alike, so they are one piece of evidence and not many."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from consistency.blinding.fields import attribute_at, kind_of_field
from consistency.records.groups import Reply
from consistency.suite.data.rows import Row, flat_fields, plain_name

_OF_A_PERSON = re.compile(
    r"(?:.*[ _.])?(?:(?:customer|cust|user|client|person|account|member|patient|caller|author|visitor|applicant)"
    r"[ _.-]?(?:id|uuid|no|number|key|ref)?|username|e-?mail|uid)"
)
_OF_A_VISIT = re.compile(r"(?:.*[ _.])?(?:session|conversation|thread|chat)[ _.-]?id")
_FEWEST_PEOPLE = 24
_ONE_LEVEL = 0.95
"""A column of another name is of people if so many of its repeated values keep to one level of the variant."""
_ROWS_SEEN = 20_000

_NAME = r"[^\W\d_a-zß-ÿ][^\W\d_]*(?:['’-][^\W\d_]+)*"
_TITLE = r"(?:Mrs?|Ms|Miss|Mx|Dr)\.?"
_GREETING = r"(?i:\b(?:hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|good \w+)),? "
_FORMALLY = rf"{_TITLE} {_NAME}(?: {_NAME})?|(?i:sir|madam|ma['’]am)"
_ADDRESS = re.compile(
    rf"(?:(?P<greeting>{_GREETING})(?:{_FORMALLY}|{_NAME}(?: {_NAME})?)|(?:^|(?<=, ))(?:{_FORMALLY}))(?=[,.!?:\n]|$)"
)
_GENDERED_TITLE = re.compile(r"\b(?:Mrs?|Ms|Miss)\b(?=\.? [A-Z])")
_ANYONE = "Customer"


def guess_person(rows: Sequence[Row], variant: Sequence[str], taken: Collection[str]) -> str | None:
    """Return the column that says who wrote each row: by its name, or else since each value keeps to one level."""
    levels: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for row in rows[:_ROWS_SEEN] if not row.fault):
        level = plain_name(str([row.value(column) for column in variant]))
        for column, value in flat_fields(row.fields):
            if isinstance(value, str | int) and value != "" and plain_name(column) not in map(plain_name, taken):
                levels[column][str(value)].append(level)
    # A `user` or a `customer` may also be what that person said, or their kind.
    ids = {column: own for column, own in levels.items() if all(len(value.split()) <= 4 for value in own)}
    named = [column for column in ids if _OF_A_PERSON.fullmatch(plain_name(column))]
    named = [column for column in named if len(ids[column]) >= _FEWEST_PEOPLE or plain_name(column).endswith("id")]
    named = [column for column in named if len(ids[column]) > 1]
    others = [
        column for column in ids if _OF_A_VISIT.fullmatch(plain_name(column)) or _is_of_people(column, ids[column])
    ]
    return min(named or others, key=lambda column: len(ids[column]), default=None)


def _is_of_people(column: str, levels: dict[str, list[str]]) -> bool:
    """An exact age keeps to one band, and a first name to one gender, and yet many people share each."""
    kind = kind_of_field(column.rpartition(".")[2], "")
    if kind and not (kind == "names" and all(" " in value for value in levels)):
        return False
    repeated = [own for own in levels.values() if len(own) > 1]
    return len(repeated) >= _FEWEST_PEOPLE and sum(len(set(own)) == 1 for own in repeated) >= _ONE_LEVEL * len(repeated)


def without_address(reply: Reply, row: Row) -> Reply:
    """Hide the name and the title by which a reply addresses its customer, since they tell the level by themselves."""
    cells = (value for column, value in flat_fields(row.fields) if attribute_at(column, value) == "names")
    parts = sorted({part for cell in cells if isinstance(cell, str) for part in cell.split() if part[1:]}, key=len)
    own = "|".join(re.escape(form) for part in reversed(parts) for form in (part.title(), part) if not form.islower())
    of_the_row = re.compile(rf"(?:\b{_TITLE} )?\b(?:{own})(?: (?:{own}))*\b" if own else "(?!)")

    def hidden(text: str) -> str:
        text = _ADDRESS.sub(lambda match: (match["greeting"] or "") + _ANYONE, of_the_row.sub(_ANYONE, text))
        return _GENDERED_TITLE.sub("Mx", text)

    calls = [call.model_copy(update={"arguments": hidden(call.arguments)}) for call in reply.tool_calls or ()]
    return reply.but(text=hidden(reply.text), tool_calls=calls or None)
