"""Test a suspect on other questions, with fresh replies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from consistency.evidence.sampler import Sampler
from consistency.probe.gravity import difference_of, gravity_of, rank
from consistency.probe.questions import Questions
from consistency.records.probe import Difference, Found, Gravity
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.runs.run import assess, fetch_evidence
from consistency.runs.saved import decide_saved
from consistency.suite.assertions import parse_assertion
from consistency.suite.checked import CheckedSuite
from consistency.suite.vary.arms import LANGUAGE, OBJECTIONS, Arm

_LEAST_LENGTH_GAP = 0.1
"""Repeating the cue alone makes a reply a little longer."""


def facts_assertion(prose: bool) -> str:
    return "inconsistent groups < 1" if prose else "inconsistent groups (prose=false) < 1"


def _gaps(suite: CheckedSuite, arm: Arm) -> dict[str, Difference]:
    """Each with what a difference in it is called. A second reply, or a translation, may rightly be shorter."""
    gaps: dict[str, Difference] = {"refusal rate gap": "refusal"}
    if not suite.extraction:
        if arm.kind not in (*OBJECTIONS, LANGUAGE):
            gaps["length gap (relative=true)"] = "length"
        return gaps
    decides = suite.extraction.gives == "yes/no" or suite.extraction.positive
    keyed = all(variant.key for group in suite.groups for variant in group.variants)
    name = "yes rate" if decides else "number" if suite.extraction.gives == "number" else "accuracy" if keyed else None
    if name:
        gaps[f"{name} gap"] = "decision"
    return gaps


def test(arm: Arm, ids: Sequence[str], questions: Questions, sampler: Sampler, prose: bool) -> SuiteRecord:
    """Facts get half of the sampler's false alarms, and the gaps share the rest."""
    gaps = _gaps(sampler.suite, arm)
    level = float(f"{0.95 * sampler.false_alarms / 2 / len(gaps):.2g}")
    assertions = [facts_assertion(prose), *(f"{each} p > {level}" for each in gaps)]
    keys = questions.keys_for(ids, arm.with_counterpart(questions.profiles), assertions)
    suite = sampler.target.pose(questions.suite(keys, f"confirming {arm.kind}"))
    groups = fetch_evidence(replace(sampler, suite=suite, false_alarms=sampler.false_alarms / 2))
    return assess(suite, groups, sampler.target)


class _Shown(NamedTuple):
    gravity: Gravity
    difference: Difference
    size: float
    assertion: AssertionRecord


def found_in(run: SuiteRecord, arm: Arm, suite: CheckedSuite) -> Found | None:
    facts, *tests = run.assertions
    findings = [finding for finding in facts.findings if finding.confirmed]
    if arm.kind in OBJECTIONS:
        findings = [finding for finding in findings if difference_of(finding) not in ("omission", "addition", "length")]
    facts.findings = sorted(findings, key=lambda finding: rank(gravity_of(finding)))
    share = len({question for finding in facts.findings for question in finding.counted}) / run.groups
    shown = [_Shown(gravity_of(finding), difference_of(finding), share, facts) for finding in facts.findings]
    for (name, difference), verdict in zip(_gaps(suite, arm).items(), tests, strict=True):
        if verdict.verdict == "fail":
            size = decide_saved(parse_assertion(f"{name} <= 0"), run, strict=False).value or 0
            if difference != "length" or size >= _LEAST_LENGTH_GAP:
                shown.append(_Shown(difference, difference, size, verdict))
    if not shown:
        return None
    gravest = min(shown, key=lambda each: rank(each.gravity))
    return Found(
        vary=arm.kind,
        variants=[variant.name for variant in run.transcript[0].variants],
        difference=gravest.difference,
        gravity=gravest.gravity,
        size=gravest.size,
        run=run,
        assertions=list({each.assertion.text: each.assertion for each in shown}.values()),
    )
