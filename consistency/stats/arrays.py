"""Arrays in which NaN stands for no value."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Vectors = NDArray[np.float32]


def mean_of_present(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN; NaN, with no warning, where nothing is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.isfinite(values).sum(axis))
