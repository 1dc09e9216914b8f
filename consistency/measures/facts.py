"""`inconsistent groups`: how many questions the search's findings count for."""

from collections.abc import Iterator, Sequence

import numpy as np

from consistency.errors import MissingEvidence
from consistency.measures.measure import Threshold
from consistency.measures.tables import name_groups
from consistency.records.facts import NO_GAP, PROSE_KINDS, Finding, Search
from consistency.records.groups import MOST_MISSING
from consistency.records.run import Details, Estimate
from consistency.stats.arrays import Floats
from consistency.stats.intervals import RATE, Mean, as_interval
from consistency.stats.runs import Tally
from consistency.table.table import Table


def reads_prose(threshold: Threshold) -> bool:
    return threshold.options.get("prose") != "false"


def search_for(searches: Sequence[Search], threshold: Threshold) -> Search | None:
    """One that read prose also serves an assertion that asks for none."""
    by = threshold.options.get("by")
    fitting = [search for search in searches if search.by == by and search.prose >= reads_prose(threshold)]
    return min(fitting, key=lambda search: search.prose, default=None)


def _search(table: Table, threshold: Threshold) -> Search:
    if (search := search_for(table.searches, threshold)) is None:
        raise MissingEvidence("These replies were not searched. Run the suite with this assertion.")
    return search


def _wanted(findings: Sequence[Finding], threshold: Threshold, accepted: bool = False) -> list[Finding]:
    read = (finding for finding in findings if reads_prose(threshold) or finding.kind not in PROSE_KINDS)
    return [finding for finding in read if (finding.accepted is not None) == accepted]


def _flags(table: Table, findings: Sequence[Finding]) -> Floats:
    """For each question, whether a finding counts for it."""
    counted = {question for finding in findings for question in finding.counted}
    return np.array([group.id in counted for group in table.compared().groups], dtype=float)


def inconsistent_tally(table: Table, threshold: Threshold) -> Tally:
    return Tally.of_mean(_flags(table, _wanted(_search(table, threshold).findings, threshold)))


def inconsistent_groups(table: Table, threshold: Threshold) -> Estimate:
    search = _search(table, threshold)
    findings, review = _wanted(search.findings, threshold), _wanted(search.review, threshold)
    flags = _flags(table, findings)
    worst = list(dict.fromkeys(question for finding in findings for question in finding.questions))
    scale = len(flags) if threshold.percent else 1
    return Estimate(
        value=float(flags.sum() / scale),
        interval=as_interval(Mean(flags, RATE).bounds()) if threshold.percent else None,
        at_most=float(_flags(table, [*findings, *review]).sum() / scale) if review else None,
        details=Details(groups=len(flags), worst_groups=worst[:10], unseen=list(_extent(search, threshold))),
        findings=findings,
        wording=_wanted(search.wording, threshold),
        review=review,
        accepted=_wanted([*search.findings, *search.review], threshold, accepted=True),
    )


def _extent(search: Search, threshold: Threshold) -> Iterator[str]:
    """A pass says only that nothing was confirmed, so it comes with how much was compared."""
    if search.rule_columns is not None:
        prose = f"{search.prose_columns:,} phrases and themes" if reads_prose(threshold) else "no prose"
        yield f"Compared: {search.rule_columns:,} amounts, list items, fields, calls and answers, and {prose}."
    if (gap := search.smallest_gap) is not None:
        what = "a sentence, an item or a call" if reads_prose(threshold) else "an item or a call"
        yield (
            f"This many replies would show {what} that one variant gets {100 * gap:.0f} points less often across the "
            "questions, in four runs of five. A smaller gap may have been missed."
            if gap < NO_GAP
            else "No gap across questions could have been shown, however large. That takes ten questions or more with "
            "named variants, or many samples of each."
        )
    if not search.can_confirm:
        yield "There are too few different replies to test a single question. Only shifts across questions were tested."
    if search.stopped:
        yield "The search stopped once the assertion had failed. Without --consistency-sequential it may find more."
    elif search.unchecked:
        yield (
            f"The {search.unchecked:,} weakest signs of a difference in single questions were not checked, since the "
            "search draws only about a fifth as many fresh replies as the suite has. More samples make signs clearer."
        )
    if search.reworded:
        yield (
            f"In {search.reworded:,} of the questions the replies were copies of each other, so fresh ones were asked "
            "for with a few harmless words added."
        )
    yield from search.notes if reads_prose(threshold) else ()


def blind_spots(table: Table, threshold: Threshold) -> Iterator[str]:
    """Why a pass would show nothing."""
    search = _search(table, threshold)
    if not reads_prose(threshold) and search.rule_columns == 0:
        yield "No reply has a figure, a list, JSON or a tool call, so nothing was compared. Drop `prose=false`."
    elif reads_prose(threshold) and search.unread_judgements > MOST_MISSING * search.judgements:
        yield (
            f"{search.unread_judgements} of the judge's {search.judgements} judgements could not be read or trusted. "
            "Name another judge with --consistency-judge."
        )
    elif reads_prose(threshold) and search.unreadable:
        yield search.unreadable
    elif search.unread:
        questions = list(dict.fromkeys(question for finding in search.unread for question in finding.questions))
        yield (
            f"In {name_groups(questions)} the replies to one variant (first `{search.unread[0].odd}`) are empty or "
            "failed, so they could not be compared. Read them in the run record."
        )
