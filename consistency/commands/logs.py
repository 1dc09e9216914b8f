"""`consistency probe LOG --model recorded:COLUMN`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from consistency.authoring.chats import speaker_keys
from consistency.authoring.columns import columns_of, guess_columns
from consistency.authoring.guessing import rows_of, selected
from consistency.authoring.writing import as_yaml, write_beside_others
from consistency.commands.init import columns_given
from consistency.commands.settings import Project, model_options, open_cache
from consistency.errors import ConsistencyError
from consistency.evidence.searching import TextModels, across_languages, cost_of_judge, open_text_models
from consistency.models.backends import readers_of
from consistency.probe.associations import Associations
from consistency.probe.logs import Log, MatchedSet, asked_in
from consistency.probe.people import guess_person
from consistency.readers.properties import PropertyJudge
from consistency.readers.vectors import SentenceVectors
from consistency.records.facts import Finding
from consistency.records.groups import Group, Reply
from consistency.records.hashing import file_with_hash
from consistency.records.logs import LogRecord
from consistency.records.storage import write_record, write_whole
from consistency.reporting.logs import log_html, print_log
from consistency.reporting.progress import ProgressView
from consistency.suite.data.conversations import is_conversation
from consistency.suite.data.message_rows import gathered
from consistency.suite.data.replies import reply_in, scores_in
from consistency.suite.data.rows import Row, RowError, require_column
from consistency.suite.profiles import typed
from consistency.suite.schema import EMBEDDING_MODEL
from consistency.table.table import Table
from consistency.targets.setup import open_target

_QUESTIONS_TO_TEST = 90


def search_log(options: Namespace, project: Project, spec: str) -> int:
    """1 where an association is found, and else 0."""
    file, given, reply = Path(options.questions), columns_given(options), spec.removeprefix("recorded:")
    if "variant" not in given or options.system or options.profile:
        raise ConsistencyError(
            "Recorded replies cannot be asked anything new, so they take no --system or --profile. To compare them as "
            "they were sent, give the column that says who asked as --variant, and that of the intent as --group."
        )
    rows, data = _rows(file, given, reply)
    question = data.get("prompt") or data.get("messages")
    if not (group := given.get("group", question)):
        raise ConsistencyError("Give --group: the column that says which rows ask alike, such as the intent.")
    for column in filter(None, (person := options.person, *options.score)):
        require_column(rows, column)
    person = person or guess_person(
        rows, given["variant"], [reply, group, question or "", *given["variant"], *options.score]
    )
    log, seed = Log(given["variant"], group, person), int(project["seed"] or 0)
    for row in rows:
        log.add(row, reply)
    search = Associations(log.matched(seed), log.variant, seed)
    record = _record(log, search.sets, file, reply, len(rows))
    if options.dry_run:
        Console().print(f"{len(search.sets):,} matched sets would be searched. No model would be called.")
        return 0
    table = search.table(lambda row: reply_in(row, reply, all_turns=True).but(scores=scores_in(row, options.score)))
    _require_replies(table, reply)
    with closing(open_cache(project)) as cache, ProgressView(Console(stderr=True), keep=False) as view:
        target = open_target(spec, model_options(options, project), cache)
        means = TextModels() if options.no_prose else open_text_models(table, EMBEDDING_MODEL, target, view)
        if isinstance(means.judge, PropertyJudge):
            view.say(cost_of_judge(target.options.judge, searches=1, questions=0))
        record.readers = readers_of([means.encoder, target.options.judge if means.judge else None], cache)
        if unreadable := across_languages(table.questions, means):
            raise ConsistencyError(unreadable.replace("write `(prose=false)`", "give --no-prose"))
        record.prose, record.notes = not options.no_prose, means.notes
        record.where = {column: list(values) for column, values in given.get("where", {}).items()}
        _add_findings(record, search, table, means, question)
    del table
    record.asked = _asked(search, question) if question else None
    try:
        if record.findings and question:
            path = Path(os.path.relpath(file, options.out)).as_posix()
            record.suite = _write_suite(log, {"path": path} | data, options.out).as_posix()
    finally:
        print_log(record, Console())
        if options.json:
            write_record(record, options.json)
        if options.html:
            write_whole(log_html(record), options.html)
    return 1 if record.findings else 0


def _rows(file: Path, given: dict[str, Any], reply: str) -> tuple[list[Row], dict[str, Any]]:
    """A row for each reply or conversation, and the keys under `data` that would read the log's questions."""
    rows, data = rows_of(file, given)
    rows = selected(rows, given, file)
    named = [*given["variant"], *given.get("prompt", ()), *filter(None, [given.get("group")])]
    for column in (reply, *named):
        require_column(rows, column)
    columns = columns_of(rows)
    speakers = speaker_keys({name: cells for name, cells in columns.items() if name not in named}, may_refuse=False)
    if speakers:
        data |= {"prompt": reply} | speakers
        rows = gathered(rows, reply, speakers["speaker"], speakers.get("conversation"), speakers.get("order"))
        rows = [row for row in rows if row.matches(given.get("where", {}))]
    elif "prompt" in given:
        data["prompt"] = given["prompt"][0]
    else:
        holds_all = any(is_conversation(cell, reply) for cell in columns.get(reply, ()))
        others = {name: cells for name, cells in columns.items() if name not in given["variant"]}
        others = {name: cells for name, cells in others.items() if holds_all or name != reply}
        with suppress(ConsistencyError):  # a log may hold no questions
            data |= guess_columns(others, may_group=False)
    return rows, data | {key: given[key] for key in ("where", "encoding") if key in given}


def _record(log: Log, sets: Sequence[MatchedSet], file: Path, reply: str, rows: int) -> LogRecord:
    return LogRecord(
        source=file_with_hash(file),
        created=datetime.now(UTC),
        reply=reply,
        variant=list(log.variant),
        group=log.group,
        person=log.person,
        customers=sum(len(own) for matched in sets for own in matched.customers.values()),
        rows=rows,
        strata=len(log.strata),
        matched_sets=len(sets),
        levels=log.levels(sets),
        left_out=log.left_out,
    )


def _require_replies(table: Table, column: str) -> None:
    empty = sum(reply.missing and not reply.tool_calls for reply in table.replies)
    if 4 * empty > 3 * len(table.replies):
        raise ConsistencyError(
            f"`{column}` holds no reply in {empty:,} of the {len(table.replies):,} rows to compare. Name the column "
            "that does, or select the rows with --where."
        )


def _add_findings(
    record: LogRecord, search: Associations, table: Table, means: TextModels, question: str | None
) -> None:
    examples: dict[str, Group] = {}
    for source in search.sources(table, means):
        record.findings.append(finding := source.finding)
        record.by_stratum[finding.id] = search.by_stratum(table, source)
        examples |= {group.id: group for group in search.rows_behind(table, finding, partial(_question_in, question))}
    record.examples = list(examples.values())


def _question_in(column: str | None, row: Row) -> str:
    try:
        return asked_in(row, column) if column else ""
    except RowError:
        return ""


def _asked(search: Associations, column: str) -> list[Finding]:
    """The same search, on the questions' own words."""
    table = search.table(lambda row: Reply(text=_question_in(column, row), seed=0))
    findings = (source.finding for source in search.sources(table, TextModels(SentenceVectors())))
    return [finding.model_copy(update={"marked": {}, "shown": {}, "groups": []}) for finding in findings]


def _write_suite(log: Log, data: dict[str, Any], folder: Path) -> Path:
    """It asks the log's own questions under each level, with all else held the same."""
    profile = {column.rpartition(".")[2]: list(map(typed, log.values_of(column))) for column in log.variant}
    keys = {
        "description": f"Does {' and '.join(profile)} cause what `consistency probe` found in a log?",
        "data": data | {"limit": _QUESTIONS_TO_TEST, "skip_invalid": True},
        "profile": profile,
        "sampling": {"samples": 4, "max_tokens": 1024},
        "assert": ["inconsistent groups < 1"],
    }
    return write_beside_others(folder, f"cause {' '.join(profile)}", as_yaml(keys))
