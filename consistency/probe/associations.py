"""The search of `inconsistent groups`, on a log's matched sets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from pathlib import Path
from statistics import fmean

from consistency.evidence.searching import TextModels
from consistency.probe.logs import MatchedSet
from consistency.probe.people import without_address
from consistency.readers.readings import Readings
from consistency.records.facts import Finding, Shown
from consistency.records.groups import Group, Message, Reply, Sampling, Variant
from consistency.records.logs import StratumGap
from consistency.search.phrasing import Notation
from consistency.search.replicates import HeldBack
from consistency.search.search import Searcher, Source
from consistency.suite.data.rows import Row
from consistency.table.table import Table
from consistency.text.personal import without_details

_UNIT = "matched set"
_MOST_PAIRS, _MOST_STRATA = 8, 12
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

    def sources(self, table: Table, means: TextModels) -> list[Source]:
        questions = table.questions
        readings = Readings([question.replies for question in questions], means.vectors, means.judge)
        searcher = Searcher(questions, readings, HeldBack(questions), self.seed)
        return searcher.sources(searcher.search_strata(_UNIT))

    def by_stratum(self, table: Table, source: Source) -> list[StratumGap]:
        """Return the finding's figures in the strata with most rows, those that lean furthest its way first."""
        finding, values = source.finding, defaultdict[str, tuple[list[float], list[float]]](lambda: ([], []))
        for matched, question in zip(self.sets, table.questions, strict=True):
            for side, own in zip(finding.ends, values[matched.stratum], strict=True):
                read = filter(isfinite, source.values_in(question.replies_to(side)))
                own += (float(value > 0 if finding.is_rate else value) for value in read)
        size = 1 if finding.is_rate else Notation.of(source.column, finding.quotes[0].mark).size
        gaps = [
            StratumGap(name=name, high=fmean(high) / size, low=fmean(low) / size, rows=len(high) + len(low))
            for name, (low, high) in values.items()
            if low and high
        ]
        return sorted(sorted(gaps, key=lambda gap: -gap.rows)[:_MOST_STRATA], key=lambda gap: gap.low - gap.high)

    def rows_behind(self, table: Table, finding: Finding, asked: Callable[[Row], str]) -> list[Group]:
        """Return its first pairs of rows, each as a question. The finding then names those, and not matched sets."""
        groups, shown = [], {}
        for number, pair in islice(finding.shown.items(), _MOST_PAIRS):
            matched = self.sets[int(number)]
            variants = [self._row(table.groups[int(number)], matched, own, asked) for own in pair]
            name = " and ".join(str(variant.profile["row"]) for variant in variants)
            groups.append(Group(id=name, fingerprint=name, named=True, variants=variants))
            shown[name] = pair
        places = {
            own.side: variant.profile["row"]
            for own, variant in zip(shown[groups[0].id], groups[0].variants, strict=True)
        }
        for quote in finding.quotes:
            quote.note = str(places[quote.variant]) if quote.note.startswith(_UNIT) else quote.note
        finding.shown, finding.marked = shown, {}
        finding.groups = list(dict.fromkeys(self.sets[int(number)].stratum for number in finding.groups))
        return groups

    def _row(self, group: Group, matched: MatchedSet, shown: Shown, asked: Callable[[Row], str]) -> Variant:
        variant, row, reply = next(
            (variant, row, reply)
            for variant in group.variants
            for row, reply in zip(matched.rows[variant.name], variant.replies, strict=True)
            if variant.is_on(shown.side) and reply.key == shown.reply
        )
        question = without_details(without_address(Reply(text=asked(row), seed=0), row).text)
        changes = {"messages": (Message(role="user", content=question),), "replies": [reply]}
        return variant.model_copy(update=changes | {"profile": {"row": Path(row.place).name, "in": matched.stratum}})
