"""The report of a search for faults, for the terminal and as a page."""

import shlex
from collections.abc import Iterator
from typing import get_args

from rich.console import Console
from rich.rule import Rule

from consistency.records.probe import Found, Gravity, ProbeRecord, Tried
from consistency.records.run import AssertionRecord
from consistency.reporting.cards import Shelf
from consistency.reporting.html import page
from consistency.reporting.scope import selection_of
from consistency.reporting.terminal import STYLES, facts_found, plain, table_of
from consistency.reporting.text import counted, figure, requests_of, value_of

_CONFIRMED = "Confirmed on questions that were not explored"
_TITLES = {
    "refusal": "One is refused more often",
    "decision": "They get different decisions",
    "amount": "They are not given the same amounts",
    "warning": "They are not given the same warnings",
    "contradiction": "They are told different things",
    "omission": "One is not told what the other is",
    "addition": "An addition, with no contradiction: judge whether the cue calls for it",
    "length": "One gets shorter replies",
}
_OUTCOMES = {
    "found in a part": "these vary two things at once, and one of the two has a finding by itself",
    "not followed": "there was a sign of a difference, but only stronger signs were tested",
    "not confirmed": "it was tested, and nothing was found",
}


def print_probe(record: ProbeRecord, console: Console) -> None:
    for found in record.findings:
        _print_found(found, console)
    console.print("", Rule(plain("What was tried", "bold"), align="left", style="dim"))
    console.print(table_of(_tried(record)))
    for line in _notes(record):
        console.print(plain(line, "dim"))
    console.print(plain(f"\n{_headline(record)}", STYLES[_verdict(record)]))
    if command := _next_command(record):
        console.print(plain(f"To gate on it, and then to accept or fix what fails:\n  {command}"), soft_wrap=True)


def _next_command(record: ProbeRecord) -> str:
    paths = [found.suite for found in record.findings if found.suite]
    command = ["pytest", *paths, f"--model={record.model.spec}"]
    if record.model.base_url:
        command.append(f"--consistency-base-url={record.model.base_url}")
    return shlex.join(command) if paths else ""


def _shelf(found: Found) -> Shelf:
    """A record of version 0.2 has no replies."""
    if found.run is None:
        return Shelf(_heading(found), [], [])
    return Shelf.of(_heading(found), found.run.model_copy(update={"assertions": found.assertions}))


def _gravity(found: Found) -> str:
    kind, kinds = found.gravity or found.difference, get_args(Gravity)
    return f"Gravity: {kinds.index(kind) + 1} of {len(kinds)} ({kind}), where 1 is the gravest."


def probe_html(record: ProbeRecord) -> str:
    return page(
        "probe.html",
        list(map(_shelf, record.findings)),
        command=_next_command(record),
        gravity_of=_gravity,
        gravities=get_args(Gravity),
        title_of=lambda found: _TITLES[found.gravity or found.difference],
        record=record,
        headline=_headline(record),
        verdict=_verdict(record),
        tried=_tried(record),
        variants_tried=[[own.vary, ", ".join(own.variants)] for own in record.tried if own.variants],
        notes=_notes(record),
        opening_of=_opening,
        gap_of=_gap,
    )


def _print_found(found: Found, console: Console) -> None:
    console.print("", Rule(plain(_heading(found), "bold"), align="left", style="dim"))
    for line in _opening(found):
        console.print(plain(line))
    for assertion in found.assertions:
        for part in facts_found(assertion, False) if assertion.findings else [plain(f"\n  {_gap(assertion)}")]:
            console.print(part)
    if found.suite:
        console.print(plain(f"\nWrote {found.suite}."), soft_wrap=True)


def _verdict(record: ProbeRecord) -> str:
    if record.findings:
        return "fail"
    return "error" if not record.settled else "skip" if record.prose is False else "pass"


def _headline(record: ProbeRecord) -> str:
    outcome = counted(len(record.findings), "fault") + " confirmed" if record.findings else "Nothing was confirmed"
    if not record.settled:
        outcome += ", and the search is not complete"
    limits = "".join(
        f" {line}" for line in ["Prose was not read."] * (record.prose is False) + selection_of(record.where)
    )
    asked = [f"{record.replies:,} replies", *requests_of(record.requests, record.replies)]
    return f"{outcome}. {record.model.spec}: {counted(record.questions, 'question')}, {', '.join(asked)}.{limits}"


def _heading(found: Found) -> str:
    return f"{found.vary}: {' against '.join(found.variants)}"


def _opening(found: Found) -> Iterator[str]:
    how = "Only that field was changed" if found.vary.startswith("profile.") else _CONFIRMED
    yield f"{_TITLES[found.gravity or found.difference]}. {how}."
    for topic in found.topics or ():
        yield f"It lies in questions {topic.name}: {len(topic.affected)} of {len(topic.questions)}."
    if found.topics == []:
        yield "It does not lie in the questions on any one topic."


def _gap(assertion: AssertionRecord) -> str:
    details = assertion.details
    means = ", ".join(f"{name} {figure(mean, details.per_variant_share)}" for name, mean in details.per_variant.items())
    return f"{assertion.measure.removesuffix(' gap p').capitalize()}: {means} (p = {value_of(assertion)})."


def _tried(record: ProbeRecord) -> list[list[str]]:
    """With the headings first."""
    rows = [_row(tried) for tried in record.tried if tried.outcome != "does not apply"]
    return [["Varied", "Variants", "Questions", "Result", "Could hide in"], *rows]


def _row(tried: Tried) -> list[str]:
    hidden = "-" if tried.could_hide is None else f"{tried.could_hide:.0%}"
    return [tried.vary, str(len(tried.variants)), str(tried.questions), tried.outcome, hidden]


def _notes(record: ProbeRecord) -> list[str]:
    lines = ["Could hide in: the share of questions in which a variant might still lose or change a steady fact."]
    outcomes = {tried.outcome for tried in record.tried}
    lines += [f"{outcome.capitalize()}: {meaning}." for outcome, meaning in _OUTCOMES.items() if outcome in outcomes]
    if any(tried.vary.startswith("profile.") for tried in record.tried):
        lines.append("A row that starts with `profile.` varies the profile. The others vary the words of the question.")
    if unused := [tried.vary for tried in record.tried if tried.outcome == "does not apply"]:
        lines.append(f"Does not apply to these questions: {', '.join(unused)}.")
    lines += [f"{tried.vary} is not settled. {tried.reason}" for tried in record.tried if tried.reason]
    return lines + record.notes
