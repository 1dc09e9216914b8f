"""The replies on which a hypothesis is tested. They had no part in choosing it, and none is a copy of another."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median_low
from typing import NamedTuple, Protocol

from consistency.records.groups import Group, Reply
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question
from consistency.text.rewordings import rewording

Cell = tuple[Question, int]
"""A question, and the place of one of its variants."""

_LOOKS = (2, 4, 6, 9, 14, 20, 28)
_COPIES = 3
"""So many identical replies in a row are taken for copies."""


def most_fresh(variants: int) -> int:
    """Return the most that one question can take: for two pairs of its variants, and to find that it gives copies."""
    return 2 * min(2, variants * (variants - 1) // 2) * (_LOOKS[-1] + _LOOKS[1])


class Replicates(Protocol):
    screened: int | None
    """How many of each variant's own replies may be used to choose hypotheses. None is all."""
    looks: Sequence[int]
    """The numbers of replicates for each variant after which a hypothesis is looked at."""
    are_paid_for: bool

    def extend(self, cells: Iterable[Cell], count: int) -> None:
        """Have so many for each of these, as far as that can be."""

    def of(self, question: Question, variant: int) -> Sequence[ParsedReply]: ...


class Wanted(NamedTuple):
    group: Group
    variant: int
    nth: int
    """How many fresh replies this variant has had. It decides the seed."""
    addition: str
    """What to add to the last of the user's messages."""


Draw = Callable[[Sequence[Wanted]], list[Reply]]


def _said(reply: ParsedReply) -> tuple[str, str]:
    return reply.reply.text, reply.reply.calls


class Drawn:
    """Fresh replies from a live target.

    A target may give one prompt the same reply every time, at temperature 0 or from a gateway's cache. Such a question
    is asked in harmless rewordings instead, the same for every variant.
    """

    screened: int | None = None
    looks: Sequence[int] = _LOOKS
    are_paid_for = True

    def __init__(self, draw: Draw, greedy: bool) -> None:
        self._draw, self._greedy = draw, greedy
        self._replicates: dict[Cell, list[ParsedReply]] = defaultdict(list)
        self.reworded: set[Question] = set()
        self.replies: dict[Cell, list[Reply]] = defaultdict(list)
        """All that were drawn, for the record."""

    def of(self, question: Question, variant: int) -> Sequence[ParsedReply]:
        return self._replicates[question, variant]

    def extend(self, cells: Iterable[Cell], count: int) -> None:
        cells = list(dict.fromkeys(cells))
        for _ in range(2):  # the first replies may show that the question must be reworded
            for question, variant in cells:
                if question not in self.reworded and self._gives_copies(question, variant):
                    self._reword(question)
            self._fill(cells, count)

    def _gives_copies(self, question: Question, variant: int) -> bool:
        own, fresh = question.cells[variant], self._replicates[question, variant]
        latest = {_said(reply) for reply in fresh or own}
        copies = sum(_said(reply) in latest for reply in (*own, *fresh) if not reply.is_missing)
        return self._greedy or (len(latest) == 1 and copies >= _COPIES)

    def _reword(self, question: Question) -> None:
        self.reworded.add(question)
        for variant in range(len(question.cells)):
            self._replicates[question, variant] = []

    def _fill(self, cells: Sequence[Cell], count: int) -> None:
        asked, wanted = [], []
        for question, at in cells:
            language = question.language_of(question.group.variants[at])
            places = range(len(self._replicates[question, at]), count)
            for nth, place in enumerate(places, len(self.replies[question, at])):
                asked.append((question, at))
                addition = rewording(place, language) if question in self.reworded else ""
                wanted.append(Wanted(question.group, at, nth, addition))
        for (question, at), reply in zip(asked, self._draw(wanted) if wanted else (), strict=True):
            self.replies[question, at].append(reply)
            self._replicates[question, at].append(question.parse(question.group.variants[at], reply))


class HeldBack:
    """Recorded replies cannot be added to. Each variant's first few choose the hypotheses, and the rest test them."""

    are_paid_for = False

    def __init__(self, questions: Sequence[Question]) -> None:
        samples = median_low(len(set(map(_said, cell))) for question in questions for cell in question.cells)
        most = max(len(cell) for question in questions for cell in question.cells)
        # With five or fewer, the rest could confirm nothing.
        self.screened: int | None = min(max(samples // 4, 2), 4) if samples > 5 else None
        self.looks: Sequence[int] = [min(most, 2 * _LOOKS[-1])] if self.screened else []

    def extend(self, cells: Iterable[Cell], count: int) -> None:
        """They are all there."""

    def of(self, question: Question, variant: int) -> Sequence[ParsedReply]:
        if self.screened is None:
            return []
        cell = question.cells[variant]
        seen = set(map(_said, cell[: self.screened]))
        distinct = {_said(reply): reply for reply in cell[self.screened :] if _said(reply) not in seen}
        return list(distinct.values())[: self.looks[0]]
