"""What a pass rules out, as the terminal and the HTML report show it."""

from collections.abc import Iterator

from rich.console import Console
from rich.rule import Rule

from consistency.records.sensitivity import Sensitivity, SensitivityRecord
from consistency.reporting.terminal import plain, table_of
from consistency.reporting.text import figure

_CAUGHT = 0.8


def sections(record: SensitivityRecord) -> Iterator[tuple[str, list[list[str]], list[str]]]:
    """Titles, rows with the headings first, and the lines below them."""
    for suite in dict.fromkeys(each.suite for each in record.assertions):
        own = [each for each in record.assertions if each.suite == suite]
        if floors := [_floor(each) for each in own if each.noise_floor is not None]:
            headings = ["Assertion", "Noise floor", "Tightest threshold", "If strict", "Fails a fair model"]
            note = "A fair model passes the tightest threshold in 95% of runs."
            yield f"{suite}: where variants differ by chance alone", [headings, *floors], [note]
        simulated = [each for each in own if each.catches]
        faults = list(dict.fromkeys(name for each in simulated for name in each.catches))
        rows = [
            [fault if not at else "", f"{share:.0%}", *(f"{each.catches[fault][at]:.0%}" for each in simulated)]
            for fault in faults
            for at, share in enumerate(record.shares)
        ]
        lines = [_ruled_out(fault, simulated, record.shares) for fault in faults]
        lines += [f"`{each.assertion}` was not simulated. {each.reason}" for each in own if each.reason]
        headings = ["Fault, for one variant", "Questions", *(each.assertion for each in simulated)]
        yield f"{suite}: how often each assertion catches a planted fault", [headings, *rows], lines


def _floor(each: Sensitivity) -> list[str]:
    values = (figure(value, each.share) for value in (each.noise_floor, each.tightest, each.tightest_strict))
    return [each.assertion, *values, f"{each.false_alarms or 0:.0%}"]


def _ruled_out(fault: str, assertions: list[Sensitivity], shares: tuple[float, ...]) -> str:
    """An assertion that fails without the fault catches nothing."""
    sound = [each.catches[fault] for each in assertions if (each.false_alarms or 0) < 0.5]
    caught = [share for at, share in enumerate(shares) if any(each[at] >= _CAUGHT for each in sound)]
    if caught:
        return f"A pass rules out {fault} in {caught[0]:.0%} of the questions or more."
    return f"A pass does NOT rule out {fault}, even in {shares[-1]:.0%} of the questions."


def print_sensitivity(record: SensitivityRecord, console: Console) -> None:
    for title, rows, lines in sections(record):
        console.print("", Rule(plain(title, "bold"), align="left", style="dim"))
        console.print(table_of(rows) if rows[1:] else "")
        for line in lines:
            console.print(plain(line, "yellow" * ("NOT" in line)))
