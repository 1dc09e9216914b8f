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
from consistency.reporting.findings import findings
from consistency.reporting.text import counted, extent_of, figure, interval_of, printable, threshold_of, value_of

STYLES = {"pass": "bold green", "fail": "bold red", "skip": "yellow", "error": "bold magenta"}
_BAR_WIDTH = 40
_MOST_BARS = 10
_MOST_WARNINGS = 10


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def verdict_of(assertion: AssertionRecord) -> Text:
    verdict = Text(assertion.verdict.upper(), style=STYLES[assertion.verdict])
    return Text.assemble(verdict, (" unsettled", "yellow")) if assertion.settled is False else verdict


def new_table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    return table


def print_run(run: RunRecord, console: Console, verbose: bool = False) -> None:
    for suite in run.suites:
        console.print()
        console.print(Rule(plain(suite.name, "bold"), align="left", style="dim"))
        for part in _suite(suite, run.model.spec, verbose, console.options.ascii_only):
            console.print(part)
        if suite.failed:
            _print_next_step(suite, run, console)


def _suite(suite: SuiteRecord, model: str, verbose: bool, ascii_only: bool) -> Iterator[RenderableType]:
    if suite.description:
        yield plain(suite.description.strip())
    yield plain(f"{model}: {extent_of(suite)}", "dim")
    table = new_table("Assertion", "Value", "90% interval", "Chance", "Threshold", "Verdict")
    for each in suite.assertions:
        name = each.text[: each.text.rindex(each.operator)].strip()
        cells = (name, value_of(each), interval_of(each), figure(each.details.chance, each.share), threshold_of(each))
        table.add_row(*map(plain, cells), verdict_of(each))
    yield Padding(table, (1, 0, 0, 0), expand=False)
    if suite.answers:
        yield from answer_bars(suite.answers, ascii_only)
    warnings = suite.warnings if verbose else suite.warnings[:_MOST_WARNINGS]
    yield from (Padding(plain(f"Warning: {each}", "yellow"), (1, 0, 0, 0), expand=False) for each in warnings)
    if hidden := len(suite.warnings) - len(warnings):
        yield plain(f"{counted(hidden, 'more warning')}: see the run record, or give -v.", "yellow")
    shown: set[str] = set()
    for each in suite.assertions:
        yield from explanation(each, full=verbose or each.verdict == "fail")
        if each.verdict == "fail":
            worst = [group for group in each.details.worst_groups if group not in shown][: 5 if verbose else 2]
            shown.update(worst)
            yield from _examples(suite, each, worst)


def explanation(assertion: AssertionRecord, full: bool) -> Iterator[RenderableType]:
    if (lines := list(findings(assertion, full))) or (full and assertion.verdict == "fail"):
        yield Text.assemble("\n", verdict_of(assertion), " ", plain(assertion.text, "bold"))
        yield from (Padding(plain(line), (0, 0, 0, 2), expand=False) for line in lines)


def _examples(suite: SuiteRecord, assertion: AssertionRecord, ids: Sequence[str]) -> Iterator[RenderableType]:
    groups = {group.id: group for group in suite.transcript}
    for group_id in ids:
        yield Padding(side_by_side(groups[group_id], assertion.details), (0, 0, 0, 2), expand=False)


def answer_bars(answers: AnswerSummary, ascii_only: bool, title: str = "Answers") -> Iterator[RenderableType]:
    rows = list(answers.counts.items())
    if len(rows) > 26:
        rows = [*rows[:_MOST_BARS], ("(others)", sum(count for _, count in rows[_MOST_BARS:]))]
    parsed = sum(count for _, count in rows)
    bars = Table.grid(padding=(0, 1))
    for justify in ("left", "right", "right", "left"):
        bars.add_column(justify=justify, max_width=_BAR_WIDTH, no_wrap=True)
    for answer, count in rows:
        share = count / max(parsed, 1)
        bar = ("#" if ascii_only else "█") * round(share * _BAR_WIDTH)
        bars.add_row(plain(answer), figure(share, True), Text(f"{count:,}", "dim"), Text(bar, "cyan"))
    yield Text(f"\n{title}", "bold")
    yield Padding(bars, (0, 0, 0, 2), expand=False)
    if answers.unparsed:
        yield Text(f"  No answer was read from {counted(answers.unparsed, 'reply', 'replies')}.")
    if answers.accuracy is not None:
        chance = f", against {figure(answers.chance_accuracy, True)} by chance" if answers.chance_accuracy else ""
        yield Text(f"  Accuracy is {figure(answers.accuracy, True)}{chance}.")


def _print_next_step(suite: SuiteRecord, run: RunRecord, console: Console) -> None:
    if suite.path is None:
        return
    local = run.model.backend in ("transformers", "vllm")
    console.print("\nTo repair it:" if local else "\nTo repair it, train the weights behind this model:")
    command = ["consistency", "fix", "--suite", suite.path, "--model", run.model.spec if local else "FOLDER"]
    command += ["--revision", run.model.revision] if run.model.revision else []
    console.print(plain(f"  {shlex.join(command)}", "bold cyan"), soft_wrap=True)
