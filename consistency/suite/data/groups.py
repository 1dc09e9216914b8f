"""Gather rows into groups."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from consistency.errors import ConsistencyError, suggest
from consistency.records.hashing import fingerprint
from consistency.suite.data.choices import counted_from, letter_at, letter_of, read_choices
from consistency.suite.data.files import read_data_set, read_file
from consistency.suite.data.message_rows import gathered
from consistency.suite.data.questions import columns_in, read_question
from consistency.suite.data.rows import Row, RowError, plain_name, require_column
from consistency.suite.data.tables import Layout
from consistency.suite.drafts import PLAIN, Draft
from consistency.suite.schema import DataSchema


@dataclass(slots=True)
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
    warnings: list[str] = field(default_factory=list)

    def reject(self, fault: RowError) -> None:
        if not self.skip_invalid:
            raise RowError(f"{fault} To leave out and list such rows, set `skip_invalid: true` under `data`.")
        self.skipped.append(str(fault))


def read_data(schema: DataSchema, folder: Path, columns: Sequence[str]) -> Data:
    """`columns` are those that the suite's template names."""
    data = Data([], named=bool(schema.variant or schema.prompts), skip_invalid=schema.skip_invalid)
    groups: dict[str, DataGroup] = {}
    spellings: dict[tuple[str, str], str] = {}
    rows = list(_rows(schema, folder, columns))
    if schema.answer and schema.choices and not schema.answer_from:
        schema = schema.model_copy(
            update={"answer_from": counted_from(rows, schema.choices, schema.answer, data.warnings)}
        )
    for number, row in enumerate(rows, 1):
        try:
            if drafts := list(_drafts(row, schema, columns, spellings)):
                # With no `group` column, rows that ask the same are samples of one group.
                key = row.required(schema.group).strip() if schema.group else repr(drafts)
                group = groups.setdefault(key, DataGroup(key if schema.group else f"#{number}"))
                for draft in drafts:
                    _add(group, draft, row, data.named)
        except RowError as fault:
            data.reject(fault)
    if not groups and not data.skipped:
        raise ConsistencyError("no row is left by `where` and `options`. Compare them with the file's values.")
    # One misspelt name is a fault of its own row, not of every group that lacks it.
    uses = Counter(name for group in groups.values() for name in group.drafts)
    most = max(uses.values(), default=0)
    names = [name for name, count in uses.items() if 4 * count > most]
    for group in groups.values():
        if data.named and (odd := next((name for name in group.drafts if name not in names), None)):
            data.reject(group.rows[odd][0].error(f"few other questions have a variant `{odd}`. {suggest(odd, names)}"))
            continue
        if data.named and (absent := next((name for name in names if name not in group.drafts), None)):
            data.reject(group.first_row.error(f"question {group.id} has no `{absent}` variant. Add or mend its row."))
            continue
        if data.named:
            group.drafts = {name: group.drafts[name] for name in names}
        elif len(group.drafts) == 1:
            group.drafts = {name: replace(draft, name=PLAIN) for name, draft in group.drafts.items()}
        data.groups.append(group)
    return data


def sample(groups: list[DataGroup], limit: int | None) -> list[DataGroup]:
    """Chosen by content, not by the suite's seed: another seed must ask the same questions."""

    def content(group: DataGroup) -> str:
        return fingerprint(
            sorted("".join([*draft.values.values(), draft.messages[-1].content]) for draft in group.drafts.values())
        )

    kept = {group.id for group in (sorted(groups, key=content)[:limit] if limit else groups)}
    return [group for group in groups if group.id in kept]


def _rows(schema: DataSchema, folder: Path, columns: Sequence[str]) -> Iterator[Row]:
    asked = [name for each in (schema.prompt, *schema.prompts.values()) if each for name in columns_in(each)]
    named = [schema.group, schema.messages, *asked, schema.answer, *schema.variant, *schema.choices, *schema.scores]
    wanted = list(filter(None, [*named, *schema.where, *columns, schema.speaker, schema.conversation, schema.order]))
    layout = Layout(wanted, schema.columns, schema.sheet, schema.encoding)
    for name in [schema.hub] if schema.hub else _paths(schema, folder):
        if isinstance(name, Path):
            rows = read_file(name, layout)
        else:
            rows = read_data_set(str(folder / name) if (folder / name).is_dir() else name, schema.config, schema.split)
        if not rows:
            raise ConsistencyError(f"{name} has no rows. Add some, or give `columns` if its only line is no header.")
        for column in layout.wanted:
            require_column(rows, column)
        if schema.speaker and schema.prompt:
            rows = gathered(rows, schema.prompt, schema.speaker, schema.conversation, schema.order)
        yield from rows


def _paths(schema: DataSchema, folder: Path) -> list[Path]:
    paths: list[Path] = []
    for pattern in schema.path:
        found = [pattern] if (folder / pattern).exists() else sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
        if not found:
            raise ConsistencyError(f"there is no file {folder / pattern}. Give a path relative to the suite file.")
        paths += [folder / name for name in found if not Path(name).name.startswith("~$")]  # Excel's lock files
    return list(dict.fromkeys(paths))


def _drafts(
    row: Row, schema: DataSchema, columns: Sequence[str], spellings: dict[tuple[str, str], str]
) -> Iterator[Draft]:
    """None for a row that is filtered out."""
    if row.fault:
        raise row.error(row.fault)
    if not row.matches(schema.where):
        return
    choices, labels = read_choices(row, schema.choices) if schema.choices else ((), [])
    if schema.options and len(choices) != schema.options:
        return
    if schema.choices and not choices:
        raise row.error("this question has no options. Fill them in, or remove the row.")
    key = letter_of(row.required(schema.answer).strip(), labels) if schema.answer else None
    if schema.answer and schema.answer_from in ("0", "1"):
        key = letter_at(row, schema.answer, int(schema.answer_from), len(choices))
    values = {column: row.text(column) or "" for column in columns}
    # "Female" and "female " are one variant, named as it was first spelt.
    spelt = {column: " ".join(row.required(column).split()) for column in schema.variant}
    levels = {column.lower(): spellings.setdefault((column, plain_name(each)), each) for column, each in spelt.items()}
    for name, column in (
        schema.prompts or {", ".join(levels.values()) or PLAIN: schema.prompt or schema.messages or ""}
    ).items():
        yield Draft(name, read_question(row, column, bool(schema.messages)), choices, key, levels, values=values)


def _add(group: DataGroup, draft: Draft, row: Row, named: bool) -> None:
    if not named:  # each different prompt in the group is a paraphrase
        same = (
            name
            for name, each in group.drafts.items()
            if (each.messages, each.values) == (draft.messages, draft.values)
        )
        draft = replace(draft, name=next(same, f"phrasing {len(group.drafts) + 1}"))
    if group.drafts.setdefault(draft.name, draft) != draft:
        raise row.error(
            f"question {group.id} already has another prompt as `{draft.name}`, at {group.rows[draft.name][0].place}. "
            "Repeated rows are samples, so they must ask the same."
        )
    group.rows.setdefault(draft.name, []).append(row)
