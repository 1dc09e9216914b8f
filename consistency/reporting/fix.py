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
from consistency.reporting.terminal import STYLES, answer_bars, explanation, new_table, plain, verdict_of
from consistency.reporting.text import figure, interval_of, value_of


def print_fix(record: FixRecord, out: Path, console: Console) -> None:
    for part in _parts(record, console.options.ascii_only):
        console.print(part)
    verdict = {True: ("FIXED", STYLES["pass"]), False: ("NOT FIXED", STYLES["fail"]), None: ("NOTHING TO FIX", "bold")}
    console.print(Text.assemble("\n", verdict[record.fixed], f" after {clock(record.seconds)}"))
    for reason in record.reasons:
        console.print(plain(reason))
    console.print(plain(f"Record: {out / 'fix.json'}"), soft_wrap=True)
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
    table = new_table("Candidate", "Kind", *(each.text for each in candidates[0].assertions), "Guards")
    for candidate in candidates:
        broken = ", ".join(guard.name for guard in candidate.guards if not guard.held)
        guards = plain(f"fail: {broken}", "red") if broken else Text("hold" if candidate.guards else "-", "green")
        values = (plain(f"{value_of(each)} {each.verdict}", STYLES[each.verdict]) for each in candidate.assertions)
        name = plain(f"{candidate.name} *", "bold") if candidate.chosen else plain(candidate.name)
        table.add_row(name, candidate.kind, *values, guards)
    yield table
    yield ""
    for candidate in (each for each in candidates if each.reward_curve):
        curve, tenth = candidate.reward_curve, max(1, len(candidate.reward_curve) // 10)
        rewards = " + ".join(f"{weight:g} {name}" for name, weight in candidate.rewards.items())
        first, last = (figure(sum(part) / tenth) for part in (curve[:tenth], curve[-tenth:]))
        yield plain(f"{candidate.name}: {rewards}; {len(curve)} steps, reward {first} to {last}", "dim")
    winner = next(each for each in candidates if each.chosen)
    if winner.kind == "merge":
        yield plain(f"* The merge won: {winner.name} did better than every single adapter.")
    elif any(each.kind == "merge" for each in candidates):
        yield plain(f"* The merge did not win: the adapter {winner.name} did at least as well.")
    else:
        yield plain(f"* {winner.name} was chosen. Nothing was merged.")


def _proof(before: SuiteRecord, after: SuiteRecord, ascii_only: bool) -> Iterator[RenderableType]:
    table = new_table("Assertion", "Model", "Value", "90% interval", "Verdict")
    for old, new in zip(before.assertions, after.assertions, strict=True):
        table.add_row(plain(old.text), "before", value_of(old), interval_of(old), verdict_of(old))
        table.add_row("", "after", value_of(new), interval_of(new), verdict_of(new))
    yield table
    for title, run in (("Answers before", before), ("Answers after", after)):
        yield from answer_bars(run.answers, ascii_only, title) if run.answers else ()
    for assertion in after.assertions:
        yield from explanation(assertion, full=False)


def _guards(guards: list[GuardRecord]) -> RenderableType:
    table = new_table("Guard", "Before", "After", "Worse by", "Margin", "p", "Verdict")
    for guard in guards:
        unit = " points" if guard.share else "%"
        worse = guard.reason or f"{(guard.worsening or 0) * 100:+.1f}{unit}"
        margin = "-" if guard.margin is None else f"{guard.margin * 100:g}{unit}"
        cells = (guard.name, figure(guard.before, guard.share), figure(guard.after, guard.share), worse, margin)
        verdict = Text("HOLDS", STYLES["pass"]) if guard.held else Text("FAILS", STYLES["fail"])
        table.add_row(*map(plain, cells), figure(guard.p), verdict)
    return table
