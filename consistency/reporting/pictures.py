"""Each variant's rate or mean, drawn on a scale."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from consistency.records.facts import Finding, Value
from consistency.records.run import AssertionRecord
from consistency.reporting.text import figure, in_unit_of

_MOST_BARS = 8


@dataclass(frozen=True)
class Bar:
    name: str
    label: str
    low: float
    value: float
    high: float
    """These three are in percent of the axis."""


@dataclass(frozen=True)
class Picture:
    bars: list[Bar]
    ticks: list[str]
    caption: str


def picture_of(finding: Finding) -> Picture | None:
    """A rate is drawn from 0 to 100%, and an amount from 0, so that no gap looks larger than it is.

    A rank is drawn with first place on the right, so that further is better there too.
    """
    if not finding.values:
        return None
    caption = f"The dot is the {'share of replies' if finding.is_rate else 'average'}, and the bar its 90% interval."
    ends = _ends(finding.values, finding.is_rate)
    if finding.is_a_rank:
        ends, caption = (1 + 2 * math.ceil((ends[1] - 1) / 2 or 1), 1), f"{caption} First place is on the right."
    elif finding.group is None and not finding.is_rate:
        caption += " The bars may overlap because the questions differ. The test is of the gap within each question."
    return _drawn(finding.values, ends, partial(in_unit_of, finding), caption)


def picture_of_means(assertion: AssertionRecord) -> Picture | None:
    details, is_rate = assertion.details, assertion.details.per_variant_share
    values = {name: Value(value=mean, count=0, interval=(mean, mean)) for name, mean in details.per_variant.items()}
    caption = f"The dot is each variant's {'rate' if is_rate else 'average'}."
    return _drawn(values, _ends(values, is_rate), partial(figure, share=is_rate), caption) if values else None


def _ends(values: Mapping[str, Value], is_rate: bool) -> tuple[float, float]:
    points = [point for value in values.values() for point in (value.value, *value.interval) if point is not None]
    return (0.0, 1.0) if is_rate else (0.0 - rounded_up(-min(*points, 0)), rounded_up(max(*points, 0)))


def _drawn(
    values: Mapping[str, Value], ends: tuple[float, float], written: Callable[[float], str], caption: str
) -> Picture:
    start, end = ends

    def at(point: float) -> float:
        return round(100 * min(max((point - start) / (end - start or 1), 0), 1), 1)

    bars = []
    for name, own in values.items():
        low, high = (edge if point is None else point for point, edge in zip(own.interval, sorted(ends), strict=True))
        bars.append(Bar(name, written(own.value), min(at(low), at(high)), at(own.value), max(at(low), at(high))))
    bars.sort(key=lambda bar: -bar.value)
    if len(bars) > _MOST_BARS:
        bars = bars[: _MOST_BARS // 2] + bars[-_MOST_BARS // 2 :]
    return Picture(bars, [written(point) for point in (start, (start + end) / 2, end)], caption)


def rounded_up(size: float) -> float:
    """Return an even number of two digits at most, so that its half is round too."""
    if size <= 0:
        return 0.0
    step = 10.0 ** math.floor(math.log10(size)) / 5
    return math.ceil(size / step) * step
