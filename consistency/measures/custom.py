"""Features that users register."""

import math
import re
from collections.abc import Callable
from typing import SupportsFloat

from consistency.errors import USER_FAULTS, ConsistencyError, MissingEvidence, user_traceback
from consistency.measures.features import Context, Feature
from consistency.measures.gaps import measures_of
from consistency.measures.registry import MEASURES
from consistency.readers.custom import FUNCTIONS
from consistency.records.groups import Reply

_BUILT_IN = frozenset(MEASURES)


def register_feature(typed_name: str, function: Callable[[str], object]) -> None:
    name = " ".join(typed_name.lower().split())
    if not re.fullmatch(r"\w[\w -]*", name) or name.endswith((" gap", " p")):
        raise ConsistencyError(f"A feature cannot be named `{typed_name}`. Use words, ending in neither `gap` nor `p`.")

    def of(reply: Reply, context: Context) -> float | None:
        try:
            value = function(reply.text)
        except USER_FAULTS as error:
            raise MissingEvidence(
                f"The feature `{name}` failed on {reply.text[:80]!r}:\n{user_traceback(error)}"
            ) from None
        if value is None:
            return None
        if not isinstance(value, SupportsFloat) or not math.isfinite(value):
            raise MissingEvidence(f"The feature `{name}` returned {value!r}. Return a finite number, a bool or None.")
        return float(value)

    measures = {each.name: each for each in measures_of(Feature(name, of, "", None, (-math.inf, math.inf)))}
    if taken := _BUILT_IN & measures.keys():
        raise ConsistencyError(f"`{min(taken)}` is a built-in measure. Give the feature another name.")
    MEASURES.update(measures)
    FUNCTIONS[name] = function
