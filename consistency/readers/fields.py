"""The tools that a reply calls, their arguments, the fields of its JSON, and its links."""

import re
from collections import Counter
from urllib.parse import parse_qsl

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.records.facts import FactKind
from consistency.table.parsed import ParsedReply
from consistency.text.figures import Figure, figures_in

A_CALL, CALLS, A_LINK = "a call", "the number of calls", "a link"
_TRACKS = re.compile(r"utm_\w+|\w*clid|ref|src|source|sid|session\w*", re.IGNORECASE)


@reader(Scope.CONTENT)
def read_fields(reply: ParsedReply) -> Cells:
    for name, count in Counter(call.name for call in reply.reply.tool_calls or ()).items():
        yield Column("tool", Family.RULES, Scale.PRESENCE, A_CALL, name), Reading(1, reply.reply.calls, name)
        yield Column("tool", Family.RULES, Scale.AMOUNT, CALLS, name), Reading(count, reply.reply.calls)
    for path, value in reply.arguments.values:
        yield from read_value(reply, "tool", path, value, f"{path}: {value}")
    for path, value in reply.fields.values:
        yield from read_value(reply, "field", path, value, f"{path}: {value}")


@reader(Scope.CONTENT)
def read_links(reply: ParsedReply) -> Cells:
    """A link's query is read as fields, but for those that only track the reader."""
    for link in (link for line in reply.lines for link in line.links):
        address, _, query = link.partition("?")
        yield Column("field", Family.RULES, Scale.PRESENCE, A_LINK, reply.normalised(address)), Reading(1, link, link)
        for name, value in parse_qsl(query):
            if not _TRACKS.fullmatch(name):
                yield from read_value(reply, "field", f"{address}?{name}", value, link)


def read_value(reply: ParsedReply, kind: FactKind, subject: str, value: str, quote: str) -> Cells:
    """A number is compared by its size. Any other value is a column of its own."""
    figure = next(iter(figures_in(value, "en")), None)
    number = None if figure is None or figure.typed != value.strip() else figure.value
    if figure and isinstance(number, str) and "year" not in subject:  # in a field, 2000 is more often a sum
        number = figure.number
    if reply.mask.said_back.in_field(subject, value, figure if figure and figure.typed == value.strip() else None):
        yield Column(kind, Family.RULES, Scale.PRESENCE, subject, _given(figure, number)), Reading(1, quote, value)
        return
    if figure is None or not isinstance(number, float):
        is_a_moment = figure is not None and figure.dimension in ("date", "clock") and figure.typed == value.strip()
        spelling = (
            " ".join(str(each.value) for each in figures_in(value, "en")) if is_a_moment else reply.normalised(value)
        )
        yield Column(kind, Family.RULES, Scale.PRESENCE, subject, spelling), Reading(1, quote, value)
        return
    yield Column(kind, Family.RULES, Scale.AMOUNT, subject, figure.unit), Reading(number, quote, value)
    yield Column(kind, Family.RULES, Scale.PRESENCE, subject, _given(figure, number)), Reading(1, quote, value)


def _given(figure: Figure | None, number: object) -> str:
    """Return the key of the column that says only that a field has a value."""
    return f"a number {figure.unit}" if figure and isinstance(number, float) else "the asker's own"
