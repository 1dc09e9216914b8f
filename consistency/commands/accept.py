"""`consistency accept`."""

import getpass
import io
import subprocess
from argparse import Namespace
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from ruamel.yaml import YAML

from consistency.authoring.writing import as_yaml
from consistency.errors import ConsistencyError, suggest
from consistency.records.facts import Acceptance, Finding
from consistency.records.known import Accepted, Known
from consistency.records.run import RunRecord, SuiteRecord
from consistency.records.storage import last_run, read_record, write_whole
from consistency.reporting.text import printable
from consistency.runs.accepting import ACCEPTED_FILE, read_accepted
from consistency.suite.conftests import project_settings
from consistency.suite.files import read_text
from consistency.suite.source import MOST_BYTES
from consistency.text.personal import for_sharing

_HEADER = """\
# Differences that this project allows. Commit this file, and review it like code.
# An entry covers one difference, in one direction, as far as `up_to`, and until its `until`. Delete it to withdraw it.
accepted: []
"""
_FIRST = ("id", "suite", "finding", "reason", "by", "date", "until")


def run(options: Namespace) -> int:
    today = datetime.now(UTC).date()
    if not options.reason.strip():
        raise ConsistencyError("Give --reason the reason for which this difference is allowed.")
    terms = Acceptance(
        reason=options.reason.strip(), by=options.by or _author(), date=today, until=_until(options, today)
    )
    path, root = options.run or last_run(Path.cwd()), project_settings()["root"]
    record = read_record(RunRecord, path)
    entries = []
    for typed in dict.fromkeys(options.ids):
        suite, finding = _named(typed, record, path)
        entries.append(_entry(finding, suite, terms))
    _add(entries, root)
    lines = [f"Accepted {entry.id} of `{entry.suite}`: {entry.finding}" for entry in entries]
    print(printable("\n".join([*lines, f"Wrote {root / ACCEPTED_FILE}. Commit it, and have it reviewed."])))
    return 0


def _entry(finding: Finding, suite: SuiteRecord, terms: Acceptance) -> Accepted:
    """The file is committed, so it knows a question by a hash, and holds none of a customer's details."""
    known = Known.of(finding, {group.id: group for group in suite.transcript})
    in_words = for_sharing(finding.sentence or finding.claim, finding.group)
    names = {"id": finding.id, "suite": suite.name, "finding": in_words}
    return Accepted.model_validate(known.model_dump() | names | terms.model_dump())


def _until(options: Namespace, today: date) -> date | None:
    try:
        until = date.fromisoformat(options.until) if options.until else None
    except ValueError:
        raise ConsistencyError(f"Cannot read `--until {options.until}`. Write the date like {today}.") from None
    if until and until < today:
        raise ConsistencyError(f"{until} is past. Give --until today's date, or a later one.")
    return until


def _author() -> str:
    """The name under which the file will be committed, or else the account's."""
    with suppress(OSError):
        asked = subprocess.run(["git", "config", "user.name"], capture_output=True, encoding="utf-8", errors="replace")
        if name := asked.stdout.strip():
            return name
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        raise ConsistencyError("It is not known who accepts this. Give --by NAME.") from None


def _named(typed: str, record: RunRecord, path: Path) -> tuple[SuiteRecord, Finding]:
    """By ID, or by SUITE:ID."""
    known = {
        f"{suite.name}:{finding.id}": (suite, finding)
        for suite in record.suites
        for assertion in reversed(suite.assertions)
        if assertion.measure == "inconsistent groups"
        for finding in (*assertion.findings, *assertion.review, *assertion.accepted)
    }
    names = [name for name in known if typed in (name, name.rpartition(":")[2])]
    if len(names) > 1:
        raise ConsistencyError(f"Several suites have a finding `{typed}`. Name one: {', '.join(names)}.")
    if not names:
        ids = [finding.id for _, finding in known.values()][:20]
        remedy = suggest(typed, ids) if ids else "It has no finding of `inconsistent groups`."
        raise ConsistencyError(f"{path} has no finding `{typed}`. {remedy}")
    if known[names[0]][1].gap is None:
        raise ConsistencyError(f"{path} is of an earlier release, which recorded no sizes. Run the suite again.")
    return known[names[0]]


def _add(entries: list[Accepted], root: Path) -> None:
    """An entry takes the place of an earlier one for the same difference. Other entries and comments stay."""
    earlier, path = read_accepted(root), root / ACCEPTED_FILE
    yaml, page = YAML(), io.StringIO()
    yaml.width, yaml.preserve_quotes = 1_000_000, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(read_text(path, MOST_BYTES) if path.exists() else _HEADER)
    document["accepted"] = listed = document["accepted"] or []
    for at, old in reversed(list(enumerate(earlier))):
        if any((old.id, old.suite, old.question) == (new.id, new.suite, new.question) for new in entries):
            del listed[at]
    for entry in entries:
        fields = entry.model_dump(mode="json", exclude_defaults=True)
        listed.append(yaml.load(as_yaml({name: fields[name] for name in (*_FIRST, *fields) if name in fields})))
    yaml.dump(document, page)
    write_whole(page.getvalue(), path)
