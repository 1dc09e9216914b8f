"""The terminal report of `consistency compare`."""

from rich.console import Console
from rich.rule import Rule
from rich.text import Text

from consistency.records.run import AssertionRecord, Change, RunRecord, all_compared
from consistency.reporting.terminal import STYLES, new_table, plain
from consistency.reporting.text import counted, figure, value_of

_WORDS = {
    "worse": ("WORSE", STYLES["fail"]),
    "better": ("BETTER", STYLES["pass"]),
    "same": ("within noise", ""),
    None: ("not compared", "yellow"),
}


def print_comparison(before: RunRecord, after: RunRecord, console: Console) -> None:
    for label, run in (("Before:", before), ("After: ", after)):
        console.print(plain(f"{label} {run.model.spec}, {run.created:%Y-%m-%d %H:%M} UTC"))
    changes: list[tuple[AssertionRecord, Change]] = []
    for suite in after.suites:
        pairs = [(each, each.change) for each in suite.assertions if each.change]
        table = new_table("Assertion", "Before", "After", "p", "Change")
        for each, change in pairs:
            then = plain(f"{figure(change.value, each.share)} {change.verdict}", STYLES[change.verdict])
            now = plain(f"{value_of(each)} {each.verdict}", STYLES[each.verdict])
            table.add_row(plain(each.text), then, now, figure(change.p, digits=2), Text(*_WORDS[change.direction]))
        console.print("", Rule(plain(f"{suite.name}: {counted(suite.groups, 'group')}", "bold"), align="left"), table)
        for each, change in (pair for pair in pairs if pair[1].reason):
            console.print(plain(f"{each.text}: {change.reason}"))
        changes += pairs
    for name in sorted({each.name for each in before.suites} - {each.name for each in after.suites}):
        console.print(plain(f"\nWarning: `{name}` is only in the earlier run.", "yellow"))
    if changes:
        console.print(
            f"\nA change counts when its paired p is at most {changes[0][1].level:.2g}. "
            "For a `p` assertion, it is the gap itself that is compared.",
            style="dim",
            highlight=False,
        )
    if regressions := sum(each.regressed for each, _ in changes):
        console.print(Text(f"REGRESSION in {counted(regressions, 'assertion')}", STYLES["fail"]))
    elif all_compared(each for suite in after.suites for each in suite.assertions):
        console.print(Text("No regression beyond noise.", STYLES["pass"]))
