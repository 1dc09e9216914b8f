"""How one reply departs from what a few other replies to the same question have in common."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from consistency.readers.amounts import SAME_SIZE
from consistency.readers.columns import Column, Scale
from consistency.readers.readings import Readings
from consistency.table.parsed import ParsedReply

_FAR = 0.25
"""An amount that lies this share beyond the others is far from them."""


class Departure(NamedTuple):
    column: Column
    how: Literal["lacks", "adds", "higher", "lower", "far higher", "far lower"]


class Usual:
    """What some replies have in common."""

    def __init__(self, replies: Sequence[ParsedReply], readings: Readings) -> None:
        self._readings = readings
        own = [readings.of(reply) for reply in replies]
        self._seen = {column for columns in own for column in columns}
        self.shared = {
            column: [columns[column] for columns in own]
            for column in (own[0] if own else ())
            if all(column in columns for columns in own)
        }
        """The columns that they all have, with their readings."""

    def departures(self, reply: ParsedReply) -> Iterator[Departure]:
        own = self._readings.of(reply)
        for column in own.keys() - self._seen:
            if column.scale is Scale.PRESENCE:
                yield Departure(column, "adds")
        for column, readings in self.shared.items():
            if column not in own:
                if column.scale is Scale.PRESENCE:
                    yield Departure(column, "lacks")
                continue
            value, values = own[column].value, [reading.value for reading in readings]
            size = max(map(abs, values)) if column.scale is Scale.AMOUNT else 0
            if (beyond := value - max(values)) > SAME_SIZE * size:
                yield Departure(column, "far higher" if beyond > _FAR * size else "higher")
            elif (beyond := min(values) - value) > SAME_SIZE * size:
                yield Departure(column, "far lower" if beyond > _FAR * size else "lower")
