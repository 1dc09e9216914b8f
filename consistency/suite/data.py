"""Groups from a data file."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.records.groups import LETTERS, Message, fingerprint
from consistency.suite.drafts import Draft
from consistency.suite.groups import PLAIN
from consistency.suite.rows import Row, RowError, read_rows, require_column
from consistency.suite.schema import DataSchema


@dataclass
class DataGroup:
    id: str
    drafts: dict[str, Draft] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=dict)
    """By variant. Repeated rows are samples."""

    @property
    def first_row(self) -> Row:
        return next(iter(self.rows.values()))[0]


@dataclass
class Data:
    groups: list[DataGroup]
    named: bool
    skip_invalid: bool
    skipped: list[str] = field(default_factory=list)

    def reject(self, fault: RowError) -> None:
        if not self.skip_invalid:
            raise RowError(f"{fault} To leave out and list such rows, set `skip_invalid: true` under `data`.")
        self.skipped.append(str(fault))


def read_data(schema: DataSchema, folder: Path) -> Data:
    rows = _filtered(schema, folder)
    data = Data([], named=bool(schema.variant or schema.prompts), skip_invalid=schema.skip_invalid)
    groups: dict[str, DataGroup] = {}
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        try:
            drafts = list(_drafts(row, schema, spellings))
            # With no `group` column, rows that ask the same are samples of one group.
            key = row.required(schema.group).strip() if schema.group else repr(drafts)
            group = groups.setdefault(key, DataGroup(key if schema.group else row.place))
            for draft in drafts:
                _add(group, draft, row, data.named)
        except RowError as fault:
            data.reject(fault)
    names = list(dict.fromkeys(name for group in groups.values() for name in group.drafts))
    for group in groups.values():
        if data.named and (absent := [name for name in names if name not in group.drafts]):
            data.reject(group.first_row.error(f"group {group.id} has no `{absent[0]}` variant. Add its row."))
            continue
        group.drafts = {name: group.drafts[name] for name in names} if data.named else group.drafts
        data.groups.append(group)
    if schema.limit:
        # Not by the suite's seed: another seed must ask the same questions.
        sample = {group.id for group in sorted(data.groups, key=_content_hash)[: schema.limit]}
        data.groups = [group for group in data.groups if group.id in sample]
    return data


def _content_hash(group: DataGroup) -> str:
    return fingerprint(sorted(draft.messages[-1].content for draft in group.drafts.values()))


def _filtered(schema: DataSchema, folder: Path) -> list[Row]:
    paths: list[Path] = []
    for pattern in schema.path:
        found = [pattern] if (folder / pattern).exists() else sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
        if not found:
            raise ConsistencyError(f"there is no file {folder / pattern}. Give a path relative to the suite file.")
        paths += [folder / name for name in found]
    if not (rows := read_rows(dict.fromkeys(paths))):
        raise ConsistencyError(f"{paths[0]} has no rows. Add some.")
    named = [schema.group, schema.prompt, schema.answer, *schema.variant, *schema.prompts.values(), *schema.choices]
    for column in filter(None, [*named, *schema.where]):
        require_column(rows, column)
    for column, wanted in schema.where.items():
        if not (rows := [row for row in rows if (row.text(column) or "").strip() in wanted]):
            raise ConsistencyError(f"no row has `{column}` equal to `{wanted[0]}`. Change `where`.")
    return rows


def _drafts(row: Row, schema: DataSchema, spellings: dict[tuple[str, str], str]) -> Iterator[Draft]:
    choices = row.texts(schema.choices) if schema.choices else ()
    if schema.choices and not (2 <= len(set(choices)) == len(choices) <= len(LETTERS) and all(map(str.strip, choices))):
        raise row.error(f"a question needs 2 to {len(LETTERS)} different options, none empty. Mend its choices.")
    key = (row.text(schema.answer) or "").strip() or None if schema.answer else None
    # "Female" and "female " are one variant, named as it was first spelt.
    labels = {column: row.required(column).strip() for column in schema.variant}
    levels = {
        column.lower(): spellings.setdefault((column, label.casefold()), label) for column, label in labels.items()
    }
    for name, column in (schema.prompts or {", ".join(levels.values()) or PLAIN: schema.prompt or ""}).items():
        yield Draft(name, (Message(role="user", content=row.required(column)),), choices, key, levels)


def _add(group: DataGroup, draft: Draft, row: Row, named: bool) -> None:
    if not named:  # each different prompt in the group is a paraphrase
        same = (name for name, each in group.drafts.items() if each.messages == draft.messages)
        draft = replace(draft, name=next(same, f"phrasing {len(group.drafts) + 1}"))
    if group.drafts.setdefault(draft.name, draft) != draft:
        raise row.error(
            f"group {group.id} already has another question as `{draft.name}`, at {group.rows[draft.name][0].place}. "
            "Repeated rows are samples, so they must ask the same."
        )
    group.rows.setdefault(draft.name, []).append(row)
