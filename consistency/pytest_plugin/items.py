"""A suite file is a pytest collector, and each of its assertions an item."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import pytest

from consistency.errors import ConsistencyError
from consistency.records.run import SuiteRecord
from consistency.reporting.facts import in_a_line
from consistency.reporting.text import outcome_of, printable
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.suite.load import load_suite


class Suites(Protocol):
    def record_of(self, suite: CheckedSuite) -> SuiteRecord: ...


class SuiteFile(pytest.File):
    def __init__(self, *, suites: Suites, **node: Any) -> None:
        super().__init__(**node)
        self._suites = suites

    def collect(self) -> Iterator["AssertionItem"]:
        here = Path.cwd()
        try:
            suite = load_suite(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)
        except ConsistencyError as error:
            raise self.CollectError(printable(str(error))) from None
        for assertion in suite.assertions:
            name = printable(" ".join(assertion.text.splitlines()))
            yield AssertionItem.from_parent(self, name=name, suite=suite, assertion=assertion, suites=self._suites)


class AssertionItem(pytest.Item):
    def __init__(self, *, suite: CheckedSuite, assertion: Assertion, suites: Suites, **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.assertion, self._suites = suite, assertion, suites

    def runtest(self) -> None:
        record = self._suites.record_of(self.suite)
        result = next(each for each in record.assertions if each.text == self.assertion.text)
        figures = result.model_dump(include={"verdict", "value", "interval", "settled"}, exclude_none=True)
        self.user_properties += figures.items()
        self.user_properties += [("change", result.change.direction)] if result.change else []
        self.user_properties += [("unseen", printable(line)) for line in result.details.unseen]
        self.user_properties += [("resumed", f"{record.resumed} replies are from an earlier run")] * bool(
            record.resumed
        )
        self.user_properties += [("stopped early", f"{record.unasked} questions were not asked")] * bool(record.unasked)
        self.user_properties += [("system message", "changed since the baseline")] * record.system_changed
        if result.verdict == "skip":
            if all(each.verdict == "skip" for each in record.assertions):
                pytest.fail(f"Every assertion was skipped, so nothing was tested. {outcome_of(result)}", pytrace=False)
            pytest.skip(outcome_of(result))
        if result.excused:
            pytest.xfail(f"Unsettled, in a lenient run. {outcome_of(result)}")
        if result.blocks:
            lines = [in_a_line(result)] if result.findings else []
            lines.append(("Error: " if result.verdict == "error" else "") + outcome_of(result))
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.assertion.line or 1) - 1, f"{self.suite.name}: {self.name}"
