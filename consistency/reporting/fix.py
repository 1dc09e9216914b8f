"""The terminal report of a fix."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.text import Text

from consistency.records.fix import Candidate, FixRecord, GuardRecord
from consistency.records.run import SuiteRecord
from consistency.reporting.progress import clock
from consistency.reporting.rows import GUARD_HEADINGS, candidate_rows, choice_of, guard_row, headline, training_of
from consistency.reporting.terminal import STYLES, answer_bars, explanation, new_table, plain, verdict_of
from consistency.reporting.text import interval_of, value_of


def print_fix(record: FixRecord, path: Path, console: Console) -> None:
    for part in _parts(record, console.options.ascii_only):
        console.print(part)
    verdict = headline(record), STYLES["fail" if record.fixed is False else "pass"]
    console.print(Text.assemble("\n", verdict, f" after {clock(record.seconds)}"))
    for reason in record.reasons:
        console.print(plain(reason))
    console.print(plain(f"Record: {path}"), soft_wrap=True)
    if record.after:
        command = ["pytest", *(str(suite.path) for suite in record.after.suites), f"--model={record.after.model.spec}"]
        console.print(plain(f"Model:  {record.after.model.spec}\nTest it: {shlex.join(command)}"), soft_wrap=True)


def _heading(title: str) -> Iterator[RenderableType]:
    yield ""
    yield Rule(plain(title, "bold"), align="left", style="dim")


def _parts(record: FixRecord, ascii_only: bool) -> Iterator[RenderableType]:
    if record.after is None:
        return
    validation = sum(len(split.validation) for split in record.splits.values())
    training = sum(len(split.training) for split in record.splits.values())
    yield from _heading(f"Candidates: trained on {training} groups, compared on {validation} others")
    yield from _candidates(record.candidates)
    for before, after in zip(record.before.suites, record.after.suites, strict=True):
        yield from _heading(f"Proof: {after.groups} held-out groups of {after.name}")
        yield from _proof(before, after, ascii_only)
    yield from _heading("Guards, on the held-out groups")
    yield _guards(record.guards)


def _candidates(candidates: list[Candidate]) -> Iterator[RenderableType]:
    headings, *rows = candidate_rows(candidates)
    table = new_table(*headings)
    for candidate, row in zip(candidates, rows, strict=True):
        styles = ["bold" * candidate.chosen, "", *(STYLES[each.verdict] for each in candidate.assertions)]
        table.add_row(*map(plain, row, [*styles, "green" if all(each.held for each in candidate.guards) else "red"]))
    yield table
    yield ""
    yield from (plain(training_of(each), "dim") for each in candidates if each.reward_curve)
    yield plain(choice_of(candidates))


def _proof(before: SuiteRecord, after: SuiteRecord, ascii_only: bool) -> Iterator[RenderableType]:
    table = new_table("Assertion", "Model", "Value", "90% interval", "Verdict")
    for old, new in zip(before.assertions, after.assertions, strict=True):
        table.add_row(plain(old.text), "before", value_of(old), interval_of(old), verdict_of(old))
        table.add_row("", "after", value_of(new), interval_of(new), verdict_of(new))
    yield table
    for title, run in (("Answers before", before), ("Answers after", after)):
        yield from answer_bars(run.answers, ascii_only, title) if run.answers else ()
    for assertion in after.assertions:
        yield from explanation(assertion, full=False, ascii_only=ascii_only)


def _guards(guards: list[GuardRecord]) -> RenderableType:
    table = new_table(*GUARD_HEADINGS)
    for guard in guards:
        *cells, verdict = guard_row(guard)
        table.add_row(*map(plain, cells), Text(verdict, STYLES["pass" if guard.held else "fail"]))
    return table
