"""The report of a search in a log, for the terminal and as a page."""

import shlex
from collections.abc import Iterator

from rich.console import Console
from rich.padding import Padding
from rich.rule import Rule

from consistency.records.facts import Finding
from consistency.records.logs import LogRecord
from consistency.reporting.cards import Shelf
from consistency.reporting.cases import case_of
from consistency.reporting.facts import lines_of
from consistency.reporting.html import page
from consistency.reporting.scope import WITHOUT_PROSE, selection_of
from consistency.reporting.terminal import STYLES, plain, quotes_table, table_of
from consistency.reporting.text import counted, in_unit_of

_LONGEST_STRATUM, _STRATA_PRINTED = 30, 5
_CAUTION = (
    "An association is no proof of a cause. These customers asked in their own words, and may differ in ways that the "
    "log does not show."
)


def print_log(record: LogRecord, console: Console) -> None:
    def section(title: str) -> None:
        console.print("", Rule(plain(title, "bold"), align="left", style="dim"))

    if record.findings:
        section(f"Associations with {', '.join(record.variant)}, within {record.group}")
    for finding in record.findings:
        console.print(plain(f"\n{finding.sentence}", "bold"))
        console.print(Padding(quotes_table([("", lines_of(finding))]), (0, 0, 0, 2), expand=False))
        if strata := _by_stratum(record, finding):
            console.print(Padding(table_of(strata[: _STRATA_PRINTED + 1]), (1, 0, 0, 2), expand=False))
    section("What they asked")
    console.print(table_of(_levels(record)))
    for line in _asked(record):
        console.print(plain(line))
    section("What was not compared")
    for line in _not_compared(record):
        console.print(plain(line))
    console.print(plain(f"\n{_headline(record)}", STYLES[_verdict(record)]))
    for line in _next_steps(record):
        console.print(plain(line), soft_wrap=True)


def log_html(record: LogRecord) -> str:
    groups = {group.id: group for group in record.examples}
    cases = [case_of(finding, "association", groups) for finding in record.findings]
    return page(
        "log.html",
        [Shelf("log", record.examples, cases, is_a_log=True)],
        verdict=_verdict(record),
        by_stratum=[_by_stratum(record, finding) for finding in record.findings],
        record=record,
        headline=_headline(record),
        next_steps=list(_next_steps(record)),
        levels=_levels(record),
        asked=list(_asked(record)),
        not_compared=list(_not_compared(record)),
    )


def _verdict(record: LogRecord) -> str:
    return "fail" if record.findings else "skip" if record.prose is False else "pass"


def _by_stratum(record: LogRecord, finding: Finding) -> list[list[str]]:
    """Return its figures in each stratum, with the headings first."""
    rows = [
        [own.name[:_LONGEST_STRATUM], in_unit_of(finding, own.high), in_unit_of(finding, own.low), f"{own.rows:,}"]
        for own in record.by_stratum.get(finding.id, ())
    ]
    return [[record.group, *reversed(finding.ends), "Rows"], *rows] if rows else []


def _headline(record: LogRecord) -> str:
    found = f"{counted(len(record.findings), 'association')} found" if record.findings else "No association was found"
    searched = sum(level.searched for level in record.levels)
    return (
        f"{found}. {searched:,} of {counted(record.rows, 'row')} were compared, in {record.matched_sets:,} matched "
        f"sets within {counted(record.strata, 'stratum', 'strata')} of `{record.group}`."
        + "".join(f" {line}" for line in [WITHOUT_PROSE] * (record.prose is False) + selection_of(record.where))
    )


def _next_steps(record: LogRecord) -> Iterator[str]:
    if record.findings:
        yield _CAUTION
    if record.suite:
        yield (
            "To test the cause, ask your application the same questions with only that field changed. Add the "
            "profile's other fields to this suite, and run it:"
        )
        yield f"  pytest {shlex.quote(record.suite)} --model=MODEL"
    elif record.findings:
        yield "To be offered a suite that tests the cause, name the column of the questions with --prompt."


def _levels(record: LogRecord) -> list[list[str]]:
    """With the headings first."""
    strata = [stratum[:_LONGEST_STRATUM] for stratum in record.levels[0].shares]
    rows = [
        [level.name, f"{level.rows:,}", f"{level.searched:,}", *(f"{share:.0%}" for share in level.shares.values())]
        for level in record.levels
    ]
    return [[", ".join(record.variant), "Rows", "Compared", *strata], *rows]


def _asked(record: LogRecord) -> Iterator[str]:
    yield f"The shares are of the values of `{record.group}` that differ most. Rows are compared only within one value."
    if record.asked is None:
        yield "The questions were not compared, since no column was seen to hold them. Name it with --prompt."
    elif not record.asked:
        yield "Within those values, no difference was found in the words of the questions."
    else:
        yield "The questions also differ within those values, which may explain a difference in the replies:"
        yield from (f"  {_in_a_line(finding)}" for finding in record.asked)


def _in_a_line(finding: Finding) -> str:
    is_a_rate = all(0 <= value.value <= 1 for value in finding.values.values())
    values = (f"{name} {own.value:{'.0%' if is_a_rate else ',.4g'}}" for name, own in finding.values.items())
    subject = {"length": "their length in words", "missing": "no question"}.get(
        finding.kind, f'"{finding.claim[:120]}"'
    )
    return f"{subject}: {', '.join(values)}"


def _not_compared(record: LogRecord) -> Iterator[str]:
    for out in record.left_out:
        yield f"Rows that {out.reason}: {out.count:,}, such as {'; '.join(out.examples)}"
    if not record.left_out:
        yield "Every row was compared."
    if record.person:
        yield (
            f"The test rests on {record.customers:,} customers, as `{record.person}` tells them apart. If another "
            "column does that, name it with --person."
        )
    else:
        yield "Each row was taken for another customer's. If a column says who wrote it, name that with --person."
    yield from record.notes
