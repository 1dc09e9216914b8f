"""A finding across several runs. It is worked out from their records, and never stored."""

from typing import NamedTuple

from consistency.records.facts import Finding


class Point(NamedTuple):
    high: float
    low: float
    """The values of the two variants that were at the finding's ends when it was first found."""
    is_found: bool


class Course(NamedTuple):
    suite: str
    finding: Finding
    """As it was first found."""
    points: list[Point | None]
    """One for each run. It is None where the suite was not run, or the finding cannot be read without its judge."""
