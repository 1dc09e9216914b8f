"""The terminal report of a fix."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.text import Text

from consistency.records.fix import FixRecord
from consistency.records.run import SuiteRecord
from consistency.reporting.changes import change_tables, system_diff
from consistency.reporting.facts import leading
from consistency.reporting.progress import clock
from consistency.reporting.rows import (
    candidate_tables,
    choice_of,
    guard_tables,
    headline,
    histories_of,
    trained_against,
)
from consistency.reporting.terminal import STYLES, answer_bars, explanation, facts_found, new_table, plain, verdict_of
from consistency.reporting.text import interval_of, value_of


def print_fix(record: FixRecord, path: Path, console: Console) -> None:
    for part in _parts(record, console.options.ascii_only):
        console.print(part)
    verdict = headline(record), STYLES["fail" if record.fixed is False else "pass"]
    console.print(
        Text.assemble(
            "\n",
            verdict,
            f" after {clock(record.seconds)}",
            f" and {record.replies:,} replies" if record.replies else "",
        )
    )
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
    for title, rows in change_tables(record):
        yield from _table(title, rows)
    if record.after is None:
        return
    if diff := system_diff(record):
        yield from _heading("The system message")
        yield from (plain(line, {"+": "green", "-": "red"}.get(line[:1], "dim")) for line in diff)
    for title, rows in candidate_tables(record):
        yield from _table(title, rows)
    training = sum(len(split.training) for split in record.splits.values())
    if histories := list(histories_of(record.candidates)):
        yield from _heading(f"Training, on {training} other questions")
        yield from (plain(line, "dim") for line, _ in histories)
        yield from (plain(f"Against this: {finding}") for finding in trained_against(record.candidates))
    yield plain(choice_of(record.candidates))
    for before, after in zip(record.before.suites, record.after.suites, strict=True):
        yield from _heading(f"Proof: {after.groups} held-out questions of {after.name}")
        yield from _proof(before, after, ascii_only)
    for title, rows in guard_tables(record):
        yield from _table(title, rows)


def _table(title: str, rows: list[list[str]]) -> Iterator[RenderableType]:
    table = new_table(*rows[0])
    for name, *cells in rows[1:]:
        table.add_row(plain(name, "bold" * name.endswith(" *")), *(plain(cell, _style(cell)) for cell in cells))
    yield from _heading(title)
    yield table


def _style(cell: str) -> str:
    verdict = "fail" if cell.startswith("fail: ") else cell.rpartition(" ")[2]
    return STYLES.get({"hold": "pass", "HOLDS": "pass", "FAILS": "fail", "SHOWN": "skip"}.get(verdict, verdict), "")


def _proof(before: SuiteRecord, after: SuiteRecord, ascii_only: bool) -> Iterator[RenderableType]:
    table = new_table("Assertion", "Model", "Value", "90% interval", "Verdict")
    for old, new in zip(before.assertions, after.assertions, strict=True):
        table.add_row(plain(old.text), "before", value_of(old), interval_of(old), verdict_of(old))
        table.add_row("", "after", value_of(new), interval_of(new), verdict_of(new))
    yield table
    for title, run in (("Answers before", before), ("Answers after", after)):
        yield from answer_bars(run.answers, ascii_only, title) if run.answers else ()
    for assertion in leading(after):
        yield from facts_found(assertion, verbose=False)
    for assertion in after.assertions:
        yield from explanation(assertion, full=False, ascii_only=ascii_only)
