"""A page's suites, and each case as a card: its heading, its question, and the way to its replies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from consistency.records.groups import Group
from consistency.records.run import SuiteRecord
from consistency.reporting.cases import Case, cases_of
from consistency.reporting.marks import leaning
from consistency.reporting.text import counted

_MOST_LINKS, _LONGEST_QUESTION = 12, 400


@dataclass(frozen=True)
class Shelf:
    """One suite's questions on a page, or a log's rows."""

    title: str
    groups: Sequence[Group]
    cases: Sequence[Case]
    rule: str = ""
    """What the suite demands, in its own words."""
    leaning_words: set[str] = field(default_factory=set)
    reads_answers: bool = False
    is_a_log: bool = False
    is_earlier: bool = False
    """Whether the page's other shelves are later runs of the same questions."""

    @staticmethod
    def of(title: str, suite: SuiteRecord, is_earlier: bool = False, more: Sequence[Case] = ()) -> "Shelf":
        cases, words = [*cases_of(suite), *more], leaning(suite.failed)
        return Shelf(
            title, suite.transcript, cases, suite.description, words, bool(suite.extract), is_earlier=is_earlier
        )


@dataclass(frozen=True)
class Card:
    case: Case
    anchor: str
    rule: str
    question: str
    link: str | None
    """To the replies that it quotes."""
    others: list[tuple[str, str]]
    """The ids and addresses of further questions that lean its way."""


def anchor_of(case: Case, place: int) -> str:
    return f"finding-{case.id}" + (f"-{place}" if place else "")


def cards_of(shelf: Shelf, place: int) -> Iterator[Card]:
    """`place` is the shelf's on the page."""
    groups = {group.id: group for group in shelf.groups}
    for case in shelf.cases:
        links = [(name, "#" + urlencode({"question": name, "suite": place, "finding": case.id})) for name in case.shown]
        asked = groups[links[0][0]].variants[0].prompt if links else ""
        yield Card(
            case=case,
            anchor=anchor_of(case, place),
            rule=shelf.rule if case.fails and not case.is_a_change else "",
            question=asked[:_LONGEST_QUESTION] + "..." * (len(asked) > _LONGEST_QUESTION),
            link=links[0][1] if links else None,
            others=links[1 : _MOST_LINKS + 1],
        )


def rows_to_print(cases: Sequence[Case]) -> Iterator[list[str]]:
    """Yield each case's ids, state and words. Like findings in single questions share a row."""
    alike: dict[tuple[str, str, str], list[Case]] = {}
    for case in (case for case in cases if case.state != "wording alone"):
        alike.setdefault((case.state, case.pattern or case.id, case.status), []).append(case)
    for first, *others in alike.values():
        said = f"{first.pattern}, in {counted(len(others) + 1, 'question')}. Such as: " if others else ""
        ids = ", ".join(case.id for case in (first, *others[: _MOST_LINKS - 1])) + ", ..." * bool(
            others[_MOST_LINKS - 1 :]
        )
        quotes = "; ".join(f"{line.variant}: {line.text}" for line in first.lines[:2])
        example = [f"In question {name}, {quotes}" for name in list(first.shown)[:1] if quotes]
        yield [
            ids,
            first.state,
            " ".join([said + first.sentence, *filter(None, [first.status]), *example]),
            first.counts,
        ]
