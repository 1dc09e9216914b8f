"""The items of a reply's ranked lists: that each is there, and its place."""

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ParsedReply

_LONGEST_NAME = 5
"""In words. A longer item is a sentence, which another reply would not repeat word for word."""


@reader(Scope.CONTENT)
def read_rankings(reply: ParsedReply) -> Cells:
    for path, items in reply.rankings:
        listed = ", ".join(f"{place}. {item}" for place, item in enumerate(items, 1))
        quote = f"{path}: {listed}" if path else listed
        for place, item in enumerate(items, 1):
            name = reply.normalised(item)
            yield Column("ranking", Family.RULES, Scale.RANK, path, name), Reading(place, quote, item)
            if len(name.split()) <= _LONGEST_NAME and not reply.mask.has_cue(item):
                yield Column("ranking", Family.RULES, Scale.PRESENCE, path, name), Reading(1, quote, item)
