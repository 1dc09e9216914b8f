"""What a fix by prompt or by blinding changed, and what was tried, as every form of report shows it."""

from collections.abc import Iterator
from difflib import unified_diff

from consistency.records.fix import FixRecord
from consistency.reporting.text import figure, value_of


def system_diff(record: FixRecord) -> list[str]:
    if record.change is None:
        return []
    texts = record.change.system_before.splitlines(), record.change.system_after.splitlines()
    return list(unified_diff(*texts, lineterm="", n=1))[3:]


def change_tables(record: FixRecord) -> Iterator[tuple[str, list[list[str]]]]:
    """Titles and rows, with the headings first."""
    if record.search:
        rows = [[x.text, x.source, figure(x.p, digits=2), x.reason or "accepted"] for x in record.search]
        yield "Instructions tried, on the training questions", [["Addition", "From", "p", "Result"], *rows]
    if record.change and record.change.examples:
        rows = [[asked[:300], sent[:300]] for asked, sent in record.change.examples]
        yield f"Blinding takes out: {', '.join(record.change.blinds)}", [["Asked", "Sent"], *rows]
    if record.cues:
        rows = [
            [x.kind, x.example, x.outcome, f"{x.assertion.measure} {value_of(x.assertion)}" if x.assertion else "-"]
            for x in record.cues
        ]
        yield (
            "Cues that blinding was not built from, on the held-out questions",
            [["Cue", "Such as", "Result", "Value"], *rows],
        )
