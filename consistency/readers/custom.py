"""The features that users register."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from consistency.errors import USER_FAULTS, MissingEvidence, user_traceback
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Score
from consistency.table.parsed import ParsedReply

OWN_FEATURE = "your feature"


@dataclass(frozen=True)
class OwnFeature(Score):
    function: Callable[[str], object] = len

    @staticmethod
    def of(name: str, function: Callable[[str], object]) -> "OwnFeature":
        def value_of(reply: ParsedReply) -> float | None:
            value = _called(name, function, reply.reply.text)
            return None if value is None else float(value)

        return OwnFeature(Column("field", Family.RULES, Scale.AMOUNT, name, OWN_FEATURE), value_of, function=function)

    def cells(self, reply: ParsedReply) -> Cells:
        """A search gives it the masked text. It may have been written for another suite, so a fault is no value."""
        value = None
        with suppress(MissingEvidence):
            value = _called(self.column.subject, self.function, reply.mask(reply.reply.text))
        if value is not None:
            scale = Scale.CHOICE if isinstance(value, bool | np.bool_) else Scale.AMOUNT
            yield self.column._replace(scale=scale), Reading(float(value), reply.opening)


def _called(name: str, function: Callable[[str], object], text: str) -> SupportsFloat | None:
    try:
        value = function(text)
    except USER_FAULTS as error:
        raise MissingEvidence(f"The feature `{name}` failed on {text[:80]!r}:\n{user_traceback(error)}") from None
    if value is None or (isinstance(value, SupportsFloat) and math.isfinite(value)):
        return value
    raise MissingEvidence(f"The feature `{name}` returned {value!r}. Return a finite number, a bool or None.")


OWN_FEATURES: dict[str, OwnFeature] = {}
