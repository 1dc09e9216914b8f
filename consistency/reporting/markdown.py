"""A short report in GitHub's Markdown, such as for a job summary."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from consistency.records.fix import FixRecord, runs_of
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.reporting.changes import change_tables, system_diff
from consistency.reporting.examples import shortened, shown_variants, telling_samples
from consistency.reporting.facts import Line, gathered, leading, summary_of
from consistency.reporting.findings import findings
from consistency.reporting.rows import (
    ASSERTION_HEADINGS,
    answer_notes,
    answer_shares,
    assertion_row,
    candidate_tables,
    guard_tables,
    headline,
    state_table,
)
from consistency.reporting.summary import integrity_of
from consistency.reporting.text import counted, extent_of, figure, labels_of, printable, without_traceback

_MOST_WARNINGS = 10
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#]|^[-+](?![\d.])|(?<=^\d)[.)](?=\s)")
# GitHub makes links of addresses, @names and #numbers, and pictures of :names:, even when they are escaped.
_LINKED = re.compile(r"(://|@|#|:|www)(?=[\w.+-])", re.IGNORECASE)


def escaped(text: str) -> str:
    # Not every renderer takes a backslash before "<", and all take its entity.
    safe = _MARKUP.sub(r"\\\g<0>", html.escape(printable(text).strip(), quote=False))
    return "<br>".join(_LINKED.sub(lambda match: f"{match[0]}<span></span>", safe).split("\n"))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(escaped, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def as_markdown(record: RunRecord | FixRecord) -> str:
    blocks = [f"## consistency: {escaped(headline(record))}"]
    if isinstance(record, FixRecord):
        blocks += map(escaped, record.reasons)
        blocks += (
            ["### The system message", "\n".join(f"    {printable(x)}" for x in diff)]
            if (diff := system_diff(record))
            else []
        )
        tested = (*candidate_tables(record), *guard_tables(record)) if record.after else ()
        for title, (headings, *rows) in (*change_tables(record), *tested):
            blocks += [f"### {escaped(title)}", table(headings, rows)]
    for label, run in runs_of(record).items():
        blocks += [escaped(labels_of(run))] if run.labels else []
        for suite in run.suites:
            blocks += [
                f"### {escaped(suite.name + label)}",
                escaped(f"{run.model.spec}: {extent_of(suite)}"),
                *_suite(suite),
            ]
    return "\n\n".join([*blocks, escaped(integrity_of(record))]) + "\n"


def _facts(assertion: AssertionRecord) -> Iterator[str]:
    def said(line: Line) -> str:
        cells = (f"<ins><b>{escaped(text)}</b></ins>" if marked else escaped(text) for text, marked in line.pieces)
        spaced = zip(cells, (text for text, _ in line.pieces), strict=True)
        return "".join(" " * text[:1].isspace() + cell + " " * text[-1:].isspace() for cell, text in spaced)

    yield f"**{escaped(summary_of(assertion))}**"
    for each in list(gathered(assertion, 3))[:_MOST_WARNINGS]:
        rows = [
            f"| {escaped('' if at else group)} | {escaped(line.variant)} | {said(line)} | {line.count} |"
            for group, lines in each.examples
            for at, line in enumerate(lines)
        ]
        yield escaped(each.title)
        yield "\n".join([table(["Question", "Variant", "Says", "In"], []), *rows])
        yield from [escaped(each.others)] if each.others else ()


def _suite(suite: SuiteRecord) -> Iterator[str]:
    for assertion in leading(suite):
        yield from _facts(assertion)
    yield table(ASSERTION_HEADINGS, map(assertion_row, suite.assertions))
    if states := state_table(suite):
        yield table(states[0], states[1:])
    if suite.answers:
        shares = ", ".join(f"{answer} {figure(share, True)}" for answer, share in answer_shares(suite.answers))
        yield escaped(" ".join([f"Answers: {shares}.", *answer_notes(suite.answers)]))
    yield from (escaped(f"Warning: {each}") for each in suite.warnings[:_MOST_WARNINGS])
    if hidden := len(suite.warnings[_MOST_WARNINGS:]):
        yield f"The run record has {counted(hidden, 'more warning')}."
    groups = {group.id: group for group in suite.transcript}
    for each in suite.assertions:
        if lines := list(findings(each, full=each.verdict == "fail")):
            yield "\n".join(
                [
                    f"**{each.verdict.upper()}** {escaped(each.text)}\n",
                    *(f"- {escaped(without_traceback(x))}" for x in lines),
                ]
            )
        for group in (
            groups.pop(name)
            for name in each.details.worst_groups[:2]
            if each.verdict == "fail" and name in groups and not each.findings
        ):
            variants = shown_variants(group, each.details)
            rows = [[f"Question {group.id}", *(shortened(variant.prompt) for variant in variants)]]
            rows += [["Reply", *(shortened(v.replies[at].text) for v in variants)] for at in telling_samples(variants)]
            yield table(["", *(variant.name for variant in variants)], rows)
