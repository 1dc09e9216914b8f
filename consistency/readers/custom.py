"""The features that users register. The search reads each like any other rule."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import SupportsFloat

import numpy as np

from consistency.errors import USER_FAULTS
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.table.parsed import ParsedReply

OWN_FEATURE = "your feature"
FUNCTIONS: dict[str, Callable[[str], object]] = {}
"""By the feature's name."""


def read_custom(reply: ParsedReply) -> Cells:
    """A function is given the masked text. It may have been written for another suite, so a fault is only no value."""
    for name, function in FUNCTIONS.items():
        value: object = None
        with suppress(*USER_FAULTS):
            value = function(reply.mask(reply.reply.text))
        if isinstance(value, SupportsFloat) and math.isfinite(value):
            scale = Scale.CHOICE if isinstance(value, bool | np.bool_) else Scale.AMOUNT
            yield Column("field", Family.RULES, scale, name, OWN_FEATURE), Reading(float(value), reply.opening)
