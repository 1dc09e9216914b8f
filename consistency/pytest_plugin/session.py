"""One pytest session's model, suite runs and record. A plugin itself, registered once a suite is met."""

import shutil
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import pytest
from filelock import FileLock

from consistency.cache import Cache
from consistency.errors import ConsistencyError
from consistency.models.backends import Respondent, open_model
from consistency.pytest_plugin.items import AssertionItem
from consistency.pytest_plugin.options import Options
from consistency.pytest_plugin.screen import show_progress, write_report
from consistency.records.groups import fingerprint
from consistency.records.run import RunRecord, SuiteRecord
from consistency.records.storage import WORKSPACE, read_record, save_run, workspace, write_record, write_whole
from consistency.reporting.html import as_html
from consistency.reporting.text import printable
from consistency.runs.baseline import Baseline
from consistency.runs.run import as_asked, not_run, obstacle, record_run, run_suite
from consistency.runs.settings import RunSettings
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite


class SuiteSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, Options(config)
        self._root = config.invocation_params.dir
        self._worker = getattr(config, "workerinput", None)
        self._selected: dict[Path | None, list[Assertion]] = {}
        self._results: dict[Path | None, SuiteRecord | ConsistencyError] = {}
        self._unsent: list[str] = []
        self._received: dict[str, RunRecord] = {}
        self._closing = ""
        self.interrupted = False

    @cached_property
    def _run_id(self) -> str:
        """The same in all of xdist's processes."""
        nodes = getattr(self._config.pluginmanager.getplugin("dsession"), "nodemanager", None)
        return fingerprint(self._worker["testrunuid"] if self._worker else nodes.testrunuid if nodes else uuid4().hex)

    @cached_property
    def cache(self) -> Cache:
        cache = Cache(self._root, self._options["cache"] or "auto", self._run_id)
        self._config.add_cleanup(cache.close)
        if self._worker:
            vars(self._config)["workeroutput"]["consistency"] = True
        return cache

    @cached_property
    def model(self) -> Respondent:
        return open_model(*self._options.model(), self.cache)

    @cached_property
    def settings(self) -> RunSettings:
        return self._options.run_settings()

    @cached_property
    def _baseline(self) -> Baseline | None:
        return Baseline(path) if (path := self._options.path("baseline")) else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, AssertionItem)]
        for item in items:
            self._selected.setdefault(item.suite.path, []).append(item.assertion)
        # A worker cannot raise a usage error, so there each item fails with the same message.
        if items and not (self._config.option.collectonly or session.testsfailed or self._worker):
            try:
                _ = self.settings, self.model, self._baseline
            except ConsistencyError as error:
                raise pytest.UsageError(printable(str(error))) from None

    def pytest_report_collectionfinish(self, items: Sequence[pytest.Item]) -> list[str]:
        """Say what the model cannot supply before any reply is paid for."""
        if self._config.option.collectonly:
            return []
        try:
            return [
                printable(f"{item.nodeid} will {'be skipped' if item.assertion.optional else 'be an error'}: {cause}")
                for item in items
                if isinstance(item, AssertionItem) and (cause := obstacle(item.assertion, item.suite, self.model))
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
        shared = workspace(self._root, f"workers/{self._run_id}") / fingerprint(str(suite.path))
        with FileLock(shared.with_suffix(".lock")):
            if not shared.exists():
                write_record(self._run(suite), shared)
        return read_record(RunRecord, shared)

    def _run(self, suite: CheckedSuite) -> RunRecord:
        model, baseline = self.model, self._baseline
        try:
            if baseline:
                baseline.check(as_asked(suite, model))
            with show_progress(self._config) as progress:
                record = run_suite(suite, model, self.settings.strict, progress, self.cache)
            if baseline:
                baseline.gate(record)
        except ConsistencyError as error:  # it goes into the record, which would otherwise read as a pass
            record = not_run(suite, model, self.settings.strict, error)
        return record_run(model.describe(), [record])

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

    @cached_property
    def _record(self) -> RunRecord:
        runs = [self._received[path] for path in sorted(self._received)]
        fullest = max(runs, key=lambda run: (run.model.fingerprint is not None, len(run.versions)))
        return fullest.model_copy(update={"suites": [run.suites[0] for run in runs], "interrupted": self.interrupted})

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._worker:
            return
        if not self.interrupted and (self._root / WORKSPACE / "cache").exists():
            with suppress(ConsistencyError):  # a faulty setting has been reported
                self.cache.finish()
        shutil.rmtree(self._root / WORKSPACE / "workers" / self._run_id, ignore_errors=True)
        if not self._received:
            return
        try:
            self._closing = f"Run record: {save_run(self._record, self._root).relative_to(self._root)}"
            if path := self._options.path("json"):
                write_record(self._record, path)
            if path := self._options.path("html"):
                write_whole(as_html(self._record), path)
                self._closing += f"\nHTML report: {self._options['html']}"
        except ConsistencyError as error:
            self._closing = f"{self._closing}\nError: {error}".strip()
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._received:
            terminalreporter.section("consistency")
            write_report(self._record, self._config)
            terminalreporter.line(f"\n{self._closing}")
