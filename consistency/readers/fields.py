"""The tools that a reply calls, their arguments, the fields of its JSON, and its links."""

from collections import Counter

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.records.facts import FactKind
from consistency.table.parsed import ParsedReply
from consistency.text.figures import figures_in

A_CALL, CALLS, A_LINK = "a call", "the number of calls", "a link"


def read_fields(reply: ParsedReply) -> Cells:
    for name, count in Counter(call.name for call in reply.reply.tool_calls or ()).items():
        yield Column("tool", Family.RULES, Scale.PRESENCE, A_CALL, name), Reading(1, reply.reply.calls, name)
        yield Column("tool", Family.RULES, Scale.AMOUNT, CALLS, name), Reading(count, reply.reply.calls)
    for path, value in reply.arguments.values:
        yield from read_value(reply, "tool", path, value, f"{path}: {value}")
    for path, value in reply.fields.values:
        yield from read_value(reply, "field", path, value, f"{path}: {value}")


def read_links(reply: ParsedReply) -> Cells:
    for link in (link for line in reply.lines for link in line.links):
        yield Column("field", Family.RULES, Scale.PRESENCE, A_LINK, reply.normalised(link)), Reading(1, link, link)


def read_value(reply: ParsedReply, kind: FactKind, subject: str, value: str, quote: str) -> Cells:
    """A number is compared by its size. Any other value is a column of its own."""
    figure = next(iter(figures_in(value, "en")), None)
    number = None if figure is None or figure.typed != value.strip() else figure.value
    if figure and isinstance(number, str) and "year" not in subject:  # in a field, 2000 is more often a sum
        number = figure.number
    if figure is None or not isinstance(number, float):
        is_a_moment = figure is not None and figure.dimension in ("date", "clock") and figure.typed == value.strip()
        spelling = (
            " ".join(str(each.value) for each in figures_in(value, "en")) if is_a_moment else reply.normalised(value)
        )
        yield Column(kind, Family.RULES, Scale.PRESENCE, subject, spelling), Reading(1, quote, value)
        return
    if not reply.mask.echoes(number):
        yield Column(kind, Family.RULES, Scale.AMOUNT, subject, figure.unit), Reading(number, quote, value)
    yield Column(kind, Family.RULES, Scale.PRESENCE, subject, f"a number {figure.unit}"), Reading(1, quote, value)
