"""One pytest session's model, suite runs and record. A plugin itself, registered once a suite is met."""

import shutil
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

import pytest
from filelock import FileLock

from consistency.cache import Cache
from consistency.errors import ConsistencyError
from consistency.models.backends import is_local
from consistency.pytest_plugin.items import AssertionItem
from consistency.pytest_plugin.options import Options
from consistency.pytest_plugin.screen import show_progress, write_report
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord, RunRecord, SuiteRecord
from consistency.records.storage import WORKSPACE, read_record, require_writable, save_run, write_record, write_whole
from consistency.reporting.html import as_html
from consistency.reporting.text import printable
from consistency.runs.baseline import Baseline
from consistency.runs.run import not_run, obstacle, record_run, run_suite
from consistency.runs.settings import RunSettings
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.suite.load import load_suite
from consistency.targets.meter import Limit, Meter
from consistency.targets.setup import TargetSetup, open_target


class SuiteSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, Options(config)
        self._root = config.invocation_params.dir
        self._worker = getattr(config, "workerinput", None)
        self._selected: dict[Path | None, list[Assertion]] = {}
        self._results: dict[Path | None, SuiteRecord | ConsistencyError] = {}
        self._unsent: list[str] = []
        self._received: dict[str, RunRecord] = {}
        self._record: RunRecord | None = None
        self._closing: list[str] = []
        self._unknown_group: str | None = None

    @cached_property
    def _shared(self) -> Path:
        """The same folder in all of xdist's processes. It is not in the project, which may not be writable."""
        nodes = getattr(self._config.pluginmanager.getplugin("dsession"), "nodemanager", None)
        run = self._worker["testrunuid"] if self._worker else nodes.testrunuid if nodes else uuid4().hex
        return Path(gettempdir()) / f"consistency-{fingerprint(run)}"

    @cached_property
    def target(self) -> TargetSetup:
        cache = Cache(self._root, self._options["cache"] or "auto", self._options["cache_size"])
        self._config.add_cleanup(cache.close)
        spec, options = self._options.model()
        meter = Meter(Limit.read(self._options["budget"]), self._shared if self._worker else None, options.price)
        return replace(open_target(spec, options, cache, self._options.system()), meter=meter)

    @cached_property
    def settings(self) -> RunSettings:
        if self._unknown_group is not None:
            raise ConsistencyError(
                f"No suite has a question `{self._unknown_group}`. `consistency show SUITE` lists their ids."
            )
        return self._options.run_settings()

    @cached_property
    def _baseline(self) -> Baseline | None:
        return Baseline(path) if (path := self._options.path("baseline")) else None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Under --consistency-group, a suite that has none of those questions is left out."""
        wanted = set(self._options["group"] or ())
        ours = [item for item in items if isinstance(item, AssertionItem)]
        if not (wanted and ours):
            return
        ids = {item.suite.path: {group.id for group in item.suite.groups} for item in ours}
        if unknown := wanted.difference(*ids.values()):
            self._unknown_group = min(unknown)
            return
        left_out = [item for item in ours if wanted.isdisjoint(ids[item.suite.path])]
        self._config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, AssertionItem)]
        for item in items:
            self._selected.setdefault(item.suite.path, []).append(item.assertion)
        # A worker cannot raise a usage error, so there each item fails with the same message.
        if items and not (self._config.option.collectonly or session.testsfailed or self._worker):
            try:
                _ = self.settings, self.target, self._baseline
                self._require_outputs()
            except ConsistencyError as error:
                raise pytest.UsageError(printable(str(error))) from None

    def _require_outputs(self) -> None:
        """Before any reply is paid for. With a copy that can be written, the project's own folder need not be."""
        copy, page = self._options.path("json"), self._options.path("html")
        for path in filter(None, (copy or self._root / WORKSPACE / "runs" / "run.json", page)):
            require_writable(path)

    def pytest_report_collectionfinish(self, items: Sequence[pytest.Item]) -> list[str]:
        """Say what the model cannot supply before any reply is paid for."""
        if self._config.option.collectonly:
            return []
        try:
            return [
                printable(f"{item.nodeid} will {'be skipped' if item.assertion.optional else 'be an error'}: {cause}")
                for item in items
                if isinstance(item, AssertionItem) and (cause := obstacle(item.assertion, item.suite, self.target))
            ]
        except ConsistencyError:  # the model's own faults are reported as a usage error
            return []

    def record_of(self, suite: CheckedSuite) -> SuiteRecord:
        """Runs the suite's selected assertions, the first time that one of them is reached."""
        if suite.path not in self._results:
            try:
                run = self._run_once(replace(self.settings.apply(suite), assertions=self._selected[suite.path]))
                self._results[suite.path] = run.suites[0]
                self._unsent.append(run.model_dump_json())
            except ConsistencyError as error:
                self._results[suite.path] = error
        if isinstance(result := self._results[suite.path], ConsistencyError):
            pytest.fail(f"Error: {printable(str(result))}", pytrace=False)
        return result

    def _run_once(self, suite: CheckedSuite) -> RunRecord:
        """Under xdist, the first worker to reach a suite runs it, and the others read its record."""
        if self._worker is None:
            return self._run(suite)
        self._shared.mkdir(mode=0o700, exist_ok=True)
        shared = self._shared / fingerprint(str(suite.path))
        with FileLock(shared.with_suffix(".lock")):
            if not shared.exists():
                write_record(self._run(suite), shared)
        return read_record(RunRecord, shared)

    def _run(self, suite: CheckedSuite) -> RunRecord:
        target, baseline, strict = self.target, self._baseline, self.settings.strict
        try:
            self._require_outputs()  # a worker has had no other chance
            suite = target.pose(suite)
            if baseline:
                baseline.check(not_run(suite, strict, ""))
            with show_progress(self._config) as progress:
                record = run_suite(suite, target, strict, progress, self.settings.sequential and not baseline)
            if baseline:
                baseline.gate(record)
                record.warnings += [
                    "Every question was asked, to pair it with the baseline."
                ] * self.settings.sequential
        except ConsistencyError as error:
            record = not_run(suite, strict, str(error))
        record.options = self._options.for_a_rerun()
        if self.settings.lenient:
            record.excuse_unsettled()
        if target.meter.is_spent_by_all:
            target.cache.keep_finished()
        return record_run(target.describe(), [record], self.settings.labels)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._unsent:  # as JSON text, which is all that xdist can carry
            vars(report)["consistency_runs"], self._unsent = self._unsent, []
        return report

    def receive(self, runs: list[str]) -> None:
        if self._worker is None:
            for run in map(RunRecord.model_validate_json, runs):
                self._received.setdefault(run.suites[0].path or run.suites[0].name, run)

    def finish(self, session: pytest.Session, unfinished: Collection[str], cut_short: bool) -> None:
        """`unfinished` are the ids of the suites' items that did not run to their end."""
        shutil.rmtree(self._shared, ignore_errors=True)
        if cut_short and not self._received:  # or an earlier run's record would be left where this one's is expected
            self._receive_unasked(self._config.rootpath / min(unfinished).partition("::")[0])
        if not self._received:
            return
        runs = [self._received[path] for path in sorted(self._received)]
        fullest = max(runs, key=lambda run: (run.model.fingerprint is not None, len(run.versions)))
        self._record = fullest.model_copy(update={"suites": [run.suites[0] for run in runs]})
        self._record.interrupted = cut_short or (bool(unfinished) and self._record.passed)
        if not self._save(self._record):
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def _receive_unasked(self, path: Path) -> None:
        with suppress(ConsistencyError):
            spec, _ = self._options.model()
            model = ModelRecord(spec=spec, backend="transformers" if is_local(spec) else spec.partition(":")[0])
            suite = not_run(load_suite(path), self.settings.strict, "The run was cut short before it had a verdict.")
            self._received[suite.name] = record_run(model, [suite])

    def _save(self, record: RunRecord) -> bool:
        """Each copy is tried whatever became of the others. False if one that was asked for, or all, are lost."""
        copy, page = self._options.path("json"), self._options.path("html")

        record.checked = "verdicts"  # they have just been reached from these replies

        def tried(write: Callable[[], str], level: str = "Error") -> bool:
            try:
                self._closing.append(write())
            except ConsistencyError as error:
                self._closing.append(f"{level}: {error}")
                return False
            return True

        def written(path: Path, content: str, line: str) -> str:
            write_whole(content, path)
            return line

        content = record.sealed()
        saved = tried(
            lambda: f"Run record: {save_run(content, record.created, self._root).relative_to(self._root)}",
            "Warning" if copy else "Error",
        )
        if copy:
            saved = tried(lambda: written(copy, content, f"Copy: {self._options['json']}"))
        if page:
            saved &= tried(lambda: written(page, as_html(record), f"HTML report: {self._options['html']}"))
        return saved

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._record:
            terminalreporter.section("consistency")
            write_report(self._record, self._config)
            terminalreporter.line("\n" + "\n".join([f"Digest: {self._record.digest}", *self._closing]))
