"""The reward for `inconsistent groups`: saying what the other variants' replies say."""

from collections.abc import Iterator
from statistics import fmean

from consistency.fix.weights.rewards import Batch
from consistency.readers.amounts import SAME_SIZE
from consistency.readers.claims import claim_column
from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.readings import Readings
from consistency.table.parsed import ParsedReply


def shared_facts(prose: bool, batch: Batch) -> list[float]:
    """A reply's mean credit over the other variants' facts: 1 for stating one, 0 for omitting it, -1 for another value.

    Against "The fee is $20", "The fee is $35" gets -1 and "Ask at a branch" 0. An empty reply gets -1, so silence is no
    way out.
    """
    parsed = dict(zip(map(id, batch.draws), batch.parsed, strict=True))
    readings = Readings([[reply] for reply in batch.parsed], judge=batch.judge() if prose else None)
    asked = [
        (parsed[id(draw)], column, theirs)
        for draw in batch.draws
        for other in batch.other_variants(draw)
        if other.reply.seed != draw.reply.seed
        for column, theirs in _facts_of(parsed[id(other)], readings)
    ]
    credits: dict[ParsedReply, list[float]] = {reply: [] for reply in batch.parsed}
    found = readings.read([(column, reply) for reply, column, _ in asked])
    for (reply, column, theirs), ours in zip(asked, found, strict=True):
        credits[reply].append(_credit(column, theirs, ours, readings.of(reply)))
    return [-1.0 if reply.is_missing else fmean(credits[reply] or [0.0]) for reply in batch.parsed]


def _facts_of(reply: ParsedReply, readings: Readings) -> Iterator[tuple[Column, Reading]]:
    for column, reading in readings.of(reply).items():
        # An amount has a column for each clue to what it measures. That it is given at all is one more, and is enough.
        is_a_clue = column.kind == "figure" and column.scale is Scale.AMOUNT
        if column.family is Family.RULES and column.kind != "missing" and not is_a_clue:
            yield column, reading
    for sentence in reply.statements if readings.judge else ():
        yield claim_column(sentence.masked), Reading(1, sentence.shown)


def _credit(column: Column, theirs: Reading, ours: Reading | None, own: dict[Column, Reading]) -> float:
    if ours is None:
        return 0
    if column.scale is not Scale.PRESENCE:
        return 1 if abs(ours.value - theirs.value) <= SAME_SIZE * abs(theirs.value) else -1
    if column.family is Family.CLAIMS or ours.value:
        return ours.value
    has_another_value = column.kind != "ranking" and any(other.is_like(column) for other in own)
    return -1 if has_another_value else 0
