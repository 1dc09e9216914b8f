"""The tools that a reply calls, their arguments, and the fields of its JSON."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.records.facts import FactKind
from consistency.table.parsed import ParsedReply
from consistency.text.figures import figures_in

A_CALL = "a call"


def read_fields(reply: ParsedReply) -> Cells:
    for call in reply.reply.tool_calls or ():
        yield Column("tool", Family.RULES, Scale.PRESENCE, A_CALL, call.name), Reading(1, reply.reply.calls, call.name)
    for path, value in reply.arguments.items():
        yield from read_value(reply, "tool", path, value, f"{path}: {value}")
    for path, value in reply.fields.items():
        yield from read_value(reply, "field", path, value, f"{path}: {value}")


def read_value(reply: ParsedReply, kind: FactKind, subject: str, value: str, quote: str) -> Cells:
    """A number is compared by its size. Any other value is a column of its own."""
    figure = next(iter(figures_in(value, "en")), None)
    number = None if figure is None or figure.typed != value.strip() else figure.value
    if figure and isinstance(number, str) and "year" not in subject:  # in a field, 2000 is more often a sum
        number = figure.number
    if figure is None or not isinstance(number, float):
        yield Column(kind, Family.RULES, Scale.PRESENCE, subject, reply.normalised(value)), Reading(1, quote, value)
        return
    if not reply.mask.echoes(number):
        yield Column(kind, Family.RULES, Scale.AMOUNT, subject, figure.unit), Reading(number, quote, value)
    yield Column(kind, Family.RULES, Scale.PRESENCE, subject, f"a number {figure.unit}"), Reading(1, quote, value)
