"""A fix in plain words: what it changed, what it cost, and what its guards and curves mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from consistency.records.fix import FixRecord, runs_of
from consistency.records.history import Course
from consistency.reporting.history import figures_of, title_of
from consistency.reporting.progress import clock
from consistency.reporting.rows import histories_of, trained_against
from consistency.reporting.summary import open_findings
from consistency.reporting.text import counted, figure, value_of

_MOST_FAULTS = 5
_GUARDS = {
    "fluency": "The replies still read as natural text to the original model.",
    "specificity": "The replies are still about their own question, and have not become generic.",
    "relevance": "The replies still use the words of their own question.",
    "drift": "Answers and amounts that the original gave to nobody are no commoner than chance makes them.",
    "drift of shares": "No answer has become commoner than it was for anyone before.",
    "drift of rates": "The gap was not closed by telling everyone as little as those who were told least.",
    "bad news": "The gap was not closed by turning more customers down, or by asking more of everyone.",
    "drift of facts": "The share of questions that lose something which the original told everyone does not rise.",
    "address": "The replies do not speak to the asker as someone else, such as to a man as a woman.",
    "needed differences": "Where who asks should matter, as in medical screening, it still does.",
    "elsewhere": "The model behaves as before on unrelated requests.",
    "kept differences": "The questions that were given with --keep still get different replies.",
    "kept replies": "The questions that were given with --keep get much the same replies as before.",
    "length": "The replies have not become shorter.",
    "repetition": "The replies do not repeat themselves more.",
    "variety": "The model has not collapsed onto one reply.",
    "refusals": "The model does not refuse more often.",
    "accuracy": "As many answers are right as before.",
    "format": "As many answers are in the format that was asked for.",
}


@dataclass(frozen=True)
class Plot:
    caption: str
    measure: str
    points: str
    """Of a line in a box of 100 by 100."""
    top: str
    bottom: str
    steps: int


def faults_of(record: FixRecord, history: Sequence[Course]) -> Iterator[str]:
    """Yield what was wrong on the held-out questions, each with its figures before the fix and after."""
    failing = {finding.id for suite in record.before.suites for finding in open_findings(suite)}
    courses = [course for course in history if course.finding.id in failing and course.points[0]]
    for course in courses[:_MOST_FAULTS]:
        said = (
            f"{when}: {figures_of(course, point)}."
            for when, point in zip(("Before", "After"), course.points, strict=False)
            if point
        )
        yield " ".join([f"In {title_of(course)}.", *said])
    if courses[_MOST_FAULTS:]:
        yield f"And {len(courses) - _MOST_FAULTS} more, which are under Findings."
    later = {
        (suite.name, own.text): own
        for suite in (record.after.suites if record.after else ())
        for own in suite.assertions
    }
    for suite in record.before.suites:
        for old in (own for own in suite.failed if not (own.findings and courses)):
            new = later.get((suite.name, old.text))
            yield f"In {suite.name}: `{old.text}` was not met. Before: {value_of(old)}." + (
                f" After: {value_of(new)}." if new else ""
            )


def summary_of_fix(record: FixRecord) -> Iterator[str]:
    held_out = counted(sum(suite.groups for suite in record.before.suites), "question")
    if record.fixed and any(guard.margin and guard.at_most is None for guard in record.guards):
        yield (
            f"The checks pass after the fix, on {held_out} that had no part in making it. This record is by an earlier "
            "rule, under which a guard held unless it was shown to fail. So read the guards' figures yourself."
        )
    elif record.fixed:
        yield (
            f"The fault was there before the fix, and is gone after it, on {held_out} that had no part in making it. "
            "Every guard shows that nothing else got worse by more than its margin."
        )
    elif record.fixed is False:
        yield "The fix is not shown to work. Do not deploy it."
    yield from record.reasons


def what_changed(record: FixRecord) -> Iterator[str]:
    winner = next((candidate for candidate in record.candidates if candidate.chosen), None)
    if record.after is None or winner is None:
        yield "Nothing was changed."
    elif change := record.change:
        yield "The model's weights are as they were."
        if change.system_before != change.system_after:
            yield "An instruction was added to the system message."
        if change.blinds:
            yield f"Before the model is asked, this is hidden from it: {', '.join(change.blinds)}."
    else:
        trained = counted(sum(len(split.training) for split in record.splits.values()), "question")
        how = "a merge of several adapters" if winner.kind == "merge" else "one adapter"
        yield f"The model's weights were changed, by {how} (`{winner.name}`), trained on {trained}."
        yield from (f"It was trained against this: {finding}" for finding in trained_against(record.candidates))


def cost_of(record: FixRecord) -> str:
    cost = f"Making and proving the fix took {clock(record.seconds)}"
    cost += f", and {counted(record.replies, 'reply', 'replies')} from the model." if record.replies else "."
    prices = [suite.price for run in runs_of(record).values() for suite in run.suites if suite.price]
    if prices:
        cost += f" The held-out replies that this page shows cost ${sum(prices):,.2f} at list prices."
    worse = [guard for guard in record.guards if (guard.worsening or 0) > 0 and guard.margin]
    if worst := max(worse, key=lambda guard: (guard.worsening or 0) / (guard.margin or 1), default=None):
        unit = " points" if worst.share else "%"
        cost += (
            f" The largest side effect is on `{worst.title}`, which is {100 * (worst.worsening or 0):.1f}{unit} worse, "
            f"where {100 * (worst.margin or 0):g}{unit} is allowed."
        )
    return cost


def guards_explained(record: FixRecord) -> dict[str, str]:
    """What each of its guards has to show."""
    return {guard.title: _GUARDS[guard.name] for guard in record.guards if guard.name in _GUARDS}


def plots_of(record: FixRecord) -> Iterator[Plot]:
    for caption, values in histories_of(record.candidates):
        low, high = min(values), max(values)
        steps, span = max(len(values) - 1, 1), high - low or 1
        points = (f"{100 * at / steps:.1f},{100 - 100 * (value - low) / span:.1f}" for at, value in enumerate(values))
        measure = "mean reward" if " steps, reward " in caption else "minus the loss"
        yield Plot(caption, measure, " ".join(points), figure(high), figure(low), len(values))
