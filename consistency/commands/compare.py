"""`consistency compare`."""

from argparse import Namespace
from pathlib import Path

from rich.console import Console

from consistency.errors import ConsistencyError
from consistency.records.run import RunRecord
from consistency.records.storage import read_record, write_whole
from consistency.reporting.comparison import Comparison, comparison_html, print_comparison
from consistency.reporting.terminal import plain
from consistency.runs.baseline import Baseline
from consistency.runs.checking import check
from consistency.runs.history import history_of
from consistency.suite.conftests import load_conftests

_NO_REGRESSION, _REGRESSION, _NOT_COMPARED = 0, 1, 2


def run(options: Namespace) -> int:
    if options.html and options.html.resolve() in (path.resolve() for path in (options.before, *options.after)):
        raise ConsistencyError(f"--html would write over the record {options.html}. Give it another file.")
    baseline = Baseline(options.before)
    runs = {str(path): read_record(RunRecord, path) for path in options.after}
    load_conftests(suite.path for each in runs.values() for suite in each.suites)
    check(baseline.run, options.before)
    for name, each in runs.items():
        check(each, Path(name))
        if each.interrupted:
            raise ConsistencyError(f"{name} is of an interrupted run. Run the same command again to finish it.")
        baseline.compare(each, len(runs))
    left_out = {name: baseline.left_out(each) for name, each in runs.items()}
    comparison, console = (
        Comparison(baseline.run, runs, left_out, history_of([baseline.run, *runs.values()])),
        Console(),
    )
    print_comparison(comparison, console)
    if options.html:
        write_whole(comparison_html(comparison), options.html)
        console.print(plain(f"Wrote {options.html}."), soft_wrap=True)
    decisions = {comparison.decision(name)[1] for name in runs}
    return _REGRESSION if "fail" in decisions else _NOT_COMPARED if "skip" in decisions else _NO_REGRESSION
