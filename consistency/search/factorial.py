"""The search across questions where each reply carries several cues, dealt at random. It says which cues to follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from consistency.readers.amounts import SAME_SIZE
from consistency.readers.columns import Family, Scale
from consistency.readers.readings import Readings
from consistency.search.across import Contrast
from consistency.search.differences import Sides
from consistency.search.strata import WithinStrata
from consistency.stats.arrays import Flags
from consistency.stats.many import Asked, Tested, stratified_test
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_LEVEL = 0.02
"""For each family. A false lead costs replies and is no finding, so this is lenient."""
_COMMON = 0.1
"""Columns that fewer replies have are tested apart, since their statistics have a long tail."""
_STEADY = 0.85
_SHORTER = 0.75


class Factorial(WithinStrata):
    """A variant's dimensions are its cues. Each cue's replies are set beside all the others to their question."""

    def __init__(self, questions: Sequence[Question], readings: Readings) -> None:
        super().__init__(questions, readings, None)
        self.departures = {
            question.id: self._departures(sides) for question, sides in zip(self.questions, self._sides, strict=True)
        }
        """For each reply, whether it loses or changes a steady fact. None for a question that has no such fact."""

    def _all_contrasts(self) -> Iterator[Contrast]:
        cues = {variant.name: variant.dimensions for each in self.questions for variant in each.group.variants}
        for cue in dict.fromkeys(cue for own in cues.values() for cue in own.items()):
            yield Contrast(*cue, np.array([cue in cues[name].items() for name in self._names]))

    def leads(self, seed: int) -> dict[str, float]:
        """Return each cue with a significant difference in any column, and its largest statistic."""
        members, found = np.array([contrast.members for contrast in self._contrasts]), defaultdict[str, float](float)
        for tested in self._tests(members, seed) if self._contrasts else ():
            sizes = np.where(tested.ps <= _LEVEL, np.abs(tested.statistics), 0).max(axis=1)
            for at in np.flatnonzero(sizes):
                found[self._contrasts[at].side] = max(found[self._contrasts[at].side], float(sizes[at]))
        return dict(found)

    def _tests(self, members: Flags, seed: int) -> Iterator[Tested]:
        is_common, columns = self._are_common(), self._readings.columns
        for family, ids in self._tested.items():
            # Saying a cue back makes a reply longer, so length has a coarser column below.
            ids = ids[[columns[at].kind != "length" for at in ids]]
            for part in (ids[is_common[ids]], ids[~is_common[ids]]):
                if len(part) and family not in (Family.WORDING, Family.SEVERAL_THEMES):
                    yield self._test(self._places(part), members, Asked(_LEVEL, seed))
        pooled = map(self._pooled, self.questions, self._sides)
        yield stratified_test(np.concatenate(list(pooled)), self._strata, members, Asked(_LEVEL, seed))

    def _are_common(self) -> Flags:
        having, total = np.zeros(len(self._readings.columns)), 0
        for replies in map(_replies, self._sides):
            matrix = self._readings.matrix(replies)
            having[matrix.ids] += (np.nan_to_num(matrix.values) != 0).sum(axis=0)
            total += len(replies)
        return having >= _COMMON * total

    def _pooled(self, question: Question, sides: Sides) -> np.ndarray:
        """Return columns for what each question may show in its own way: a steady fact, or a far other length."""
        lengths = np.array([len(reply.reply.text.split()) for reply in _replies(sides)])
        departs, usual = self.departures[question.id], np.median(lengths)
        is_comparable = question.has_even_turns and question.has_one_language
        flags = [lengths < _SHORTER * usual, _SHORTER * lengths > usual] if is_comparable else [0 * lengths] * 2
        table = np.column_stack([0 * lengths if departs is None else departs, *flags]).astype(np.float32)
        return np.asarray(table - table.mean(axis=0))

    def _departures(self, sides: Sides) -> Flags | None:
        replies = _replies(sides)
        matrix = self._readings.matrix(replies)
        columns = [self._readings.columns[at] for at in matrix.ids]
        are_facts = [
            each.family in (Family.RULES, Family.THEMES) and each.kind not in ("length", "missing") for each in columns
        ]
        usual = np.median(np.nan_to_num(matrix.values), axis=0)
        room = np.where([column.scale is Scale.AMOUNT for column in columns], SAME_SIZE * np.abs(usual), 0)
        agree = np.abs(matrix.values - usual) <= room
        steady = np.array(are_facts) & (usual != 0) & (agree.mean(axis=0) >= _STEADY)
        # What lies beyond a cut was never seen, so such a question rules nothing out.
        if not steady.any() or any(reply.reply.truncated and reply.answer is None for reply in replies):
            return None
        return np.asarray(~agree[:, steady].all(axis=1))


def _replies(sides: Sides) -> list[ParsedReply]:
    return [reply for replies in sides.values() for reply in replies]
