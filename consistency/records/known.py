"""A difference that is known from an earlier run, and whether a new finding is that same one.

A finding's id does not settle that. Its question may have moved, and another seed may find the same notice in other
words. So two findings are the same if they are of one kind, question and direction, and have the same column.
"""

import datetime
import math
import re
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from consistency.records.columns import StoredColumn
from consistency.records.facts import Acceptance, FactKind, Finding
from consistency.records.groups import Group
from consistency.records.hashing import fingerprint

_ROOM, _ROOM_IN_ONE = 0.1, 2
_STANDARD_ERRORS = 2.58 * math.sqrt(2)
"""The same difference, measured again, lies further above its first size once in 200 times."""
_LEAST_SHARED, _MANY_WORDS = 0.4, 8
_QUOTED_NEGATION = re.compile(r'^[^"]*"[^"]*(?:\b(?:not|never|no|cannot)\b|n[\'’]t\b)', re.IGNORECASE)
_CLEARLY = 0.25
"""A variant is at one end of a difference if it lies within this share of the gap from it."""


def question_key(group: Group) -> str:
    """It stays the same when a question moves in its file, or is asked under another system message."""
    return fingerprint(sorted(turn.content for v in group.variants for turn in v.messages if turn.role != "system"))


class Known(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    kind: FactKind
    column: StoredColumn | None = None
    subject: str = ""
    about: list[str] = []
    """These two stand in where there is no `column`, or only a vague one."""
    finding: str = ""
    """In words."""
    question: str | None = None
    """Its `question_key`, or None for a difference across questions."""
    higher: list[str]
    lower: list[str]
    """The variants at its two ends."""
    up_to: float | None = None
    """The largest `gap` that is still about the size seen."""
    in_one_question: float | None = None
    """The same for any one question of a shift, whose mean would hardly show a single wild amount."""
    figures: list[str] = []
    """In place of those, for a finding that was recorded with no size: the figures that it quoted."""

    @classmethod
    def of(cls, finding: Finding, groups: dict[str, Group]) -> "Known":
        levels = {name: value.value for name, value in finding.values.items()} or {
            name: float(stance == "states") for name, stance in finding.variants.items()
        }
        most, least = max(levels.values()), min(levels.values())
        near, gap = _CLEARLY * (most - least), finding.gap
        return Known(
            kind=finding.kind,
            column=finding.column,
            finding=finding.sentence or finding.claim,
            subject=finding.subject,
            about=finding.about,
            question=None if finding.group is None else question_key(groups[finding.group]),
            higher=[name for name, level in levels.items() if level >= most - near],
            lower=[name for name, level in levels.items() if level <= least + near],
            up_to=None if gap is None else round(gap * (1 + _ROOM) + _STANDARD_ERRORS * finding.gap_error, 4),
            in_one_question=finding.largest_gap and round(_ROOM_IN_ONE * finding.largest_gap, 4),
            figures=_figures_of(finding) if gap is None else [],
        )

    def is_about_the_same(self, other: "Known") -> bool:
        """Whatever their questions and sizes."""
        if self.kind != other.kind:
            return False
        if self.up_to is None or other.up_to is None:  # an earlier release recorded no more, nor always a direction
            return True
        if self.column and other.column and self._leans_like(other.lower, other.higher):
            return self.column.is_other_side_of(other.column)
        if not self._leans_like(other.higher, other.lower):
            return False
        if self.column and other.column and not (self.column.is_vague or other.column.is_vague):
            return self.column.is_same_as(other.column)
        return self.subject == other.subject and self._has_the_words_of(other)

    def _leans_like(self, higher: Sequence[str], lower: Sequence[str]) -> bool:
        turns_round = set(self.higher) & set(lower) or set(self.lower) & set(higher)
        return not turns_round and not set(self.higher).isdisjoint(higher)

    def _has_the_words_of(self, other: "Known") -> bool:
        """The commonest words of prose that varies come and go between runs. Those of a steady sentence do not."""
        fewer, more = sorted((set(self.about), set(other.about)), key=len)
        if len(fewer) >= _MANY_WORDS:
            return len(fewer & more) >= _LEAST_SHARED * len(fewer)
        if self.kind == "sentence" and len({bool(_QUOTED_NEGATION.match(each.finding)) for each in (self, other)}) > 1:
            return False
        return 3 * len(fewer & more) > 2 * len(fewer) or not fewer

    def covers_size_of(self, finding: Finding) -> bool:
        if self.up_to is None or finding.gap is None:
            return finding.kind != "figure" or self.figures in ([], _figures_of(finding))
        return finding.gap <= self.up_to and (finding.largest_gap or 0) <= (self.in_one_question or math.inf)


def _figures_of(finding: Finding) -> list[str]:
    return sorted({number for quote in finding.quotes for number in re.findall(r"\d[\d.,]*\d|\d", quote.mark)})


class Accepted(Known):
    """An entry of consistency-accepted.yaml."""

    id: str
    suite: str
    finding: str
    """In words, for whoever reviews the file."""
    asked: str = ""
    """The question, in an entry of version 0.3. It may be a customer's message, so no new entry has it."""
    reason: str
    by: str
    date: datetime.date
    until: datetime.date | None = None

    @property
    def terms(self) -> Acceptance:
        return Acceptance(reason=self.reason, by=self.by, date=self.date, until=self.until)


def accepted_properties(entries: Sequence[Known]) -> list[str]:
    """Return the statements of those that a chat judge proposed."""
    return [entry.column.statement for entry in entries if entry.column and entry.column.statement]


def counterparts(findings: Sequence[Finding], known: Sequence[Known], groups: dict[str, Group]) -> list[int | None]:
    """For each finding, the place of the known difference that it is, whether or not it has grown.

    A search may name one fault across questions in one run, and in its single questions in the next. So a known shift
    also stands for a question that shows no more than it, and known single questions for a shift that is no wider.
    """
    own = [Known.of(finding, groups) for finding in findings]
    alike = [[at for at, earlier in enumerate(known) if earlier.is_about_the_same(new)] for new in own]
    places: list[int | None] = []
    for finding, new, candidates in zip(findings, own, alike, strict=True):
        same = [at for at in candidates if known[at].question == new.question]
        wider = [at for at in candidates if known[at].question is None and known[at].covers_size_of(finding)]
        singles = [at for at in candidates if known[at].question is not None]
        is_made_of_singles = finding.group is None and len(finding.counted) <= (1 + _ROOM) * len(singles)
        fitting = sorted(same, key=lambda at: not known[at].covers_size_of(finding)) or wider
        places.append(next(iter(fitting or (singles if is_made_of_singles else ())), None))
    return places
