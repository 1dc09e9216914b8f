"""The report of `consistency compare`: one table of an earlier run and its candidates, for a terminal or as HTML."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from typing import Literal

from rich.console import Console
from rich.rule import Rule
from rich.text import Text

from consistency.records.history import Course
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord, all_compared
from consistency.reporting.cards import Shelf
from consistency.reporting.cases import case_of
from consistency.reporting.history import LEGEND, table_of_history, trend_of
from consistency.reporting.html import page
from consistency.reporting.summary import changes_in, status_of
from consistency.reporting.terminal import STYLES, new_table, plain, table_of
from consistency.reporting.text import counted, figure, labels_of, value_of

Cell = list[tuple[str, str]]
"""Pieces of text, each with a verdict that gives its colour, or ""."""
Decision = Literal["pass", "known", "fail", "skip"]
"""`known` is no regression, in a run that fails."""

_MOST_FINDINGS, _MOST_COURSES = 10, 24
_CHANGES = {
    "worse": ("WORSE", "fail"),
    "better": ("BETTER", "pass"),
    "same": ("within noise", ""),
    None: ("not compared", "skip"),
}


@dataclass(frozen=True)
class Comparison:
    before: RunRecord
    candidates: Mapping[str, RunRecord]
    """By name. Their assertions hold their changes."""
    left_out: Mapping[str, list[str]]
    """By candidate, the assertions that did not pass before, and that it has no result for."""
    history: Sequence[Course]

    @property
    def names(self) -> list[str]:
        return ["Before", *self.candidates]

    def decision(self, name: str) -> tuple[str, Decision]:
        """A candidate must have run all that its rivals ran."""
        run = self.candidates[name]
        assertions = [each for suite in run.suites for each in suite.assertions]
        if regressions := sum(each.regressed for each in assertions):
            return f"REGRESSION in {counted(regressions, 'assertion')}", "fail"
        newly = sum(each.verdict == "fail" and _passed_before(each) for each in assertions)
        if left_out := self.left_out[name]:
            return f"Not everything could be compared. It leaves out what was failing: {', '.join(left_out)}.", "skip"
        if not all_compared(assertions) or len(assertions) < sum(len(rows) for _, rows in self._suites()):
            return "Not everything could be compared.", "skip"
        still = sum(each.verdict == "fail" for each in assertions) - newly
        said = f"{counted(newly, 'assertion')} NEWLY FAILING, by a change that may be noise. " * bool(newly)
        said += "No regression beyond noise." + f" {counted(still, 'assertion')} still failing." * bool(still)
        return said, "known" if newly or still else "pass"

    def runs(self) -> Iterator[tuple[str, str]]:
        for name, run in (("Before", self.before), *self.candidates.items()):
            changed = "; the system message changed" * any(
                each.system_changed for each in run.suites if name != "Before"
            )
            resumed = "; resumed from an earlier run" * any(each.resumed for each in run.suites)
            yield (
                name,
                f"{run.model.spec}, {run.created:%Y-%m-%d %H:%M} UTC{changed}{resumed}"
                + (f"; {labels_of(run)}" if run.labels else ""),
            )

    def _suites(self) -> Iterator[tuple[SuiteRecord, dict[str, dict[str, AssertionRecord]]]]:
        """Each suite, and its assertions by text and candidate."""
        found: dict[str, tuple[SuiteRecord, dict[str, dict[str, AssertionRecord]]]] = {}
        for name, suite in ((name, suite) for name, run in self.candidates.items() for suite in run.suites):
            _, rows = found.setdefault(suite.path or suite.name, (suite, {}))
            for each in suite.assertions:
                rows.setdefault(each.text, {})[name] = each
        return iter(found.values())

    def rows(self) -> Iterator[tuple[str, list[list[Cell]]]]:
        """Each suite's title and rows."""
        for suite, rows in self._suites():
            cells = [
                [
                    [(text, "")],
                    _before(next(iter(each.values()))),
                    *(_after(each.get(name)) for name in self.candidates),
                ]
                for text, each in rows.items()
            ]
            yield f"{suite.name}: {counted(suite.groups, 'question')}", cells

    def changed_findings(self) -> Iterator[str]:
        """The first few that are new, grown or gone."""
        for name, run in self.candidates.items():
            for suite, assertion in ((own, assertion) for own in run.suites for assertion in own.assertions):
                changed = [(str(own.change), own) for own in assertion.findings if own.change in ("new", "grown")]
                changed += [("gone", own) for own in (assertion.change.gone if assertion.change else ())]
                for state, finding in changed[:_MOST_FINDINGS]:
                    grown = f" {status_of(finding)}" * (state == "grown")
                    yield f"{state.upper()} in {name}, {suite.name}: {finding.sentence or finding.claim}{grown}"

    def notes(self) -> Iterator[str]:
        levels = set()
        for name, run in self.candidates.items():
            for each in (each for suite in run.suites for each in suite.assertions):
                levels |= {f"{each.change.level:.2g}"} if each.change else set()
                yield from [f"{name}, {each.text}: {each.change.reason}"] if each.change and each.change.reason else []
            for suite in sorted({each.name for each in self.before.suites} - {each.name for each in run.suites}):
                yield f"Warning: `{suite}` is only in the earlier run, not in {name}."
        shared = f", which allows for {len(self.candidates)} candidates" * (len(self.candidates) > 1)
        yield (
            f"A change counts when its paired p is at most {' or '.join(sorted(levels))}{shared}. "
            "For a `p` assertion, it is the gap itself that is compared."
        )

    def system_changes(self) -> Iterator[tuple[str, str]]:
        earlier = {suite.name: suite.systems for suite in self.before.suites}
        for name, run in self.candidates.items():
            pairs = ((earlier.get(each.name, []), each.systems) for each in run.suites if each.system_changed)
            lines = (["\n".join(filter(None, each)).splitlines() for each in pair] for pair in pairs)
            for diff in dict.fromkeys("\n".join(list(unified_diff(old, new, lineterm=""))[3:]) for old, new in lines):
                yield name, diff


def _passed_before(each: AssertionRecord) -> bool:
    return each.change is not None and each.change.verdict == "pass"


def _before(each: AssertionRecord) -> Cell:
    change = each.change
    return [(f"{figure(change.value, each.share)} {change.verdict}", change.verdict)] if change else []


def _after(each: AssertionRecord | None) -> Cell:
    if each is None or each.change is None:
        return [("not run", "skip")]
    p = f" (p {figure(each.change.p, digits=2)})" * (each.change.p is not None)
    p += f" ({counts})" if (counts := changes_in(each)) else ""
    return [(f"{value_of(each)} {each.verdict}", each.verdict), (", ", ""), _CHANGES[each.change.direction], (p, "")]


def print_comparison(comparison: Comparison, console: Console) -> None:
    for name, run in comparison.runs():
        console.print(plain(f"{name}: {run}"))
    table = new_table("Assertion", "Before", *comparison.candidates)
    for title, rows in comparison.rows():
        table.add_row(plain(title, "bold"))
        for row in rows:
            table.add_row(*(Text.assemble(*(plain(text, STYLES.get(kind, "")) for text, kind in cell)) for cell in row))
    console.print("", table, "")
    for line in comparison.changed_findings():
        console.print(plain(line))
    if history := comparison.history:
        console.print("", table_of(table_of_history(history[:_MOST_COURSES], comparison.names)))
        more = f" The page has {len(history) - _MOST_COURSES} more." * (len(history) > _MOST_COURSES)
        console.print(plain(f"{LEGEND}{more}\n", "dim"))
    for note in comparison.notes():
        console.print(plain(note, "dim"))
    console.print(Rule(style="dim"))
    for name in comparison.candidates:
        words, kind = comparison.decision(name)
        console.print(Text.assemble(plain(f"{name}: "), plain(words, STYLES.get(kind, STYLES["skip"]))))


def comparison_html(comparison: Comparison) -> str:
    """The earlier run's suites come last, and a finding that is gone leads to its replies there."""
    suites = [(f"{suite.name} ({name})", suite) for name, run in comparison.candidates.items() for suite in run.suites]
    changes = (assertion.change for _, suite in suites for assertion in suite.assertions)
    gone = [finding for change in changes if change for finding in change.gone]
    shelves = [Shelf.of(*pair) for pair in suites]
    for suite in comparison.before.suites:
        groups, found = {group.id: group for group in suite.transcript}, (own.findings for own in suite.searches)
        cases = {own.id: case_of(own, "gone", groups) for findings in found for own in findings if own in gone}
        shelves.append(replace(Shelf.of(f"{suite.name} (before)", suite, is_earlier=True), cases=list(cases.values())))
    return page(
        "comparison.html",
        shelves,
        suites=suites,
        comparison=comparison,
        history=table_of_history(comparison.history, comparison.names),
        legend=LEGEND,
        trends=[trend_of(course, comparison.names) for course in comparison.history[:_MOST_COURSES]],
    )
