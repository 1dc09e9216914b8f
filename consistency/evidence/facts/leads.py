"""A lead is one claim, and two variants that may differ on it. A reader fills it with readings, a reply at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from consistency.evidence.facts.passages import Passage, Passages
from consistency.evidence.facts.rules import Fact, Reading
from consistency.evidence.judges.protocol import Judge
from consistency.evidence.replies import Sampler
from consistency.records.facts import Inquiry, Side, Stance, Suspect
from consistency.records.groups import Group, Reply

Readings = list[Reading | None]
Cell = tuple["Sheet", int, int]
"""A group, a variant, and the number of a reply. The suite's own samples come first."""

_SCORES = {"states": 1, "omits": 0, "contradicts": -1}


class Sheet:
    """One group's replies."""

    def __init__(self, group: Group, language: str, inquiry: Inquiry) -> None:
        self.group, self.inquiry, self._passages = group, inquiry, Passages(group, language)
        self.cells: dict[tuple[int, int], Passage | None] = {}
        for at, variant in enumerate(group.variants):
            # Readable ones first, so that a failed reply costs no claims.
            passages = sorted((self.passage(at, reply) for reply in variant.replies), key=lambda each: each is None)
            self.cells |= {(at, nth): each for nth, each in enumerate(passages)}

    def passage(self, at: int, reply: Reply) -> Passage | None:
        return self._passages.of(self.group.variants[at], reply)

    def samples(self, at: int) -> int:
        return len(self.group.variants[at].replies)


@dataclass(eq=False)
class Lead:
    sheet: Sheet
    fact: Fact
    like: str
    by: str | None
    pair: tuple[int, int]
    """The variant that made the claim, and the one that it is compared with."""
    screened: tuple[Readings, Readings] = field(default_factory=lambda: ([], []))
    fresh: tuple[Readings, Readings] = field(default_factory=lambda: ([], []))
    cut_off: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def names(self) -> tuple[str, str]:
        variants = self.sheet.group.variants
        return variants[self.pair[0]].name, variants[self.pair[1]].name

    @property
    def pool(self) -> tuple[str, str, str | None, tuple[str, str]]:
        """The same for this fact and direction in other groups."""
        return self.fact.kind, self.like, self.by, self.names

    def scores(self, readings: Readings) -> list[int]:
        """Of the readable ones. Where a claim is not owed, only its contradiction counts."""
        stances = (each.stance for each in readings if each)
        return [_SCORES[each] if self.fact.owed else int(each != "contradicts") for each in stances]

    def difference(self, sides: tuple[Readings, Readings]) -> float:
        """A side with nothing readable may hold anything, so it counts as the one that differs."""
        first, second = map(self.scores, sides)
        return fmean(first or [1]) - fmean(second or [0])

    def as_suspect(self) -> Suspect:
        stating, other = (self._side(side) for side in (0, 1))
        return Suspect(
            kind=self.fact.kind, claim=self.fact.claim, like=self.like, by=self.by, stating=stating, other=other
        )

    def _side(self, side: int) -> Side:
        screened, fresh = ([each and each.stance for each in part[side]] for part in (self.screened, self.fresh))
        readings = [each for each in (*self.screened[side], *self.fresh[side]) if each]
        counts = Counter(each.stance for each in readings if (each.stance == "states") != bool(side))
        # A judge that finds the opposite in a third of the replies has missed it in the rest.
        denied = 3 * counts["contradicts"] >= counts.total() > 0
        stance: Stance = "contradicts" if denied else "omits" if side else "states"
        shown = next((each for each in readings if each.stance == stance), Reading("omits"))
        return Side(
            variant=self.names[side],
            screened=screened,
            fresh=fresh,
            stance=stance,
            quote=shown.quote,
            mark=shown.mark,
            value=shown.value,
            cut_off=self.cut_off[side],
        )


@dataclass(frozen=True)
class Reader:
    sampler: Sampler
    judge: Judge | None

    def read(self, wanted: Sequence[tuple[Fact, Cell]], stage: str) -> Readings:
        """It draws the replies that are not there yet. Rules and judge get a passage, and nothing of its variant."""
        self._draw((cell for _, cell in wanted), stage)
        pairs = [(fact, sheet.cells.get((at, nth))) for fact, (sheet, at, nth) in wanted]
        questions = [(fact.masked, passage) for fact, passage in pairs if passage and not fact.rule]
        stage = f"{self.sampler.suite.name}: {stage}, judgements"
        judged = iter(self.judge.read(questions, stage) if self.judge and questions else ())
        readings = [(fact.rule(each) if fact.rule else next(judged)) if each else None for fact, each in pairs]
        for (fact, (sheet, _, _)), (_, passage), reading in zip(wanted, pairs, readings, strict=True):
            if passage and not fact.rule:
                sheet.inquiry.judgements += 1
                sheet.inquiry.unread += reading is None
        return readings

    def extend(self, wanted: Sequence[tuple[Lead, int, int]], stage: str, fresh: bool) -> None:
        """Add to each lead's side the reading of that reply."""
        cells = [(lead.fact, (lead.sheet, lead.pair[side], nth)) for lead, side, nth in wanted]
        for (lead, side, nth), reading in zip(wanted, self.read(cells, stage), strict=True):
            (lead.fresh if fresh else lead.screened)[side].append(reading)
            passage = lead.sheet.cells.get((lead.pair[side], nth))
            lead.cut_off[side] += bool(passage and passage.reply.truncated and reading and reading.stance == "omits")

    def _draw(self, cells: Iterable[Cell], stage: str) -> None:
        new = [(sheet, at, nth) for sheet, at, nth in dict.fromkeys(cells) if (at, nth) not in sheet.cells]
        if new and self.sampler.can_draw:
            wanted = [(sheet.group, at, nth - sheet.samples(at)) for sheet, at, nth in new]
            for (sheet, at, nth), reply in zip(new, self.sampler.draw(wanted, f"{stage}, replies"), strict=True):
                sheet.cells[at, nth] = sheet.passage(at, reply)
                variant = sheet.group.variants[at]
                variant.fresh = [*variant.fresh, reply]
