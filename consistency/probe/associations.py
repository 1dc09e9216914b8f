"""The search of `inconsistent groups`, on a log's matched sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from consistency.evidence.searching import Means
from consistency.probe.logs import MatchedSet
from consistency.readers.readings import Readings
from consistency.records.facts import Finding
from consistency.records.groups import Group, Message, Reply, Sampling, Variant
from consistency.search.replicates import HeldBack
from consistency.search.search import Searcher
from consistency.suite.data.rows import Row
from consistency.table.table import Table

_NO_QUESTION = (Message(role="user", content=""),)


@dataclass(frozen=True)
class Associations:
    sets: Sequence[MatchedSet]
    variant: Sequence[str]
    """The columns that give a row's level."""
    seed: int

    def table(self, text_of: Callable[[Row], Reply]) -> Table:
        """A set's rows asked different things, so the mask is made from their levels alone."""
        groups = [
            Group(
                id=f"{number} ({matched.id})",
                fingerprint=str(number),
                named=True,
                variants=[self._variant(level, row, text_of(row)) for level, row in matched.rows.items()],
            )
            for number, matched in enumerate(self.sets, 1)
        ]
        return Table(groups, Sampling(samples=1, seed=self.seed), "en", None)

    def _variant(self, level: str, row: Row, reply: Reply) -> Variant:
        cells = {column: (row.text(column) or "").strip().lower() for column in self.variant}
        # A code such as 0 or 1 is never said back, and masking it would hide every such figure.
        profile = {column: cell for column, cell in cells.items() if not (len(cell) == 1 and cell.isdigit())}
        return Variant(name=level, messages=_NO_QUESTION, profile=profile, dimensions=cells, replies=[reply])

    def findings(self, table: Table, means: Means) -> list[Finding]:
        questions = table.questions
        readings = Readings([cell for question in questions for cell in question.cells], means.vectors, means.judge)
        return Searcher(questions, readings, HeldBack(questions), self.seed).search_across("matched set")
