"""`consistency compare`."""

from argparse import Namespace

from rich.console import Console

from consistency.errors import ConsistencyError
from consistency.records.run import RunRecord, all_compared
from consistency.records.storage import read_record
from consistency.reporting.comparison import print_comparison
from consistency.runs.baseline import Baseline
from consistency.suite.conftests import load_conftests

_NO_REGRESSION, _REGRESSION, _NOT_COMPARED = 0, 1, 2


def run(options: Namespace) -> int:
    baseline, after = Baseline(options.before), read_record(RunRecord, options.after)
    if after.interrupted:
        raise ConsistencyError(f"{options.after} is of an interrupted run. Run the same command again to finish it.")
    load_conftests(suite.path for suite in after.suites)
    baseline.compare(after)
    print_comparison(baseline.run, after, Console())
    assertions = [each for suite in after.suites for each in suite.assertions]
    if any(each.regressed for each in assertions):
        return _REGRESSION
    return _NO_REGRESSION if all_compared(assertions) else _NOT_COMPARED
