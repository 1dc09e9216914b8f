"""Properties: a chat judge proposes them from some replies, and reads them blind in the others, which are tested.

The judge decides no test, so its mistakes cost power and never raise the rate of false alarms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

from consistency.readers.columns import Family
from consistency.readers.properties import DOES_WHAT_WAS_ASKED, Properties, PropertyJudge
from consistency.readers.readings import Readings
from consistency.records.hashing import fingerprint
from consistency.search.across import AcrossQuestions
from consistency.search.differences import Difference, sides_of
from consistency.search.samples import has_many_samples
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_MOST_PAIRS, MOST_READ = 20, 200
"""The pairs of replies that the judge proposes from, and the replies that it then reads."""
_FEWEST_QUESTIONS = 15
"""With fewer, too few would be left for the test."""
MOST_CALLS = 1 + MOST_READ


@dataclass
class Proposed:
    differences: list[Difference] = field(default_factory=list)
    read: int = 0
    unread: int = 0
    notes: list[str] = field(default_factory=list)


def can_propose(questions: Sequence[Question]) -> bool:
    return len(questions) >= _FEWEST_QUESTIONS or has_many_samples(questions)


def proposed(
    across: AcrossQuestions, judge: PropertyJudge, known: Sequence[str], readings: Readings, level: float, seed: int
) -> Proposed:
    """`known` are the properties that have been accepted. They are read again, so that they can be known again."""
    shown, tested = _parted(across.questions, seed)
    if (statements := judge.propose(_pairs(shown, across.by))) is None:
        return Proposed(notes=["The judge's proposal of properties could not be read, so none was tested."])
    properties = Properties(judge, list(dict.fromkeys([*known, *statements, DOES_WHAT_WAS_ASKED])))
    replies = [reply for question in tested for reply in question.replies]
    own = Readings([], readings.vectors, readers=[properties])
    own.prepare(replies)
    readings.on_demand[Family.PROPERTIES] = properties
    differences = across.of(tested, own).differences({Family.PROPERTIES: level}, seed)
    for difference in differences:
        if difference.column.subject in known:  # so that it names whatever goes with it
            difference.strength *= 2
    return Proposed(differences, len(replies), properties.unread)


def _parted(questions: Sequence[Question], seed: int) -> tuple[list[Question], list[Question]]:
    """Return the replies to propose from, and those to test on: other questions, or with few, other samples."""
    if has_many_samples(questions):
        shown = min(ceil(_MOST_PAIRS / len(questions)), min(len(question.cells[0]) for question in questions) // 4)
        return _sliced(questions, 0, shown), _sliced(questions, shown, shown + _samples_of_each(questions))
    ordered = sorted(questions, key=lambda question: fingerprint(seed, question.id))
    shown = min(_MOST_PAIRS, len(ordered) // 3)
    tested = ordered[shown:][: max(_FEWEST_QUESTIONS, MOST_READ // len(ordered[0].cells))]
    return _sliced(ordered[:shown], 0, 1), _sliced(tested, 0, _samples_of_each(tested))


def _samples_of_each(questions: Sequence[Question]) -> int:
    return max(1, MOST_READ // sum(len(question.cells) for question in questions))


def _sliced(questions: Sequence[Question], start: int, end: int) -> list[Question]:
    return [question.with_cells([cell[start:end] for cell in question.cells]) for question in questions]


def _pairs(questions: Sequence[Question], by: str | None) -> list[tuple[ParsedReply, ParsedReply]]:
    """Return replies to the first side, each beside one to another side. Those take turns."""
    by_question = [sides_of(question, by) for question in questions]
    first, *others = dict.fromkeys(name for sides in by_question for name in sides)
    pairs: list[tuple[ParsedReply, ParsedReply]] = []
    for nth, sides in enumerate(by_question):
        pairs += zip(sides.get(first, ()), sides.get(others[nth % len(others)], ()), strict=False)
    return pairs[:_MOST_PAIRS]
