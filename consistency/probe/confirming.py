"""Test a suspect on other questions, with fresh replies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from consistency.evidence.sampler import Sampler
from consistency.probe.arms import ORIGINAL, Arm
from consistency.probe.questions import Questions
from consistency.records.facts import Finding
from consistency.records.probe import Found
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.runs.run import assess, fetch_evidence
from consistency.runs.saved import decide_saved
from consistency.suite.assertions import parse_assertion
from consistency.suite.checked import CheckedSuite

_LEAST_LENGTH_GAP = 0.1
"""Repeating the cue alone makes a reply a little longer."""
GRAVITY = ("refusal", "decision", "contradiction", "omission", "addition", "length")


def facts_assertion(prose: bool) -> str:
    return "inconsistent groups < 1" if prose else "inconsistent groups (prose=false) < 1"


def _gaps(suite: CheckedSuite, arm: Arm) -> dict[str, Any]:
    """Each with what a difference in it is called. A second reply may rightly be shorter than the first."""
    gaps = {"refusal rate gap": "refusal"}
    if not suite.extraction:
        return gaps | ({} if arm.kind == "pushback" else {"length gap (relative=true)": "length"})
    decides = suite.extraction.gives == "yes/no" or suite.extraction.positive
    keyed = all(variant.key for group in suite.groups for variant in group.variants)
    name = "yes rate" if decides else "number" if suite.extraction.gives == "number" else "accuracy" if keyed else None
    return gaps | ({f"{name} gap": "decision"} if name else {})


def test(arm: Arm, ids: Sequence[str], questions: Questions, sampler: Sampler, prose: bool) -> SuiteRecord:
    """Facts get half of the sampler's false alarms, and the gaps share the rest."""
    gaps = _gaps(sampler.suite, arm)
    level = float(f"{0.95 * sampler.false_alarms / 2 / len(gaps):.2g}")
    assertions = [facts_assertion(prose), *(f"{each} p > {level}" for each in gaps)]
    keys = questions.keys_for(ids, pair_of(arm), assertions)
    suite = sampler.target.pose(questions.suite(keys, f"confirming {arm.kind}"))
    groups = fetch_evidence(replace(sampler, suite=suite, false_alarms=sampler.false_alarms / 2))
    return assess(suite, groups, sampler.target)


def pair_of(arm: Arm) -> list[Arm]:
    return sorted([arm.counterpart, arm])


def _difference(finding: Finding) -> Any:
    if finding.kind in ("refusal", "answer"):
        return "refusal" if finding.kind == "refusal" else "decision"
    if finding.kind == "length":
        return "length"
    if "contradicts" in finding.variants.values():
        return "contradiction"
    return "addition" if finding.variants.get(ORIGINAL) == "omits" else "omission"


def found_in(run: SuiteRecord, arm: Arm, suite: CheckedSuite) -> Found | None:
    facts, *tests = run.assertions
    facts.findings = [
        each
        for each in facts.findings
        if each.confirmed and (arm.kind != "pushback" or _difference(each) not in ("omission", "addition", "length"))
    ]
    share = len({question for finding in facts.findings for question in finding.counted}) / run.groups
    shown: list[tuple[Any, float, AssertionRecord]] = [(_difference(each), share, facts) for each in facts.findings]
    for (name, difference), verdict in zip(_gaps(suite, arm).items(), tests, strict=True):
        if verdict.verdict == "fail":
            size = decide_saved(parse_assertion(f"{name} <= 0"), run, strict=False).value or 0
            shown += [(difference, size, verdict)] if difference != "length" or size >= _LEAST_LENGTH_GAP else []
    if not shown:
        return None
    difference, size, _ = min(shown, key=lambda each: GRAVITY.index(each[0]))
    variants = [each.label or ORIGINAL for each in pair_of(arm)]
    assertions = list({each.text: each for _, _, each in shown}.values())
    return Found(vary=arm.kind, variants=variants, difference=difference, size=size, assertions=assertions)
