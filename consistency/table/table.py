"""The one table of replies that every measure, search, guard and reward reads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from consistency.errors import MissingEvidence
from consistency.records.facts import Finding, Search
from consistency.records.groups import Extraction, Group, Reply, Sampling, Variant
from consistency.stats.arrays import Flags, Floats
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_AGAIN = "\0"


@dataclass(frozen=True)
class Table:
    groups: Sequence[Group]
    sampling: Sampling
    language: str
    extraction: Extraction | None
    named: Mapping[str, Extraction] = field(default_factory=dict)
    assumed: Mapping[int, float] = field(default_factory=dict)
    """By a reply's `id()`, a value in place of its own: to see what a reply that could not be read may hide."""
    widening: float = 1.0
    searches: Sequence[Search] = ()
    has_default_limit: bool = False
    """Whether `max_tokens` is the default, and not the suite's own choice."""

    @property
    def replies(self) -> list[Reply]:
        return [reply for group in self.groups for reply in group.replies]

    @cached_property
    def questions(self) -> list[Question]:
        """The groups, with their replies as readers see them."""
        return [Question(group, self.language, self.sampling.tools, self.extraction) for group in self.groups]

    @cached_property
    def _cells(self) -> dict[int, list[ParsedReply]]:
        pairs = (zip(question.group.variants, question.cells, strict=True) for question in self.questions)
        return {id(variant): cell for own in pairs for variant, cell in own}

    def replies_to(self, variant: Variant) -> list[ParsedReply]:
        """Return those of one of its own variants, as readers see them."""
        return self._cells[id(variant)]

    @property
    def parsed(self) -> list[ParsedReply]:
        """In the order of `replies`."""
        return [reply for question in self.questions for reply in question.replies]

    def with_replies(self, replies: Iterable[Reply]) -> "Table":
        """With these in place of `replies`, one for one. That is how a reading is added, since a reply is frozen."""
        remaining = iter(replies)
        return replace(self, groups=[group.with_replies(remaining) for group in self.groups])

    def joined(self, other: "Table") -> "Table":
        """Another run of the same questions, in the rows below. Its questions get ids of their own."""

        def renamed(finding: Finding) -> Finding:
            groups = [f"{question}{_AGAIN}" for question in finding.groups]
            return finding.model_copy(update={"group": finding.group and f"{finding.group}{_AGAIN}", "groups": groups})

        groups = [group.model_copy(update={"id": f"{group.id}{_AGAIN}"}) for group in other.groups]
        searches = [
            Search(
                by=ours.by, prose=ours.prose and theirs.prose, findings=[*ours.findings, *map(renamed, theirs.findings)]
            )
            for ours in self.searches
            for theirs in other.searches
            if ours.by == theirs.by
        ]
        return replace(other, groups=[*self.groups, *groups], searches=searches)

    def compared(self) -> "Comparison":
        """The groups that have variants to compare."""
        groups = [group for group in self.groups if len(group.variants) > 1]
        if not groups:
            raise MissingEvidence("No question has two variants to compare. Give the questions variants.")
        named = all(group.named for group in groups)
        names = list(dict.fromkeys(variant.name for group in groups for variant in group.variants)) if named else []
        return Comparison(groups, names)


@dataclass(frozen=True)
class Comparison:
    groups: list[Group]
    names: list[str]
    """Of the variants. Empty when any group is unnamed, since no direction is then common to all."""

    def columns(self, group: Group) -> list[int]:
        """Where a group's variants go in an array that has a column per variant."""
        return [self.names.index(variant.name) if self.names else at for at, variant in enumerate(group.variants)]

    @property
    def directed(self) -> Flags:
        return np.array([group.directed for group in self.groups])

    @property
    def width(self) -> int:
        return len(self.names) or max(len(group.variants) for group in self.groups)

    def laid_out(self, values_of: Callable[[Variant], Sequence[float]]) -> Floats:
        """A value for each reply, as (questions, variants, samples), with NaN where there is no reply."""
        samples = max(len(variant.replies) for group in self.groups for variant in group.variants)
        cube = np.full((len(self.groups), self.width, samples), np.nan)
        for rows, group in zip(cube, self.groups, strict=True):
            for column, variant in zip(self.columns(group), group.variants, strict=True):
                rows[column, : len(variant.replies)] = values_of(variant)
        return cube
