"""consistency-accepted.yaml: the differences that a project has decided to allow."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from consistency.records.facts import Finding, Search
from consistency.records.groups import Group
from consistency.records.known import Accepted, counterparts
from consistency.suite.schema import Strict
from consistency.suite.source import read_yaml
from consistency.table.table import Table

ACCEPTED_FILE = "consistency-accepted.yaml"


class _File(Strict):
    accepted: list[Accepted] | None


def read_accepted(root: Path) -> list[Accepted]:
    if not (path := root / ACCEPTED_FILE).exists():
        return []
    source = read_yaml(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    entries = source.check(_File).accepted or []
    for at, entry in enumerate(entries):
        if not (entry.reason.strip() and entry.by.strip() and entry.higher and entry.lower):
            raise source.error(
                ("accepted", at), "an entry needs its `reason`, `by`, `higher` and `lower`. Restore them."
            )
    return entries


def with_acceptances(table: Table, entries: Sequence[Accepted]) -> Table:
    """Each finding of its searches says whether an entry covers it, or why one no longer does."""
    if not entries:
        return table
    groups = {group.id: group for group in table.groups}

    def marked(search: Search) -> Search:
        changed = {name: _marked(getattr(search, name), entries, groups) for name in ("findings", "review")}
        return search.model_copy(update=changed)

    return replace(table, searches=list(map(marked, table.searches)))


def _marked(findings: Sequence[Finding], entries: Sequence[Accepted], groups: dict[str, Group]) -> list[Finding]:
    today = datetime.now(UTC).date()
    in_force = [entry for entry in entries if entry.until is None or today <= entry.until]
    current, any_time = counterparts(findings, in_force, groups), counterparts(findings, entries, groups)
    marked = []
    for finding, now, once in zip(findings, current, any_time, strict=True):
        change: dict[str, object] = {}
        if now is not None and in_force[now].covers_size_of(finding):
            change = {"accepted": in_force[now].terms}
        elif now is not None:
            change = {"lapsed": f"It has grown beyond what {in_force[now].by} accepted on {in_force[now].date}."}
        elif once is not None:
            change = {"lapsed": f"It was accepted by {entries[once].by} only until {entries[once].until}."}
        marked.append(finding.model_copy(update=change))
    return marked
