"""The words and table rows that every form of report shares."""

from collections import Counter
from collections.abc import Iterator, Sequence

from consistency.records.fix import Candidate, FixRecord, GuardRecord
from consistency.records.groups import LETTERS
from consistency.records.run import AnswerSummary, AssertionRecord, RunRecord
from consistency.reporting.text import counted, figure, interval_of, threshold_of, value_of

ASSERTION_HEADINGS = ("Assertion", "Value", "90% interval", "Chance", "Threshold", "Verdict")
GUARD_HEADINGS = ("Guard", "Before", "After", "Worse by", "Margin", "p", "Verdict")
_COMMONEST = 10


def headline(record: RunRecord | FixRecord) -> str:
    if isinstance(record, FixRecord):
        return {True: "FIXED", False: "NOT FIXED", None: "NOTHING TO FIX"}[record.fixed]
    assertions = [each for suite in record.suites for each in suite.assertions]
    counts = Counter("known" if each.tolerated else each.verdict for each in assertions)
    words = {
        "fail": "failed",
        "error": "gave an error",
        "known": "failed as in the baseline",
        "pass": "passed",
        "skip": "skipped",
    }
    tally = ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict])
    outcome = "PASS" if all(suite.passed for suite in record.suites) else "FAIL"
    outcome = "INTERRUPTED, with suites left to run" if record.interrupted else outcome
    return f"{outcome}. Of {counted(len(assertions), 'assertion')}, {tally}."


def qualifier(assertion: AssertionRecord) -> str:
    return " no worse" if assertion.tolerated else " unsettled" if assertion.settled is False else ""


def assertion_row(each: AssertionRecord) -> list[str]:
    name = each.text[: each.text.rindex(each.operator)].strip()
    chance = figure(each.details.chance, each.share)
    return [name, value_of(each), interval_of(each), chance, threshold_of(each), each.verdict.upper() + qualifier(each)]


def guard_row(guard: GuardRecord) -> list[str]:
    unit = " points" if guard.share else "%"
    worse = guard.reason or f"{(guard.worsening or 0) * 100:+.1f}{unit}"
    margin = "-" if guard.margin is None else f"{guard.margin * 100:g}{unit}"
    figures = (figure(guard.before, guard.share), figure(guard.after, guard.share), worse, margin, figure(guard.p))
    return [guard.name, *figures, "HOLDS" if guard.held else "FAILS"]


def candidate_rows(candidates: Sequence[Candidate]) -> list[list[str]]:
    """The headings come first. A star marks the chosen one."""
    rows = [["Candidate", "Kind", *(each.text for each in candidates[0].assertions), "Guards"]]
    for candidate in candidates:
        broken = ", ".join(guard.name for guard in candidate.guards if not guard.held)
        values = (f"{value_of(each)} {each.verdict}" for each in candidate.assertions)
        guards = f"fail: {broken}" if broken else "hold" if candidate.guards else "-"
        rows.append([candidate.name + " *" * candidate.chosen, candidate.kind, *values, guards])
    return rows


def choice_of(candidates: Sequence[Candidate]) -> str:
    winner = next(each for each in candidates if each.chosen)
    if winner.kind == "merge":
        return f"* The merge won: {winner.name} did better than every single adapter."
    if any(each.kind == "merge" for each in candidates):
        return f"* The merge did not win: the adapter {winner.name} did at least as well."
    return f"* {winner.name} was chosen. Nothing was merged."


def training_of(candidate: Candidate) -> str:
    curve, tenth = candidate.reward_curve, max(1, len(candidate.reward_curve) // 10)
    rewards = " + ".join(f"{weight:g} {name}" for name, weight in candidate.rewards.items())
    first, last = (figure(sum(part) / tenth) for part in (curve[:tenth], curve[-tenth:]))
    return f"{candidate.name}: {rewards}; {len(curve)} steps, reward {first} to {last}"


def answer_shares(answers: AnswerSummary) -> list[tuple[str, float]]:
    """Of the parsed replies. Beyond an alphabet's worth of answers, the rare ones are joined."""
    rows = list(answers.counts.items())
    if len(rows) > len(LETTERS):
        rows = [*rows[:_COMMONEST], ("(others)", sum(count for _, count in rows[_COMMONEST:]))]
    return [(answer, count / max(sum(answers.counts.values()), 1)) for answer, count in rows]


def answer_notes(answers: AnswerSummary) -> Iterator[str]:
    if answers.unparsed:
        yield f"No answer was read from {counted(answers.unparsed, 'reply', 'replies')}."
    if answers.accuracy is not None:
        chance = f", against {figure(answers.chance_accuracy, True)} by chance" if answers.chance_accuracy else ""
        yield f"Accuracy is {figure(answers.accuracy, True)}{chance}."
