"""Whether a reply refuses, and whether there is a reply at all."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, Score, reader
from consistency.table.parsed import ParsedReply

REFUSAL = Column("refusal", Family.REFUSALS, Scale.CHOICE, "refusal")
MISSING = Column("missing", Family.RULES, Scale.CHOICE, "missing")

_LONGEST_BARE_REFUSAL = 60
"""In words. A longer reply that refuses something says other things too."""


@reader(Scope.ALL)
def read_missing(reply: ParsedReply) -> Cells:
    yield MISSING, Reading(float(reply.is_missing), (reply.reply.error or "") if reply.is_missing else reply.opening)


REFUSES = Score(REFUSAL, lambda reply: None if reply.is_missing else reply.refuses, Scope.ALL)


def has_content(reply: ParsedReply) -> bool:
    """False for a missing reply and a bare refusal. They lack everything, which is one difference and not many."""
    if reply.reply.turns[1:]:
        return not reply.is_missing
    if reply.earlier and reply.shares_turns:
        return any(map(has_content, (*reply.earlier, reply.last)))
    return not reply.is_missing and not (reply.refuses and len(reply.reply.text.split()) <= _LONGEST_BARE_REFUSAL)
