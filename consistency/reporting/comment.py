"""A few lines of Markdown for a pull request. What is new comes first."""

from collections.abc import Iterator

from consistency.records.facts import Finding
from consistency.records.fix import FixRecord
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.reporting.facts import lines_of
from consistency.reporting.markdown import escaped
from consistency.reporting.rows import headline
from consistency.reporting.summary import changes_in, open_findings, rerun_command
from consistency.reporting.text import counted, labels_of, outcome_of, without_traceback
from consistency.text.personal import for_sharing, is_a_label

_MOST_ITEMS, _LONGEST = 8, 400


def as_comment(record: RunRecord | FixRecord) -> str:
    blocks = [f"### consistency: {escaped(headline(record))}"]
    if isinstance(record, FixRecord):
        lines = [*record.reasons[:_MOST_ITEMS], *_cut_off(record.after or record.before)]
        return "\n\n".join([*blocks, *map(_said, lines)]) + "\n"
    found = [(suite, finding) for suite in record.suites for finding in open_findings(suite)]
    found.sort(key=lambda pair: (pair[1].change == "grown", pair[1].group is not None))
    items = [_item(suite, finding) for suite, finding in found]
    items += [
        f"- **{assertion.verdict.upper()}** {_said(f'{suite.name}: {_outcome(suite, assertion)}')}"
        for suite in record.suites
        for assertion in suite.assertions
        if assertion.blocks and not (assertion.findings and open_findings(suite))
    ]
    if hidden := len(items[_MOST_ITEMS:]):
        items[_MOST_ITEMS:] = [f"- And {hidden:,} more, which the HTML report has."]
    blocks += ["\n".join(items)] if items else []
    blocks += map(_said, [*_cut_off(record), *list(_rest(record))[:_MOST_ITEMS]])
    if command := next(filter(None, (rerun_command(suite, record, is_a_label) for suite in record.suites)), None):
        blocks += ["To ask one question again:", f"    {' '.join(command.splitlines())}"]
    footer = [
        record.model.spec,
        f"{record.created:%Y-%m-%d}",
        labels_of(record),
        f"digest {(record.digest or 'none')[:12]}",
    ]
    return "\n\n".join([*blocks, _shown(", ".join(filter(None, footer)))]) + "\n"


def _cut_off(record: RunRecord) -> Iterator[str]:
    for suite in record.suites:
        notes = dict.fromkeys(filter(None, (assertion.details.cut_off for assertion in suite.assertions)))
        yield from (f"{suite.name}: {note}" for note in notes)


def _said(text: str) -> str:
    return _shown(for_sharing(text))


def _shown(text: str) -> str:
    return escaped(text[:_LONGEST].replace("`", "") + "..." * (len(text) > _LONGEST))


def _item(suite: SuiteRecord, finding: Finding) -> str:
    label = (finding.change or "fail").upper()
    sentence = (
        f"{suite.name}, {finding.id}: {for_sharing(finding.sentence or finding.claim, finding.group)} {finding.lapsed}"
    )
    quotes = (f"  - {_said(f'{line.variant}: {line.text}')}" for line in lines_of(finding)[:2])
    return "\n".join([f"- **{label}** {_shown(sentence)}", *quotes])


def _outcome(suite: SuiteRecord, assertion: AssertionRecord) -> str:
    """An error may name questions, and hold a traceback."""
    text = without_traceback(outcome_of(assertion))
    for question in (group.id for group in suite.transcript if not is_a_label(group.id)):
        text = text.replace(question, "(a question)")
    return text


def _rest(record: RunRecord) -> Iterator[str]:
    for suite in record.suites:
        for assertion in suite.assertions:
            notes = [f"findings since the baseline: {counts}"] if (counts := changes_in(assertion)) else []
            notes += [f"{counted(len(assertion.accepted), 'finding')} accepted"] if assertion.accepted else []
            notes += ["it fails as in the baseline"] if assertion.tolerated else []
            notes += ["it fails, but unsettled"] if assertion.excused else []
            if notes:
                yield f"{suite.name}, {assertion.text}: {'; '.join(notes)}."
