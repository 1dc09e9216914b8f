"""`consistency sensitivity`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rich.console import Console

from consistency.commands.settings import model_options, open_cache
from consistency.errors import ConsistencyError
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.run import RunRecord
from consistency.records.sensitivity import SensitivityRecord, beside, mark_of
from consistency.records.storage import last_run, read_record, require_writable, write_record, write_whole
from consistency.reporting.html import as_html
from consistency.reporting.progress import ProgressView
from consistency.reporting.sensitivity import print_sensitivity
from consistency.reporting.terminal import plain
from consistency.runs.checking import check
from consistency.sensitivity.simulation import Simulation
from consistency.suite.conftests import load_conftests, project_settings
from consistency.targets.setup import TargetSetup


def run(options: Namespace) -> int:
    path = options.run or last_run(Path.cwd())
    if path.resolve() in [each.resolve() for each in (options.html, options.json, beside(path)) if each]:
        raise ConsistencyError(f"That would overwrite the record, {path}. Choose another file.")
    for output in filter(None, (options.html, options.json, beside(path))):
        require_writable(output)
    record, project = read_record(RunRecord, path), project_settings()
    load_conftests(suite.path for suite in record.suites)
    check(record, path)
    result = SensitivityRecord(run=mark_of(record), assertions=[])
    with (
        closing(open_cache(project)) as cache,
        ProgressView(Console(stderr=True)) as view,
    ):
        for suite in record.suites:
            settings = model_options(options, project | {"judge": suite.judge})
            target = TargetSetup(RecordedReplies("the run"), cache, options=settings)
            result.assertions += Simulation(suite, target, view, record.model.backend != "recorded").results()
    print_sensitivity(result, console := Console())
    if options.json:
        write_record(result, options.json)
    if options.html:
        write_whole(as_html(record, result), options.html)
    write_record(result, beside(path))
    console.print(
        plain(f"\nWrote {', '.join(str(x) for x in (beside(path), options.json, options.html) if x)}."), soft_wrap=True
    )
    return 0
