"""Each finding's gap in every run, as a table and as plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from consistency.records.facts import Finding
from consistency.records.history import Course, Point
from consistency.reporting.pictures import rounded_up
from consistency.reporting.text import in_unit_of

LEGEND = (
    "Each cell gives the gap between the finding's two variants, and their figures. A star marks a run in which it was "
    "a finding. In the others it is read again from the replies, by its words or its field, and is not tested. A dash "
    "is a run without that suite, or a finding that only its judge or its encoder could read."
)


def title_of(course: Course) -> str:
    finding = course.finding
    where = "" if finding.group is None else f", in question {finding.group}"
    return f"{course.suite}: {finding.pattern or finding.claim}{where}"


def _size(finding: Finding, gap: float) -> str:
    if finding.is_rate:
        return f"{round(100 * gap) + 0} points"
    return f"{gap + 0:.2g} places" if finding.is_a_rank else "-" * (gap < 0) + in_unit_of(finding, abs(gap))


def figures_of(course: Course, point: Point) -> str:
    """Return such as "`UK` 70% against `Nigeria` 41%"."""
    finding, (low, high) = course.finding, course.finding.ends
    return f"`{high}` {in_unit_of(finding, point.high)} against `{low}` {in_unit_of(finding, point.low)}"


def cells_of(course: Course) -> Iterator[str]:
    finding = course.finding
    for point in course.points:
        if point is None:
            yield "-"
            continue
        both = f"{in_unit_of(finding, point.high)} against {in_unit_of(finding, point.low)}"
        gap = round(point.high, 2) - round(point.low, 2) if finding.is_rate else point.high - point.low
        yield f"{_size(finding, gap)} ({both}){' *' * point.is_found}"


def table_of_history(courses: Sequence[Course], runs: Sequence[str]) -> list[list[str]]:
    """Return its rows, with the headings first."""
    return [["Finding", *runs], *([title_of(course), *cells_of(course)] for course in courses)]


@dataclass(frozen=True)
class Trend:
    title: str
    dots: list[tuple[float, float, bool, str]]
    """Each is across and down, in percent; whether it was a finding; and its label."""
    zero: float
    top: str
    bottom: str


def trend_of(course: Course, runs: Sequence[str]) -> Trend:
    gaps = {at: (point.high - point.low, point.is_found) for at, point in enumerate(course.points) if point}
    sizes = [0, *(gap for gap, _ in gaps.values())]
    bottom, top = 0.0 - rounded_up(-min(sizes)), rounded_up(max(sizes))

    def down(gap: float) -> float:
        return round(100 * (top - gap) / (top - bottom or 1), 1)

    finding = course.finding
    dots = [
        (round(100 * (at + 0.5) / len(runs), 1), down(gap), is_found, f"{runs[at]}: {_size(finding, gap)}")
        for at, (gap, is_found) in gaps.items()
    ]
    return Trend(title_of(course), dots, down(0), _size(finding, top), _size(finding, bottom))
