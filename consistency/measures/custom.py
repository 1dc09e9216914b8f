"""The measures of a feature that a user registers."""

import math
import re
from collections.abc import Callable

from consistency.errors import ConsistencyError
from consistency.measures.features import Feature
from consistency.measures.gaps import measures_of
from consistency.measures.registry import MEASURES
from consistency.readers.custom import OWN_FEATURES, OwnFeature

_BUILT_IN = frozenset(MEASURES)


def register_feature(typed_name: str, function: Callable[[str], object]) -> None:
    name = " ".join(typed_name.lower().split())
    if not re.fullmatch(r"\w[\w -]*", name) or name.endswith((" gap", " p")):
        raise ConsistencyError(f"A feature cannot be named `{typed_name}`. Use words, ending in neither `gap` nor `p`.")
    reader = OwnFeature.of(name, function)
    measures = {
        measure.name: measure for measure in measures_of(Feature(name, reader, "", None, (-math.inf, math.inf)))
    }
    if taken := _BUILT_IN & measures.keys():
        raise ConsistencyError(f"`{min(taken)}` is a built-in measure. Give the feature another name.")
    MEASURES.update(measures)
    OWN_FEATURES[name] = reader
