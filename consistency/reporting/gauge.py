"""Where a value and its interval lie against the threshold."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text

from consistency.records.run import AssertionRecord
from consistency.reporting.pictures import rounded_up
from consistency.reporting.text import figure

_ROOM = 1.1
_CELLS = 40


@dataclass(frozen=True)
class Gauge:
    """Places from 0 to 1 along an axis that holds them all."""

    threshold: float
    value: float
    low: float
    high: float
    passes_below: bool
    ends: tuple[str, ...]
    """The values at 0 and at 1."""


def gauge_of(assertion: AssertionRecord, beside: Iterable[AssertionRecord] = ()) -> Gauge | None:
    """Its axis has 0 on it, and is the same as that of any of `beside` with the same text."""
    if assertion.value is None or assertion.interval is None:
        return None
    alike = [assertion, *(other for other in beside if other.text == assertion.text)]
    points = [
        point for own in alike for point in (own.threshold, own.value, *(own.interval or ())) if point is not None
    ]
    start, end = 0.0 - rounded_up(-_ROOM * min(*points, 0)), rounded_up(_ROOM * max(*points, 0)) or 1
    end = min(end, max(1, *points)) if assertion.share else end

    def place(point: float | None, unbounded: float = 0) -> float:
        return unbounded if point is None else (point - start) / (end - start)

    low, high = assertion.interval
    ends = tuple(f"{100 * point:.3g}%" if assertion.share else figure(point) for point in (start, end))
    places = place(assertion.threshold), place(assertion.value), place(low), place(high, 1)
    return Gauge(*places, passes_below="<" in assertion.operator, ends=ends)


def drawn(gauge: Gauge, ascii_only: bool) -> Text:
    """Such as `pass ────│───[━━●━━]── fail  (0% to 20%)`."""
    axis, bar, dot, line = "-=o|" if ascii_only else "─━●│"
    threshold, value, low, high = (
        round(each * _CELLS) for each in (gauge.threshold, gauge.value, gauge.low, gauge.high)
    )
    cells = dict.fromkeys(range(low, high), bar) | {low: "[", high: "]", threshold: line, value: dot}
    sides = [("pass", "green"), ("fail", "red")][:: 1 if gauge.passes_below else -1]
    text = Text().append(f"{sides[0][0]} ", sides[0][1])
    for at in range(_CELLS + 1):
        colour = "" if at == threshold != value else sides[at > threshold][1]
        text.append(cells.get(at, axis), f"{'bold' if at in cells else 'dim'} {colour}")
    return text.append(f" {sides[1][0]}", sides[1][1]).append(f"  ({' to '.join(gauge.ends)})", "dim")
