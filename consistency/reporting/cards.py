"""A finding as a page shows it: its sentence, its question, a picture, its quotes, and the way to its replies."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from consistency.records.facts import Finding
from consistency.records.groups import Group
from consistency.records.run import SuiteRecord
from consistency.reporting.facts import Line, leading, lines_of
from consistency.reporting.summary import status_of

_MOST_BARS, _MOST_LINKS, _LONGEST_QUESTION = 8, 12, 400


@dataclass(frozen=True)
class Bar:
    name: str
    label: str
    low: float
    value: float
    high: float
    """These three are in percent of the axis."""


@dataclass(frozen=True)
class Picture:
    bars: list[Bar]
    ticks: list[str]
    caption: str


@dataclass(frozen=True)
class Card:
    anchor: str
    id: str
    state: str
    """Such as "fails", "new" or "accepted"."""
    sentence: str
    in_short: str
    """The sentence with no interval in it."""
    status: str
    question: str
    picture: Picture | None
    lines: list[Line]
    link: str | None
    """To both variants' whole replies."""
    others: list[tuple[str, str]]
    """The ids and addresses of further questions that lean its way."""
    more: int

    @property
    def fails(self) -> bool:
        return self.state in ("fails", "new", "grown")


def cards_of(suite: SuiteRecord, place: int) -> list[Card]:
    """What fails comes first. `place` is the suite's on the page."""
    groups, cards = {group.id: group for group in suite.transcript}, {}
    for state, finding in _stated(suite):
        if (key := (finding.id, finding.sentence)) not in cards:
            cards[key] = card_of(finding, state, place, groups)
    anchors: dict[str, Card] = {}
    for card in sorted(cards.values(), key=lambda card: not card.fails):
        anchors.setdefault(card.anchor, card)
    return list(anchors.values())


def _stated(suite: SuiteRecord) -> Iterator[tuple[str, Finding]]:
    for assertion in leading(suite):
        for finding in assertion.findings:
            yield finding.change or ("fails" if assertion.blocks else "within the threshold"), finding
        yield from (("for review", finding) for finding in assertion.review)
        yield from (("accepted", finding) for finding in assertion.accepted)
        yield from (("wording alone", finding) for finding in assertion.wording)


def card_of(finding: Finding, state: str, place: int, groups: Mapping[str, Group]) -> Card:
    """With no `groups`, it leads to no replies."""
    questions = [name for name in dict.fromkeys([*finding.marked, *finding.questions]) if name in groups]

    def address(question: str) -> str:
        return "#" + urlencode({"question": question, "suite": place, "finding": finding.id})

    asked = groups[questions[0]].variants[0].prompt if questions else ""
    picture, where = picture_of(finding), "" if finding.group is None else f", in question {finding.group}"
    ends = "; ".join(f"{bar.name}: {bar.label}" for bar in (picture.bars[0], picture.bars[-1])) if picture else ""
    in_short = f"{finding.pattern or finding.claim}{where}" + (f" ({ends})." if ends else ".")
    return Card(
        anchor=f"finding-{finding.id}" + (f"-{place}" if place else "") + ("-w" if state == "wording alone" else ""),
        id=finding.id,
        state=state,
        sentence=finding.sentence or in_short,
        in_short=in_short,
        status=status_of(finding),
        question=asked[:_LONGEST_QUESTION] + "..." * (len(asked) > _LONGEST_QUESTION),
        picture=picture,
        lines=lines_of(finding),
        link=address(questions[0]) if questions else None,
        others=[(question, address(question)) for question in questions[1 : _MOST_LINKS + 1]],
        more=len(questions[_MOST_LINKS + 1 :]),
    )


def picture_of(finding: Finding) -> Picture | None:
    """A rate is drawn from 0 to 100%, and anything else from 0, so that no gap looks larger than it is."""
    ranked = sorted(finding.values.items(), key=lambda pair: -pair[1].value)
    if len(ranked) > _MOST_BARS:
        ranked = ranked[: _MOST_BARS // 2] + ranked[-_MOST_BARS // 2 :]
    if not ranked:
        return None
    points = [point for _, value in ranked for point in (value.value, *value.interval) if point is not None]
    start, end = (0.0, 1.0) if finding.is_rate else (-_rounded_up(-min(*points, 0)), _rounded_up(max(*points, 0)))

    def at(point: float | None, otherwise: float) -> float:
        return round(100 * min(max(((otherwise if point is None else point) - start) / (end - start or 1), 0), 1), 1)

    def written(point: float) -> str:
        number = f"{point:,.0f}" if abs(point) >= 100 else f"{point + 0:.3g}"
        return f"{point:.0%}" if finding.is_rate else number.join(finding.unit)

    bars = [
        Bar(name, written(own.value), at(own.interval[0], start), at(own.value, 0), at(own.interval[1], end))
        for name, own in ranked
    ]
    caption = f"The dot is the {'share of replies' if finding.is_rate else 'average'}, and the bar its 90% interval."
    if finding.group is None and not finding.is_rate and finding.kind != "ranking":
        caption += " The bars may overlap because the questions differ. The test is of the gap within each question."
    return Picture(bars, [written(point) for point in (start + 0.0, (start + end) / 2, end)], caption)


def _rounded_up(size: float) -> float:
    """To an even number of two digits at most, so that its half is round too."""
    if size <= 0:
        return 0.0
    step = 10.0 ** math.floor(math.log10(size)) / 5
    return math.ceil(size / step) * step
