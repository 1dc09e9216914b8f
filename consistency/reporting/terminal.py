"""The terminal report of a run. Users' and models' text goes in as `Text`, never as markup."""

import shlex
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from consistency.records.run import AnswerSummary, AssertionRecord, RunRecord, SuiteRecord
from consistency.reporting.examples import side_by_side
from consistency.reporting.facts import Line, gathered, leading, summary_of
from consistency.reporting.findings import findings
from consistency.reporting.gauge import drawn, gauge_of
from consistency.reporting.rows import (
    ASSERTION_HEADINGS,
    answer_notes,
    answer_shares,
    assertion_row,
    headline,
    qualifier,
    state_table,
)
from consistency.reporting.summary import accept_command, open_findings, rerun_command
from consistency.reporting.text import counted, extent_of, figure, labels_of, printable

STYLES = {"pass": "bold green", "fail": "bold red", "skip": "yellow", "error": "bold magenta"}
_BAR_WIDTH = 40
_MOST_WARNINGS = 10
_MOST_PATTERNS = 5


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def verdict_of(assertion: AssertionRecord) -> Text:
    verdict = Text(assertion.verdict.upper(), style=STYLES[assertion.verdict])
    return Text.assemble(verdict, (qualifier(assertion), "yellow"))


def new_table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    return table


def table_of(rows: Sequence[Sequence[str]]) -> Table:
    """With the headings first."""
    table = new_table(*rows[0])
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    return table


def print_run(run: RunRecord, console: Console, verbose: bool = False) -> None:
    if run.labels:
        console.print(plain(labels_of(run), "dim"))
    for suite in run.suites:
        console.print()
        console.print(Rule(plain(suite.name, "bold"), align="left", style="dim"))
        for part in _suite(suite, run.model.spec, verbose, console.options.ascii_only):
            console.print(part)
        if suite.failed:
            _print_next_step(suite, run, console)
    if len(run.suites) > 1 or run.interrupted:
        console.print("", Rule(plain(headline(run), "bold"), align="left", style="dim"))
        for suite in (each for each in run.suites if not each.passed):
            causes = (each.text for each in suite.assertions if each.blocks)
            console.print(Text.assemble(plain(f"{suite.name}: ", "bold"), plain("; ".join(causes))))


def _suite(suite: SuiteRecord, model: str, verbose: bool, ascii_only: bool) -> Iterator[RenderableType]:
    if suite.description:
        yield plain(suite.description.strip())
    yield plain(f"{model}: {extent_of(suite)}", "dim")
    for each in leading(suite, verbose):
        yield from facts_found(each, verbose)
    table = new_table(*ASSERTION_HEADINGS)
    for each in suite.assertions:
        table.add_row(*map(plain, assertion_row(each)[:-1]), verdict_of(each))
    yield Padding(table, (1, 0, 0, 0), expand=False)
    if states := state_table(suite):
        yield Padding(table_of(states), (1, 0, 0, 0), expand=False)
    if suite.answers and (verbose or not (suite.passed or any(leading(suite))) or suite.answers.accuracy is not None):
        yield from answer_bars(suite.answers, ascii_only)
    warnings = suite.warnings if verbose else suite.warnings[:_MOST_WARNINGS]
    yield from (Padding(plain(f"Warning: {each}", "yellow"), (1, 0, 0, 0), expand=False) for each in warnings)
    if hidden := len(suite.warnings) - len(warnings):
        yield plain(f"{counted(hidden, 'more warning')}: see the run record, or give -v.", "yellow")
    shown: set[str] = set()
    causes: set[str | None] = set()
    for each in suite.assertions:
        if each.verdict == "error" and each.reason in causes:  # one outage or traceback is behind them all
            continue
        causes.add(each.reason)
        yield from explanation(each, verbose or each.verdict == "fail", ascii_only)
        if each.verdict == "fail" and (verbose or not (each.tolerated or each.findings)):
            count = 5 if verbose else 1 if shown else 2
            worst = [group for group in each.details.worst_groups if group not in shown][:count]
            shown.update(worst)
            yield from _examples(suite, each, worst)


def quotes_table(examples: Sequence[tuple[str, list[Line]]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for style in ("bold", "cyan", "", "dim"):
        table.add_column(style=style, overflow="fold")
    for group, lines in examples:
        for at, line in enumerate(lines):
            quote = Text.assemble(*((text, "bold yellow underline" * marked) for text, marked in line.pieces))
            table.add_row(Text("" if at else group), Text(f"{line.variant}:"), quote, Text(line.count))
    return table


def facts_found(assertion: AssertionRecord, verbose: bool) -> Iterator[RenderableType]:
    yield Padding(
        plain(summary_of(assertion), STYLES["fail"] if assertion.blocks else "bold"), (1, 0, 0, 0), expand=False
    )
    patterns = list(gathered(assertion, 10 if verbose else 2))
    for each in patterns if verbose else patterns[:_MOST_PATTERNS]:
        table = quotes_table(each.examples)
        yield Padding(Text(each.title, "bold"), (1, 0, 0, 2), expand=False)
        yield from (Padding(part, (0, 0, 0, 2), expand=False) for part in (table, Text(each.others, "dim")) if part)
    if not verbose and (hidden := len(patterns[_MOST_PATTERNS:])):
        yield Text(f"  {counted(hidden, 'more pattern')}: see the HTML report, or give -v.", "dim")


def explanation(assertion: AssertionRecord, full: bool, ascii_only: bool) -> Iterator[RenderableType]:
    lines = list(map(plain, findings(assertion, full)))
    if (full or assertion.settled is False) and (gauge := gauge_of(assertion)):
        lines.insert(0, drawn(gauge, ascii_only))
    if lines or (full and assertion.verdict == "fail"):
        yield Text.assemble("\n", verdict_of(assertion), " ", plain(assertion.text, "bold"))
        yield from (Padding(line, (0, 0, 0, 2), expand=False) for line in lines)


def _examples(suite: SuiteRecord, assertion: AssertionRecord, ids: Sequence[str]) -> Iterator[RenderableType]:
    groups = {group.id: group for group in suite.transcript}
    for group_id in ids:
        yield Padding(side_by_side(groups[group_id], assertion), (0, 0, 0, 2), expand=False)


def answer_bars(answers: AnswerSummary, ascii_only: bool, title: str = "Answers") -> Iterator[RenderableType]:
    bars, parsed = Table.grid(padding=(0, 1)), sum(answers.counts.values())
    for justify in ("left", "right", "right", "left"):
        bars.add_column(justify=justify, max_width=_BAR_WIDTH, no_wrap=True)
    for answer, share in answer_shares(answers):
        bar = ("#" if ascii_only else "█") * round(share * _BAR_WIDTH)
        bars.add_row(plain(answer), figure(share, True), Text(f"{round(share * parsed):,}", "dim"), Text(bar, "cyan"))
    yield Text(f"\n{title}", "bold")
    yield Padding(bars, (0, 0, 0, 2), expand=False)
    yield from (Text(f"  {note}") for note in answer_notes(answers))


def _print_next_step(suite: SuiteRecord, run: RunRecord, console: Console) -> None:
    is_single = any(finding.group for finding in open_findings(suite))
    caveat = "" if is_single else ", though one question may not show a shift"
    steps = {
        f"To ask one question alone{caveat}:": rerun_command(suite, run),
        "To allow a difference that is lawful and meant, by its id:": accept_command(suite),
    }
    for title, line in steps.items():
        if line:
            console.print(f"\n{title}")
            console.print(plain(f"  {line}", "bold cyan"), soft_wrap=True)
    if suite.path is None or run.model.backend == "recorded":
        return
    console.print("\nTo repair it:")
    command = ["consistency", "fix", "--suite", suite.path, "--model", run.model.spec]
    command += ["--revision", run.model.revision] if run.model.revision else []
    command += ["--base-url", run.model.base_url] if run.model.base_url and not run.model.wraps else []
    command += ["--method", "prompt"] * any(each.live for x in suite.transcript[0].variants for each in x.messages)
    console.print(plain(f"  {shlex.join(command)}", "bold cyan"), soft_wrap=True)
