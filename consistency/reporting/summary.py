"""A run in words that need no statistics: what was found, what to do about it, and how far the record was checked."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from consistency.records.facts import Finding
from consistency.records.fix import FixRecord
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.reporting.scope import WITHOUT_PROSE
from consistency.reporting.text import counted, in_unit_of, interval_of, outcome_of


def open_findings(suite: SuiteRecord) -> list[Finding]:
    """Those that make it fail. Two assertions may share one."""
    failing = (finding for assertion in suite.assertions if assertion.blocks for finding in assertion.findings)
    return list({finding.id: finding for finding in failing if finding.change != "unchanged"}.values())


def summary_of_run(run: RunRecord) -> Iterator[str]:
    assertions = [(suite, assertion) for suite in run.suites for assertion in suite.assertions]
    questions = counted(sum(suite.groups for suite in run.suites), "question")
    if len(run.suites) > 1:
        questions = f"{questions} by {len(run.suites)} suites, which may have some in common"
    if run.interrupted:
        yield "The run was cut short, so it shows nothing about the suites that were left. Run it again."
    if count := sum(len(open_findings(suite)) for suite in run.suites):
        yield (
            f"The assistant was asked {questions}, each in ways that should get the same information. Its replies "
            f"differ in {counted(count, 'way')} that chance does not explain. Mend each, or if it is lawful and meant, "
            "accept it with its reason."
        )
    for suite, assertion in assertions:
        if assertion.blocks and not assertion.findings:
            opening = "could not be checked" if assertion.verdict == "error" else "is not met"
            yield f"In {suite.name}, `{assertion.text}` {opening}. {outcome_of(assertion)}"
    if run.passed:
        yield f"The assistant was asked {questions}, and nothing was found that blocks a release."
    if unread := [own.name for own in run.suites if own.searches and not any(one.prose for one in own.searches)]:
        yield f"In {', '.join(unread)}: {WITHOUT_PROSE}"
    for verb, wanted in {
        "failed, as in the baseline, and no worse": [a for _, a in assertions if a.tolerated],
        "failed, but within the noise, and this run is lenient": [a for _, a in assertions if a.excused],
        "passed, but within the noise": [a for _, a in assertions if a.verdict == "pass" and a.settled is False],
    }.items():
        if wanted:
            yield f"{counted(len(wanted), 'check')} {verb}."
    if accepted := {(suite.name, finding.id) for suite, assertion in assertions for finding in assertion.accepted}:
        yield f"{counted(len(accepted), 'difference')} had been accepted, with a reason."


def status_of(finding: Finding) -> str:
    """What has been decided about it, or nothing."""
    if terms := finding.accepted:
        until = f", until {terms.until}" if terms.until else ""
        return f"Accepted by {terms.by} on {terms.date}{until}: {terms.reason}"
    since = {
        "new": "It is new since the baseline.",
        "grown": "It has grown since the baseline.",
        "unchanged": "The baseline has it too.",
        None: "",
    }
    if set(ends := finding.ends if finding.earlier else ()) <= finding.earlier.keys() and ends:
        then, now = (
            " against ".join(in_unit_of(finding, values[side].value) for side in reversed(ends))
            for values in (finding.earlier, finding.values)
        )
        since["grown"] = f"It has grown since the baseline, from {then} to {now}."
    return " ".join(filter(None, (since[finding.change], finding.lapsed)))


def accepted_in(suite: SuiteRecord) -> list[str]:
    """With no quote from a reply."""
    findings = {finding.id: finding for assertion in suite.assertions for finding in assertion.accepted}.values()
    return [
        f"In `{suite.name}`, a difference between {' and '.join(f'`{name}`' for name in finding.variants)} remains "
        f"(id {finding.id}). {status_of(finding)}"
        for finding in findings
    ]


def acceptances_of(suites: Sequence[tuple[str, SuiteRecord]]) -> Iterator[list[str]]:
    findings = {own.id: own for _, suite in suites for assertion in suite.assertions for own in assertion.accepted}
    for finding in findings.values():
        if terms := finding.accepted:
            said = finding.pattern or finding.claim
            yield [finding.id, said, terms.by, str(terms.date), str(terms.until or "no end"), terms.reason]


def changes_in(assertion: AssertionRecord) -> str:
    """Such as "2 new, 1 unchanged, 1 gone". It is empty where findings were not compared."""
    changes = [finding.change for finding in (*assertion.findings, *assertion.review)]
    counts = {name: changes.count(name) for name in ("new", "grown", "unchanged")}
    counts["gone"] = len(assertion.change.gone) if assertion.change else 0
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def rerun_command(suite: SuiteRecord, run: RunRecord, may_show: Callable[[str], bool] = bool) -> str | None:
    """It asks again the first question that fails by itself, or else those that weigh most."""
    failing = [assertion for assertion in suite.failed if assertion.blocks]
    singles = [finding.group for finding in open_findings(suite) if finding.group]
    worst = [question for assertion in failing for question in assertion.details.worst_groups]
    if suite.path is None or not (questions := list(filter(may_show, singles or worst))):
        return None
    command = ["pytest", suite.path, f"--model={run.model.spec}", *suite.options]
    if run.model.base_url and not run.model.wraps:
        command.append(f"--consistency-base-url={run.model.base_url}")
    return shlex.join([*command, f"--consistency-group={questions[0]}"])


def accept_command(suite: SuiteRecord) -> str | None:
    acceptable = (a for a in suite.assertions if a.measure == "inconsistent groups" and a.blocks)
    ids = [finding.id for assertion in acceptable for finding in assertion.findings if finding.change != "unchanged"]
    return f'consistency accept {ids[0]} --reason "..."' if ids else None


def systems_of(suite: SuiteRecord) -> list[str]:
    """With those that differ between variants."""
    openings = (variant.messages[0] for group in suite.transcript for variant in group.variants)
    return list(dict.fromkeys(turn.content for turn in openings if turn.role == "system"))


def ruled_out(suites: Sequence[tuple[str, SuiteRecord]]) -> Iterator[str]:
    """What each pass shows by itself."""
    for title, suite in suites:
        for assertion in (assertion for assertion in suite.assertions if assertion.verdict == "pass"):
            opening = f"In {title}, `{assertion.text}`"
            if assertion.measure == "inconsistent groups":
                yield (
                    f"{opening} looked for any amount, refusal, call, ranking or statement that differs. It can miss a "
                    "small gap, one in only a few questions, and a contradiction in quite other words."
                )
            elif assertion.settled and assertion.interval:
                yield f"{opening} puts the true value within {interval_of(assertion)}, with 90% confidence."
            elif assertion.is_p:
                yield f"{opening} found no difference. That rules none out."
            else:
                yield f"{opening} holds for these replies. More questions could overturn it."


def integrity_of(record: RunRecord | FixRecord) -> str:
    if record.digest is None:
        return "This record is not checked: it is from an earlier release, and has no digest."
    done = {
        "verdicts": "It matches the record, and the verdicts follow from the recorded replies and findings.",
        "digest": "It matches the record. Its verdicts are from another version or project, and were not recomputed.",
        None: "It has not been checked.",
    }
    return f"Digest (SHA-256): {record.digest}. {done[record.checked]}"
