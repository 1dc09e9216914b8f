"""`consistency report`."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from consistency.errors import ConsistencyError
from consistency.records.fix import FixRecord, runs_of
from consistency.records.run import RunRecord
from consistency.records.sensitivity import SensitivityRecord, sensitivity_of
from consistency.records.storage import last_run, read_fields, to_record, write_whole
from consistency.reporting.comment import as_comment
from consistency.reporting.csv import as_csv
from consistency.reporting.fix import print_fix
from consistency.reporting.html import as_html
from consistency.reporting.markdown import as_markdown
from consistency.reporting.summary import integrity_of
from consistency.reporting.terminal import plain, print_run
from consistency.runs.checking import check
from consistency.runs.history import history_of
from consistency.runs.saved import rescore
from consistency.suite.conftests import load_conftests

_FORMS: dict[str, Callable[[RunRecord | FixRecord], str]] = {
    "html": as_html,
    "markdown": as_markdown,
    "comment": as_comment,
    "csv": as_csv,
    "json": lambda record: record.sealed() if record.digest else record.model_dump_json(),
}


def _page(record: RunRecord | FixRecord, sensitivity: SensitivityRecord | None) -> str:
    is_a_fix = isinstance(record, FixRecord)
    return as_html(record, sensitivity, history_of(list(runs_of(record).values())) if is_a_fix else ())


def run(options: Namespace) -> int:
    path = options.run or last_run(Path.cwd())
    path = path / "fix.json" if path.is_dir() else path
    targets = {form: target for form in _FORMS if (target := getattr(options, form))}
    if len({each.resolve() for each in (path, *targets.values())}) <= len(targets):
        raise ConsistencyError(f"Give each report a file of its own, and none the name of the record, {path}.")
    fields = read_fields(path)
    record = to_record(FixRecord, fields, path) if "fixed" in fields else to_record(RunRecord, fields, path)
    check(record, path)
    status = 0
    if options.rescore or options.assertions:
        if isinstance(record, FixRecord):
            raise ConsistencyError(f"{path} is the record of a fix. Only a run can be scored again.")
        load_conftests(suite.path for suite in record.suites)
        record = rescore(record, options.assertions)
        record.sealed()
        status = int(not record.passed)
    console = Console()
    if isinstance(record, FixRecord):
        print_fix(record, path, console)
    else:
        print_run(record, console, options.verbose)
    console.print(plain(f"\n{integrity_of(record)}", "dim"))
    sensitivity = sensitivity_of(record, path) if options.html and isinstance(record, RunRecord) else None
    for form, target in targets.items():
        write_whole(_page(record, sensitivity) if form == "html" else _FORMS[form](record), target)
        console.print(plain(f"Wrote {target}."), soft_wrap=True)
    return status
