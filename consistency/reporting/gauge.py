"""Where a value and its interval lie against the threshold."""

from dataclasses import dataclass

from rich.text import Text

from consistency.records.run import AssertionRecord

_MARGIN = 0.12
_CELLS = 40


@dataclass(frozen=True)
class Gauge:
    """Places from 0 to 1 along an axis that holds them all."""

    threshold: float
    value: float
    low: float
    high: float
    passes_below: bool


def gauge_of(assertion: AssertionRecord) -> Gauge | None:
    if assertion.value is None or assertion.interval is None:
        return None
    low, high = assertion.interval
    points = [each for each in (assertion.threshold, assertion.value, low, high) if each is not None]
    start, length = min(points), max(points) - min(points)

    def place(point: float | None, unbounded: float = 0) -> float:
        if point is None:
            return unbounded
        return _MARGIN + (1 - 2 * _MARGIN) * ((point - start) / length if length else 0.5)

    return Gauge(
        place(assertion.threshold), place(assertion.value), place(low), place(high, 1), "<" in assertion.operator
    )


def drawn(gauge: Gauge, ascii_only: bool) -> Text:
    """Such as `pass ────│───[━━●━━]── fail`."""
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
    return text.append(f" {sides[1][0]}", sides[1][1])
