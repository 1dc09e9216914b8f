"""Every reply, as CSV."""

import csv
import io
import re
from collections.abc import Iterator

from consistency.records.fix import FixRecord, runs_of
from consistency.records.run import RunRecord, SuiteRecord
from consistency.reporting.text import printable

_COLUMNS = (
    "model suite group variant sample seed prompt reply answer key truncated reasoning error refused tool_calls "
    "resumed fresh finding"
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(?:\.\d+)?")


def _inert(value: object) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    text = "" if value is None else printable(str(value))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_csv(record: RunRecord | FixRecord) -> str:
    page = io.StringIO()
    page.write("\ufeff")  # or Excel takes it for another encoding
    # All quoted, so that no other locale's separator can start a cell inside a reply.
    writer = csv.writer(page, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS.split())
    for run in runs_of(record).values():
        for suite in run.suites:
            writer.writerows(map(_inert, (run.model.spec, *row)) for row in _rows(suite))
    return page.getvalue()


def _rows(suite: SuiteRecord) -> Iterator[tuple[object, ...]]:
    findings = [finding for assertion in suite.assertions for finding in reversed(assertion.findings)]
    found = {question: finding.claim for finding in findings for question in finding.questions}
    for group in sorted(suite.transcript, key=lambda each: each.id not in found):
        for variant in group.variants:
            for sample, reply in enumerate((*variant.replies, *variant.fresh), 1):
                place = (suite.name, group.id, variant.name, sample, reply.seed, variant.prompt)
                said = (reply.text, reply.answer, variant.key, reply.truncated, reply.reasoning, reply.error)
                notes = (suite.resumed and reply.cached) or None, sample > len(variant.replies) or None
                yield *place, *said, reply.refused, reply.calls, *notes, found.get(group.id)
