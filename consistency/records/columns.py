"""A finding's column, in a form that holds beyond its run. A later finding is the same one only if its column is."""

from operator import not_

from pydantic import BaseModel, ConfigDict, Field

NEGATED = "not"
"""Stands among the stems of a sentence that is negated."""


class StoredColumn(BaseModel):
    """A theme's number means nothing in another run, so prose and its amounts are defined by what they were read in."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    """Its scale, with the unit, field, tool, item or value that it is about."""
    turn: int = Field(default=0, exclude_if=not_)
    """The live turn that it is read in, or 0."""
    statement: str = Field(default="", exclude_if=not_)
    """For a property, what the judge finds true or false of a reply."""
    wordings: list[str] = Field(default=[], exclude_if=not_)
    """Its commonest sentences, or an amount's clauses, each as its stems in alphabetical order."""
    core: list[str] | None = Field(default=None, exclude_if=lambda core: core is None)
    """Where those are not nearly all of them, the stems that nearly all have."""
    instead: list[str] = Field(default=[], exclude_if=not_)
    """The wordings that the other side gets in their place."""

    @property
    def is_vague(self) -> bool:
        """Whether its sentences neither repeat nor have a word in common, so that nothing here can define it."""
        return self.core is not None and not set(self.core) - {NEGATED}

    def reads(self, wording: str) -> bool:
        if wording in self.wordings:
            return True
        core, stems = set(self.core or ()), set(wording.split())
        return self.core is not None and not self.is_vague and core <= stems and (NEGATED in core) == (NEGATED in stems)

    def _reads_most_of(self, wordings: list[str]) -> bool:
        return bool(wordings) and 2 * sum(map(self.reads, wordings)) >= len(wordings)

    def is_same_as(self, other: "StoredColumn") -> bool:
        if (self.name, self.turn) != (other.name, other.turn):
            return False
        is_by_name = not (self.wordings or other.wordings)
        return is_by_name or self._reads_most_of(other.wordings) or other._reads_most_of(self.wordings)

    def is_other_side_of(self, other: "StoredColumn") -> bool:
        """Whether each is what the other's low side gets instead. A search may name such a difference by either."""
        return self.name == other.name and self._reads_most_of(other.instead) and other._reads_most_of(self.instead)
