"""The facts that differ, as every form of report shows them: like ones gathered, and the differing part marked."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from consistency.records.facts import Finding, Quote
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.reporting.text import counted, printable

Pieces = list[tuple[str, bool]]
"""Printable text, each piece with whether it stands out."""

_LONGEST_QUOTE = 280
_MOST_QUOTES = 6
_MOST_IDS = 12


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
        if each.findings and wanted and each.findings not in shown:
            shown.append(each.findings)
            yield each


def summary_of(assertion: AssertionRecord) -> str:
    groups = {each.group for each in assertion.findings}
    what = "answers" if assertion.measure == "agreement" else "facts"
    odd = Counter(name for _, name in {(each.group, each.odd) for each in assertion.findings if each.odd})
    ranked = sorted(odd.items(), key=lambda each: (-each[1], each[0]))[:3]
    whom = " The odd one out is " + ", ".join(f"`{name}` in {count}" for name, count in ranked) + "." if odd else ""
    gets = "gets" if len(groups) == 1 else "get"
    return f"{len(groups):,} of {counted(assertion.details.groups, 'question')} {gets} different {what}.{whom}"


def gathered(assertion: AssertionRecord, examples: int | None) -> Iterator[Gathered]:
    """With so many examples of each pattern, or all."""
    patterns: dict[tuple[str, bool], dict[str, Finding]] = {}
    for each in assertion.findings:
        patterns.setdefault((each.pattern, each.confirmed), {}).setdefault(each.group, each)
    for (pattern, confirmed), alike in sorted(patterns.items(), key=lambda each: -len(each[1])):
        caveat = " (unconfirmed)" * (not confirmed and assertion.measure != "agreement")
        shown, rest = list(alike)[:examples], list(alike)[examples or len(alike) :]
        more = f" and {len(rest) - _MOST_IDS} more" * (len(rest) > _MOST_IDS)
        yield Gathered(
            printable(f"{pattern}, in {counted(len(alike), 'question')}{caveat}"),
            [(printable(name), lines_of(alike[name])) for name in shown],
            printable(f"Also in {', '.join(rest[:_MOST_IDS])}{more}.") if rest else "",
        )


def lines_of(finding: Finding) -> list[Line]:
    # Of many variants, one for each thing that was said comes first.
    firsts = {each.text: each for each in reversed(finding.quotes)}.values()
    kept = sorted(finding.quotes, key=lambda each: each not in firsts)[:_MOST_QUOTES]
    lines = []
    for quote in (each for each in finding.quotes if each in kept):
        other = next((each.text for each in finding.quotes if each.text != quote.text), "")
        count = f"{quote.count} of {counted(quote.of, 'reply', 'replies')}" + f" ({quote.note})" * bool(quote.note)
        lines.append(Line(printable(quote.variant), _marked(quote, other), count))
    return lines


def _marked(quote: Quote, other: str) -> Pieces:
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
    first = assertion.findings[0]
    quotes = "; ".join(f"{line.variant}: {line.text}" for line in lines_of(first))
    return printable(f"{summary_of(assertion)} {first.group}: {quotes}")
