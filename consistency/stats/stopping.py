"""Repeated looks at growing evidence, with O'Brien and Fleming's boundaries."""

import math

_LOOKS = 10
_FEWEST = 10
_BOUNDARY = 1.80 / 1.645
"""Over ten even looks, a normal score crosses 1.80 / sqrt(share seen) in 5% of runs. One look takes 1.645."""


def looks(count: int) -> list[int]:
    """How many groups have been seen at each."""
    sizes = {math.ceil(count * look / _LOOKS) for look in range(1, _LOOKS + 1)}
    return sorted(each for each in sizes if each >= min(_FEWEST, count))


def widening(seen: int, count: int) -> float:
    """What an interval's two arms are multiplied by, so that it holds at all looks together."""
    return _BOUNDARY * math.sqrt(count / seen) if len(looks(count)) > 1 else 1.0


def early_level(threshold: float) -> float:
    """The p at which a test fails before the last look. All those looks add under a fifth to its false alarms."""
    return min(threshold, 0.05) / (5 * _LOOKS)
