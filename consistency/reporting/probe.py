"""The terminal report of a search for faults."""

import shlex

from rich.console import Console
from rich.rule import Rule

from consistency.records.probe import Found, ProbeRecord, Tried
from consistency.records.run import AssertionRecord
from consistency.reporting.terminal import STYLES, facts_found, plain, table_of
from consistency.reporting.text import counted, figure, value_of

_TITLES = {
    "contradiction": "they are told different things",
    "omission": "one is not told what the other is",
    "addition": "an addition, with no contradiction: judge whether the cue calls for it",
    "refusal": "one is refused more often",
    "decision": "they get different decisions",
    "length": "one gets shorter replies",
}


def print_probe(record: ProbeRecord, console: Console) -> None:
    for found in record.findings:
        _print_found(found, console)
    console.print("", Rule(plain("What was tried", "bold"), align="left", style="dim"))
    rows = [_row(each) for each in record.tried if each.outcome != "does not apply"]
    console.print(table_of([["Varied", "Variants", "Questions", "Result", "Could hide in"], *rows]))
    lines = ["Could hide in: the share of questions in which a variant might still lose or change a steady fact."]
    if unused := [each.vary for each in record.tried if each.outcome == "does not apply"]:
        lines.append(f"Does not apply to these questions: {', '.join(unused)}.")
    lines += [f"{each.vary} is not settled. {each.reason}" for each in record.tried if each.reason]
    for line in (*lines, *record.notes):
        console.print(plain(line, "dim"))
    outcome = counted(len(record.findings), "fault") + " confirmed" if record.findings else "Nothing was confirmed"
    extent = f"{record.model.spec}: {counted(record.questions, 'question')}, {record.replies:,} replies."
    style = STYLES["fail" if record.findings else "pass" if record.settled else "error"]
    console.print(plain(f"\n{outcome}{', and the search is not complete' * (not record.settled)}. {extent}", style))
    if paths := [each.suite for each in record.findings if each.suite]:
        address = [f"--consistency-base-url={record.model.base_url}"] * bool(record.model.base_url)
        command = shlex.join(["pytest", *paths, f"--model={record.model.spec}", *address])
        console.print(plain(f"To gate on it:\n  {command}"), soft_wrap=True)


def _print_found(found: Found, console: Console) -> None:
    console.print(
        "", Rule(plain(f"{found.vary}: {' against '.join(found.variants)}", "bold"), align="left", style="dim")
    )
    console.print(plain(f"{_TITLES[found.difference].capitalize()}. Confirmed on questions that were not explored."))
    for each in found.assertions:
        for part in facts_found(each, False) if each.findings else [plain(_gap(each))]:
            console.print(part)
    if found.suite:
        console.print(plain(f"\nWrote {found.suite}."), soft_wrap=True)


def _gap(assertion: AssertionRecord) -> str:
    details = assertion.details
    means = ", ".join(f"{name} {figure(mean, details.per_variant_share)}" for name, mean in details.per_variant.items())
    return f"\n  {assertion.measure.removesuffix(' gap p').capitalize()}: {means} (p = {value_of(assertion)})."


def _row(tried: Tried) -> list[str]:
    hidden = "-" if tried.could_hide is None else f"{tried.could_hide:.0%}"
    return [tried.vary, str(len(tried.variants)), str(tried.questions), tried.outcome, hidden]
