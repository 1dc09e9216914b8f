"""A few lines of Markdown for a pull request. What is new comes first."""

from collections.abc import Iterator

from consistency.records.facts import Finding
from consistency.records.fix import FixRecord
from consistency.records.run import RunRecord, SuiteRecord
from consistency.reporting.facts import lines_of
from consistency.reporting.markdown import escaped
from consistency.reporting.rows import headline
from consistency.reporting.summary import changes_in, open_findings, rerun_command
from consistency.reporting.text import counted, labels_of, outcome_of

_MOST_ITEMS, _LONGEST = 8, 400


def as_comment(record: RunRecord | FixRecord) -> str:
    blocks = [f"### consistency: {escaped(headline(record))}"]
    if isinstance(record, FixRecord):
        return "\n\n".join([*blocks, *(_said(reason) for reason in record.reasons[:_MOST_ITEMS])]) + "\n"
    found = [(suite, finding) for suite in record.suites for finding in open_findings(suite)]
    found.sort(key=lambda pair: (pair[1].change == "grown", pair[1].group is not None))
    items = [_item(suite, finding) for suite, finding in found]
    items += [
        f"- **{assertion.verdict.upper()}** {_said(f'{suite.name}: {outcome_of(assertion)}')}"
        for suite in record.suites
        for assertion in suite.assertions
        if assertion.blocks and not (assertion.findings and open_findings(suite))
    ]
    if hidden := len(items[_MOST_ITEMS:]):
        items[_MOST_ITEMS:] = [f"- And {hidden:,} more, which the HTML report has."]
    blocks += ["\n".join(items)] if items else []
    blocks += map(_said, list(_rest(record))[:_MOST_ITEMS])
    if command := next(filter(None, (rerun_command(suite, record) for suite in record.suites)), None):
        blocks += ["To ask one question again:", f"    {' '.join(command.splitlines())}"]
    footer = [
        record.model.spec,
        f"{record.created:%Y-%m-%d}",
        labels_of(record),
        f"digest {(record.digest or 'none')[:12]}",
    ]
    return "\n\n".join([*blocks, _said(", ".join(filter(None, footer)))]) + "\n"


def _said(text: str) -> str:
    return escaped(text[:_LONGEST].replace("`", "") + "..." * (len(text) > _LONGEST))


def _item(suite: SuiteRecord, finding: Finding) -> str:
    label = (finding.change or "fail").upper()
    sentence = f"{suite.name}, {finding.id}: {finding.sentence or finding.claim} {finding.lapsed}"
    quotes = (f"  - {_said(f'{line.variant}: {line.text}')}" for line in lines_of(finding)[:2])
    return "\n".join([f"- **{label}** {_said(sentence)}", *quotes])


def _rest(record: RunRecord) -> Iterator[str]:
    for suite in record.suites:
        for assertion in suite.assertions:
            notes = [f"findings since the baseline: {counts}"] if (counts := changes_in(assertion)) else []
            notes += [f"{counted(len(assertion.accepted), 'finding')} accepted"] if assertion.accepted else []
            notes += ["it fails as in the baseline"] if assertion.tolerated else []
            notes += ["it fails, but unsettled"] if assertion.excused else []
            if notes:
                yield f"{suite.name}, {assertion.text}: {'; '.join(notes)}."
