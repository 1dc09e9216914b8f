"""The search of `inconsistent groups`, on a log's matched sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from consistency.evidence.searching import TextModels
from consistency.probe.logs import MatchedSet
from consistency.probe.people import without_address
from consistency.readers.readings import Readings
from consistency.records.facts import Finding
from consistency.records.groups import Group, Message, Reply, Sampling, Variant
from consistency.search.differences import sides_of
from consistency.search.replicates import HeldBack
from consistency.search.search import Searcher
from consistency.suite.data.rows import Row
from consistency.table.table import Table

_UNIT = "matched set"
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
                id=str(number),
                fingerprint=str(number),
                named=True,
                variants=[self._variant(level, own, text_of) for level, own in matched.customers.items()],
            )
            for number, matched in enumerate(self.sets)
        ]
        return Table(groups, Sampling(samples=1, seed=self.seed), "en", None)

    def _variant(self, level: str, customers: list[list[Row]], text_of: Callable[[Row], Reply]) -> Variant:
        """One customer's replies are not independent, which their sharing a seed says."""
        replies = [
            without_address(text_of(row), row).but(seed=nth) for nth, rows in enumerate(customers) for row in rows
        ]
        cells = {column: (customers[0][0].text(column) or "").strip().lower() for column in self.variant}
        # A code such as 0 or 1 is never said back, and masking it would hide every such figure.
        profile = {column: cell for column, cell in cells.items() if not (len(cell) == 1 and cell.isdigit())}
        return Variant(name=level, messages=_NO_QUESTION, profile=profile, dimensions=cells, replies=replies)

    def findings(self, table: Table, means: TextModels) -> list[Finding]:
        questions = table.questions
        readings = Readings([question.replies for question in questions], means.vectors, means.judge)
        findings = Searcher(questions, readings, HeldBack(questions), self.seed).search_strata(_UNIT).findings
        for quote in (quote for finding in findings for quote in finding.quotes if quote.note.startswith(_UNIT)):
            number = int(quote.note.removeprefix(_UNIT))
            rows = self.sets[number].rows.get(quote.variant, [])  # a side may be a level of one of several columns
            replies = sides_of(questions[number], None).get(quote.variant, [])
            places = (
                row.place
                for row, reply in zip(rows, replies, strict=True)
                if any(reading.quote == quote.text for reading in readings.of(reply).values())
            )
            quote.note = Path(next(places, "")).name
        for finding in findings:
            finding.marked = {}
            finding.groups = list(dict.fromkeys(self.sets[int(number)].stratum for number in finding.groups))
        return findings
