"""How a reply turned out: its recorded scores, and whether it is in the language that was asked for."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import pstdev

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope, reader
from consistency.table.parsed import ParsedReply
from consistency.text.languages.detecting import name_of

RECORDED, A_LANGUAGE = "recorded", "the language"
_LEAST_SPREADS = 0.1
"""A gap in a score of less than so many of its standard deviations is no finding."""


class RecordedScores(Reader):
    """A score that is only ever 0 or 1 is a flag, and is compared as a rate."""

    scope = Scope.ALL

    def __init__(self) -> None:
        self._columns: dict[str, Column] = {}

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        seen: dict[str, list[float]] = defaultdict(list)
        for reply in (reply for own in prompts for reply in own):
            for name, value in reply.reply.scores.items():
                seen[name].append(value)
        for name, values in seen.items():
            scale = Scale.CHOICE if set(values) <= {0, 1} else Scale.LEVEL
            least_gap = _LEAST_SPREADS * pstdev(values) * (scale is Scale.LEVEL)
            self._columns[name] = Column("field", Family.OUTCOMES, scale, name, RECORDED, least_gap=least_gap)

    def cells(self, reply: ParsedReply) -> Cells:
        for name in self._columns.keys() & reply.reply.scores.keys():
            yield self._columns[name], Reading(reply.reply.scores[name], f"{name}: {reply.reply.scores[name]:g}")


@reader(Scope.MEANING)
def read_language(reply: ParsedReply) -> Cells:
    """Where nothing in the prompts calls for it, to answer one variant in another language is a difference."""
    if not reply.shares_language and not reply.languages.are_chosen:
        column = Column("property", Family.RULES, Scale.PRESENCE, A_LANGUAGE, name_of(reply.language))
        yield column, Reading(1, reply.opening, column.key)
