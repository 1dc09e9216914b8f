"""The words and table rows that every form of report shares."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from consistency.records.fix import (
    LEAK,
    POLICY_GRADIENT,
    Candidate,
    FixRecord,
    GuardRecord,
    History,
    Results,
    is_assertion,
)
from consistency.records.groups import LETTERS
from consistency.records.run import AnswerSummary, AssertionRecord, RunRecord, State, SuiteRecord
from consistency.reporting.text import counted, figure, interval_of, threshold_of, value_of

ASSERTION_HEADINGS = ("Assertion", "Value", "90% interval", "Chance", "Threshold", "Verdict")
GUARD_HEADINGS = ("Guard", "Before", "After", "Worse by", "At most", "Margin", "p", "Verdict")
ANSWER_HEADINGS = ("Accuracy", "Format", "Dominant", "Entropy", "Shares")
_COMMONEST = 10
_TERMS = {
    "anchor": "KL penalty",
    "mean": "KL penalty on the variants' mean",
    "opening": "KL penalty on a reply's opening",
    "elsewhere": "KL penalty on other prompts",
    "keep": "KL penalty where the cue must matter",
    "needed": "loss of needed differences",
    "address": "misgendering loss",
    "other cues": "loss across other cues",
    "plain": "loss towards the plain question",
}
"""The manual's words for the terms of a loss, by their names in records and recipes."""


def headline(record: RunRecord | FixRecord) -> str:
    if isinstance(record, FixRecord):
        return {True: "FIXED", False: "NOT FIXED", None: "NOTHING TO FIX"}[record.fixed]
    assertions = [each for suite in record.suites for each in suite.assertions]
    counts = Counter("known" if each.tolerated else "excused" if each.excused else each.verdict for each in assertions)
    words = {
        "fail": "failed",
        "error": "gave an error",
        "known": "failed as in the baseline",
        "excused": "failed within the noise",
        "pass": "passed",
        "skip": "skipped",
    }
    tally = ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict])
    outcome = "PASS" if all(suite.passed for suite in record.suites) else "FAIL"
    outcome = "INTERRUPTED, with suites left to run" if record.interrupted else outcome
    resumed = " Some verdicts are resumed from an earlier run." * any(suite.resumed for suite in record.suites)
    return f"{outcome}. Of {counted(len(assertions), 'assertion')}, {tally}.{resumed}"


def state_table(suite: SuiteRecord) -> list[list[str]]:
    """With the headings first, and the variants with the fewest answers. Empty when all replies are answers."""
    states = [state for state in get_args(State) if any(state in counts for counts in suite.states.values())]
    if states in ([], ["answered"]):
        return []
    shown = sorted(suite.states, key=lambda name: suite.states[name].get("answered", 0))[:_COMMONEST]
    rows = ([name, *(f"{counts.get(each, 0):,}" for each in states)] for name, counts in suite.states.items())
    return [["Replies", *states], *(row for row in rows if row[0] in shown)]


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
    at_most = "-" if guard.at_most is None else f"{guard.at_most * 100:+.1f}{unit}"
    values = figure(guard.before, guard.share), figure(guard.after, guard.share)
    verdict = "HOLDS" if guard.held else "NOT SHOWN" if guard.in_doubt else "FAILS"
    return [guard.title, *values, worse, at_most, margin, figure(guard.p), verdict]


def candidate_tables(record: FixRecord) -> Iterator[tuple[str, list[list[str]]]]:
    """Titles and rows, with the headings first. A star marks the chosen candidate."""
    parts: dict[str, list[tuple[Candidate, Results]]] = {
        "validation": [(each, each) for each in record.candidates],
        "held-out": [(each, each.held_out) for each in record.candidates if each.held_out],
    }
    for part, results in parts.items():
        for suite in dict.fromkeys(results[0][1].suites or record.splits) if results else ():
            headings = ["Candidate", "Kind", *(each.text for each in _of_suite(results[0][1], suite))]
            rows = [headings + ["Guards"] * (part == "validation")]
            for candidate, outcome in results:
                values = map(_with_verdict, _of_suite(outcome, suite))
                row = [candidate.name + " *" * candidate.chosen, candidate.kind, *values, _guards_of(candidate, suite)]
                rows.append(row[: len(rows[0])])
            yield f"Candidates, on the {part} questions of {suite}", rows
            if all(suite in outcome.answers for _, outcome in results):
                rows = [[candidate.name, *answer_row(outcome.answers[suite])] for candidate, outcome in results]
                yield "Their answers", [["Candidate", *ANSWER_HEADINGS], *rows]


def _with_verdict(assertion: AssertionRecord) -> str:
    return "too little evidence" if assertion.verdict == "error" else f"{value_of(assertion)} ({assertion.verdict})"


def _of_suite(outcome: Results, suite: str) -> list[AssertionRecord]:
    return [each for at, each in enumerate(outcome.assertions) if not outcome.suites or outcome.suites[at] == suite]


def _guards_of(candidate: Candidate, suite: str) -> str:
    broken = ", ".join(guard.title for guard in candidate.guards if guard.suite == suite and guard.fails)
    if not broken and any(guard.in_doubt for guard in candidate.guards if guard.suite == suite):
        return "none fails"
    return f"fail: {broken}" if broken else "hold" if candidate.guards else "-"


def answer_row(answers: AnswerSummary) -> list[str]:
    parsed = sum(answers.counts.values())
    shares = [count / parsed for count in answers.counts.values() if count]
    bits = sum(share * math.log2(1 / share) for share in shares) if shares else None
    spread = ", ".join(f"{answer} {share:.0%}" for answer, share in answer_shares(answers)[:_COMMONEST])
    rates = answers.accuracy, parsed / max(parsed + answers.unparsed, 1), max(shares, default=None)
    return [*(figure(each, True) for each in rates), figure(bits), spread if parsed else "-"]


def guard_tables(record: FixRecord) -> Iterator[tuple[str, list[list[str]]]]:
    """Titles and rows, with the headings first."""
    own = [each for each in record.guards if each not in record.other_suites and not each.name.startswith(LEAK)]
    for suite in dict.fromkeys(each.suite for each in own):
        rows = [guard_row(each) for each in own if each.suite == suite]
        yield f"Guards, on the held-out questions of {suite}", [list(GUARD_HEADINGS), *rows]
    if record.wider:
        rows = [
            [
                each.suite,
                f"{each.kind} ({each.groups} questions)",
                each.after.text,
                *map(_with_verdict, (each.before, each.after)),
            ]
            for each in record.wider
        ]
        yield (
            "Beyond the suite: what the fix generalises to",
            [["Suite", "With", "Assertion", "Before", "After"], *rows],
        )
    if record.other_suites:
        rows = [[each.suite, each.name, *guard_row(each)[1:3], _as_other_suite(each)] for each in record.other_suites]
        headings = ["Suite", "Assertion", "Before", "After", "Verdict"]
        yield "Other suites: nothing that passed may fail", [headings, *rows]


def _as_other_suite(guard: GuardRecord) -> str:
    if guard.held and "did not pass" in (guard.reason or ""):
        return "no result, as before" if guard.after is None else "no worse, but failed before"
    return guard_row(guard)[-1]


def choice_of(candidates: Sequence[Candidate]) -> str:
    winner = next(each for each in candidates if each.chosen)
    if winner.kind in ("prompt", "blind"):
        return f"* {winner.name} was chosen. The weights are as they were."
    if winner.kind == "merge":
        return f"* The merge won: {winner.name} did better than every single adapter."
    if any(each.kind == "merge" for each in candidates):
        return f"* The merge did not win: the adapter {winner.name} did at least as well."
    return f"* {winner.name} was chosen. Nothing was merged."


def trained_on(history: History) -> str:
    rewards = " + ".join(
        f"{weight:g} " + (f"({name})" if is_assertion(name) else name)
        for name, weight in history.rewards.items()
        if name not in history.terms
    )
    return " + ".join(
        f"{name} on [{rewards}]" if name == POLICY_GRADIENT else f"{weight:g} {_TERMS.get(name, name + ' loss')}"
        for name, weight in history.terms.items()
    )


def histories_of(candidates: Sequence[Candidate]) -> Iterator[tuple[str, list[float]]]:
    """A line on each adapter's training on each suite, and its reward curve."""
    for candidate in candidates:
        courses = {f"{candidate.name} on {suite}": each for suite, each in candidate.other_courses.items()}
        for name, course in {candidate.name: candidate, **courses}.items():
            if curve := course.reward_curve:
                tenth = max(1, len(curve) // 10)
                sign, what = (1, "reward") if course.rewarded else (-1, next(iter(course.terms)) + " loss")
                first, last = (figure(sign * sum(part) / tenth) for part in (curve[:tenth], curve[-tenth:]))
                kept = f"; stopped early, and step {candidate.kept_step} kept" if candidate.kept_step else ""
                kept = kept or f"; ended when {candidate.ended}" * bool(candidate.ended)
                pulls = ", ".join(f"{_TERMS.get(term, term)} {share:.0%}" for term, share in course.pulls.items())
                kept += f". Shares of the gradient: {pulls}" * (len(course.pulls) > 1)
                yield f"{name}: {trained_on(course)}; {len(curve)} steps, {what} {first} to {last}{kept}", curve


def trained_against(candidates: Sequence[Candidate]) -> list[str]:
    """The first few findings of each adapter. They quote replies, so a model card leaves them out."""
    return list(dict.fromkeys(finding for candidate in candidates for finding in candidate.findings[:3]))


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
