"""Each finding's gap in every run, also in those in which it was no finding."""

from collections.abc import Sequence

from consistency.records.facts import Finding
from consistency.records.history import Course, Point
from consistency.records.known import Known, counterparts, question_key
from consistency.records.run import RunRecord, SuiteRecord
from consistency.runs.pairing import is_same_suite
from consistency.runs.saved import evidence_of
from consistency.search.rereading import Rereader

_FAITHFUL = 0.7
"""A finding is read in other runs only if that shows so much of its gap in its own."""


def history_of(runs: Sequence[RunRecord]) -> list[Course]:
    """Return the findings of all these runs, each once, those across questions first."""
    courses = [course for line in _lines_of(runs) for course in _courses([line.get(at) for at in range(len(runs))])]
    return sorted(courses, key=lambda course: course.finding.group is not None)


def _lines_of(runs: Sequence[RunRecord]) -> list[dict[int, SuiteRecord]]:
    """Return each suite's records, by run. Two suites of one run stay two, however many questions they share."""
    lines: list[dict[int, SuiteRecord]] = []
    for at, run in enumerate(runs):
        names = {suite.name for line in lines for suite in line.values()}
        for suite in sorted(run.suites, key=lambda suite: suite.name not in names):
            alike = [line for line in lines if at not in line and is_same_suite(line[max(line)], suite)]
            if alike:
                max(alike, key=lambda line: line[max(line)].name == suite.name)[at] = suite
            else:
                lines.append({at: suite})
    return lines


def _findings(suite: SuiteRecord) -> list[Finding]:
    found = (finding for own in suite.assertions for finding in (*own.findings, *own.accepted) if finding.values)
    return list({finding.id: finding for finding in found}.values())


def _courses(suites: Sequence[SuiteRecord | None]) -> list[Course]:
    """`suites` are one suite in each run, or None where it was not run."""
    known: list[Known] = []
    found: list[dict[int, Finding]] = []
    for at, suite in enumerate(suites):
        findings, groups = (_findings(suite), {own.id: own for own in suite.transcript}) if suite else ([], {})
        for finding, place in zip(findings, counterparts(findings, known, groups), strict=True):
            own = Known.of(finding, groups)
            if place is None or at in found[place] or known[place].question != own.question:
                known.append(own)
                found.append({at: finding})
            else:
                found[place][at] = finding
    readers = [Rereader(evidence_of(suite)) if suite else None for suite in suites] if found else []
    return [_course(own, by_run, suites, readers) for own, by_run in zip(known, found, strict=True)]


def _course(
    known: Known, found: dict[int, Finding], suites: Sequence[SuiteRecord | None], readers: Sequence[Rereader | None]
) -> Course:
    first, finding = next(iter(found.items()))
    low, high = finding.ends

    def read(at: int) -> Point | None:
        suite, reader = suites[at], readers[at]
        if not (suite and reader):
            return None
        questions = {own.id for own in suite.transcript if known.question in (None, question_key(own))}
        means = reader.means(finding, questions)
        return means and Point(means[0], means[1], is_found=False)

    def recorded(own: Finding) -> Point | None:
        """A later run may name the same difference by what the other side gets instead."""
        if own.ends != (low, high):
            return None
        return Point(own.values[high].value, own.values[low].value, is_found=True)

    again, size = read(first), finding.values[high].value - finding.values[low].value
    # An amount is recorded in the unit of its example, and read in its column's own.
    unit = 1 if finding.is_rate or not (again and again.high) else finding.values[high].value / again.high
    is_faithful = again is not None and unit * (again.high - again.low) >= _FAITHFUL * size
    points = []
    for at in range(len(suites)):
        point = recorded(found[at]) if at in found else None
        if point is None and is_faithful and (own := read(at)):
            point = Point(unit * own.high, unit * own.low, is_found=at in found)
        points.append(point)
    home = suites[first]
    assert home
    return Course(home.name, finding, points)
