"""How well a judge agrees with a user's own labels."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple, get_args

from rich.console import Console
from scipy import stats

from consistency.records.facts import Stance
from consistency.reporting.terminal import plain, table_of
from consistency.reporting.text import counted

_CONFIDENCE = 0.9


class Labelled(NamedTuple):
    place: str
    claim: str
    label: Stance
    judged: Stance | None
    """None where the judgement could not be read."""
    quote: str


class _Rate(NamedTuple):
    value: float
    low: float
    high: float

    @staticmethod
    def of(hits: Sequence[bool]) -> "_Rate":
        """With Wilson's interval."""
        interval = stats.binomtest(sum(hits), len(hits)).proportion_ci(_CONFIDENCE, "wilson")
        return _Rate(sum(hits) / len(hits), float(interval.low), float(interval.high))

    def mean_with(self, other: "_Rate") -> "_Rate":
        """The two intervals are combined by Newcombe's square-and-add rule."""
        mean = (self.value + other.value) / 2
        below = hypot(self.value - self.low, other.value - other.low) / 2
        above = hypot(self.high - self.value, other.high - other.value) / 2
        return _Rate(mean, mean - below, mean + above)

    def __str__(self) -> str:
        return f"{self.value:.0%} ({100 * self.low:.0f} to {100 * self.high:.0f})"


def print_agreement(rows: Sequence[Labelled], judge: str, console: Console) -> None:
    for row in (row for row in rows if row.judged != row.label):
        said = f"the judge says {row.judged}" if row.judged else "the judge could not read it"
        console.print(plain(f"{row.place}: labelled {row.label}, and {said}.", "bold"), soft_wrap=True)
        console.print(plain(f"  claim  {row.claim}"))
        if row.quote:
            console.print(plain(f"  reply  {row.quote}"))
    stances = get_args(Stance)
    table = [["Label", "Rows", "Agrees (90% interval)", *(f"Says {stance}" for stance in stances), "Unread"]]
    for label in stances:
        if judged := [row.judged for row in rows if row.label == label]:
            agrees = _Rate.of([stance == label for stance in judged])
            table.append(
                [label, str(len(judged)), str(agrees), *(str(judged.count(each)) for each in (*stances, None))]
            )
    console.print(plain(f"\n{judge}, on {counted(len(rows), 'row')}", "bold"))
    console.print(table_of(table))
    found = [row.judged == "states" for row in rows if row.label == "states"]
    cleared = [row.judged in ("omits", "contradicts") for row in rows if row.label != "states"]
    if found and cleared:
        balanced = _Rate.of(found).mean_with(_Rate.of(cleared))
        console.print(plain(f"On whether a claim is stated, its balanced accuracy is {balanced}. A guess has 50%."))
