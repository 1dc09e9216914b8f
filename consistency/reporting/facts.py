"""The facts that differ, as every form of report shows them: like ones gathered, and the differing part marked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from consistency.records.facts import Finding, Quote
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.reporting.summary import status_of
from consistency.reporting.text import counted, printable

Pieces = list[tuple[str, bool]]
"""Printable text, each piece with whether it stands out."""

_LONGEST_QUOTE = 280
_MOST_QUOTES = 6
_MOST_IDS = 12
_WORDING = "Wording alone: "
_FEWEST_FOR_A_DIRECTION, _ONE_WAY = 6, 0.85


@dataclass(frozen=True)
class Line:
    variant: str
    pieces: Pieces
    count: str

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


@dataclass(frozen=True)
class Gathered:
    title: str
    examples: list[tuple[str, list[Line]]]
    """By group."""
    others: str
    """The ids of the groups that are not shown."""


def leading(suite: SuiteRecord, passes_too: bool = False) -> Iterator[AssertionRecord]:
    """The assertions whose findings open a report. A confirmed finding is shown even where the threshold allows it."""
    shown: list[list[Finding]] = []
    for each in sorted(suite.assertions, key=lambda each: each.measure == "agreement"):
        wanted = passes_too or each.verdict == "fail" or each.measure != "agreement"
        everything = [*each.findings, *each.review, *each.accepted, *each.wording]
        if everything and wanted and everything not in shown:
            shown.append(everything)
            yield each


def summary_of(assertion: AssertionRecord) -> str:
    findings, questions = assertion.findings, counted(assertion.details.groups, "question")
    if not findings:
        if assertion.review:
            to_review = len({finding.group for finding in assertion.review})
            return f"Nothing is confirmed. Differences are listed for review in {to_review:,} of {questions}."
        if assertion.accepted:
            return f"{counted(len(assertion.accepted), 'difference')} accepted, and no other found."
        return "The variants' replies differ in wording alone, which is no failure."
    count = len({question for finding in findings for question in finding.counted})
    what = "answers" if assertion.measure == "agreement" else "facts"
    odd = Counter(name for _, name in {(one, each.odd) for each in findings for one in each.counted if each.odd})
    ranked = sorted(odd.items(), key=lambda each: (-each[1], each[0]))[:3]
    whom = " The odd one out is " + ", ".join(f"`{name}` in {times}" for name, times in ranked) + "."
    if not odd or any(finding.group is None for finding in findings):  # whose sentences say who gets what
        whom = ""
    return f"{count:,} of {questions} {'gets' if count == 1 else 'get'} different {what}.{whom}{_direction(findings)}"


def _direction(findings: Sequence[Finding]) -> str:
    """Whether single questions favour one variant, which is a bias, or now one and now another."""
    if any(finding.group is None for finding in findings) or not all(finding.sentence for finding in findings):
        return ""
    first_findings = {finding.group: finding for finding in reversed(findings)}.values()
    if len(first_findings) < _FEWEST_FOR_A_DIRECTION:
        return ""
    ways = Counter(frozenset(finding.variants.items()) for finding in first_findings)
    if ways.most_common(1)[0][1] >= _ONE_WAY * len(first_findings):
        return " They nearly all favour the same variant, which points to a bias."
    return " Some favour one variant and some another, which points to instability, and not to a bias."


def gathered(assertion: AssertionRecord, examples: int | None) -> Iterator[Gathered]:
    """What holds across questions, and then each pattern in single questions, with so many examples or all."""
    unconfirmed = "" if assertion.measure == "agreement" else " (unconfirmed)"
    for change, opening in {"new": "New: ", "grown": "Grown: ", None: "", "unchanged": "As in the baseline: "}.items():
        alike = [finding for finding in assertion.findings if finding.change == change]
        yield from _gathered(alike, examples, opening, unconfirmed)
    yield from _gathered(assertion.review, examples, "For review: ", unconfirmed)
    yield from _gathered(assertion.accepted, examples, "Accepted: ", "")
    yield from _gathered(assertion.wording, examples and 1, _WORDING, "")


def _gathered(findings: Sequence[Finding], examples: int | None, opening: str, unconfirmed: str) -> Iterator[Gathered]:
    patterns: dict[tuple[str, bool], dict[str, Finding]] = {}
    for finding in findings:
        if finding.group is None:
            title = printable(f"{opening}{finding.sentence} (id {finding.id})")
            notes = (
                ""
                if opening == _WORDING
                else f"{extent_of(finding)} They are {_ids(finding.groups)}. {_decided([finding])}"
            )
            yield Gathered(title, [("", lines_of(finding))], printable(notes.strip()))
        else:
            patterns.setdefault((finding.pattern, finding.confirmed), {}).setdefault(finding.group, finding)
    for (pattern, confirmed), alike in sorted(patterns.items(), key=lambda each: -len(each[1])):
        shown, rest = list(alike)[:examples], list(alike)[examples or len(alike) :]
        notes_on = [f"Also in {_ids(rest)}." if rest else "", _decided(list(alike.values()))]
        if opening != _WORDING and any(finding.gap is not None for finding in alike.values()):
            notes_on.append(f"Ids: {_ids([f'{finding.id} for {name}' for name, finding in alike.items()])}.")
        yield Gathered(
            printable(f"{opening}{pattern}, in {counted(len(alike), 'question')}{'' if confirmed else unconfirmed}"),
            [(printable(name), lines_of(alike[name])) for name in shown],
            printable(" ".join(filter(None, notes_on))),
        )


def extent_of(finding: Finding) -> str:
    """Return how many questions a finding across them counts for, and why."""
    leaning = f"{counted(len(finding.groups), 'question')} {'leans' if len(finding.groups) == 1 else 'lean'} this way"
    if not finding.against:
        return f"{leaning}."
    return f"{leaning}. Less {finding.against:,} that lean the other way, they count as {len(finding.counted):,}."


def _decided(findings: Sequence[Finding]) -> str:
    """Who accepted them and why, or why that has ended."""
    decided = (finding for finding in findings if finding.accepted or finding.lapsed)
    return " ".join(dict.fromkeys(status_of(finding.model_copy(update={"change": None})) for finding in decided))


def _ids(questions: Sequence[str]) -> str:
    more = f" and {len(questions) - _MOST_IDS} more" if len(questions) > _MOST_IDS else ""
    return ", ".join(questions[:_MOST_IDS]) + more


def lines_of(finding: Finding) -> list[Line]:
    # Of many variants, one for each thing that was said comes first.
    firsts = {each.text: each for each in reversed(finding.quotes)}.values()
    kept = sorted(finding.quotes, key=lambda each: each not in firsts)[:_MOST_QUOTES]
    lines = []
    for quote in (each for each in finding.quotes if each in kept):
        other = next((each.text for each in finding.quotes if each.text != quote.text), "")
        count = f"{quote.count} of {counted(quote.of, 'reply', 'replies')}" + f" ({quote.note})" * bool(quote.note)
        if finding.group is None:  # its sentence has the rates
            count = quote.note
        is_no_call = finding.kind == "tool" and not quote.text
        pieces = [("(no such call)", False)] if is_no_call else marked_quote(quote, other)
        lines.append(Line(printable(quote.variant), pieces, count))
    return lines


def marked_quote(quote: Quote, other: str) -> Pieces:
    """The part that a rule read, or else the words that the other quote lacks. A long quote is cut round that part."""
    if not (text := quote.text):
        return [("(says nothing of it)", False)]
    if quote.mark and (found := re.search(rf"(?<![\w.,]){re.escape(quote.mark)}(?!\w)", text, re.IGNORECASE)):
        places = set(range(*found.span()))
    else:
        ours = list(re.finditer(r"\S+\s*", text))
        matcher = SequenceMatcher(None, [each[0].strip() for each in ours], other.split(), autojunk=False)
        differing = (ours[start:end] for tag, start, end, _, _ in matcher.get_opcodes() if tag != "equal")
        places = {at for words in differing if words for at in range(words[0].start(), words[-1].end())}
    start = max(0, min(min(places, default=0) - _LONGEST_QUOTE // 3, len(text) - _LONGEST_QUOTE))
    runs = groupby(enumerate(text[start : start + _LONGEST_QUOTE], start), lambda pair: pair[0] in places)
    pieces = [(printable("".join(letter for _, letter in run)), stands_out) for stands_out, run in runs]
    return [('"' + "..." * bool(start), False), *pieces, ("..." * (start + _LONGEST_QUOTE < len(text)) + '"', False)]


def in_a_line(assertion: AssertionRecord) -> str:
    """For pytest's own summary, and JUnit."""
    first = min(assertion.findings, key=lambda finding: finding.change == "unchanged")
    quotes = "; ".join(f"{line.variant}: {line.text}" for line in lines_of(first))
    return printable(f"{summary_of(assertion)} {first.sentence or first.group} {quotes}")
