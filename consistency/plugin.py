"""The pytest plugin. It imports the rest of the package only once a suite is met."""

from argparse import ArgumentError
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from consistency.api import Model
    from consistency.collection.session import SuiteSession

_MODEL_HELP = "the model to test: ORG/NAME, a folder, python:MODULE:FUNCTION or recorded:COLUMN"
_SESSION = pytest.StashKey["SuiteSession"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("consistency", "consistency suites for language models")
    group.addoption("--consistency-model", metavar="MODEL", help=_MODEL_HELP)
    group.addoption("--consistency-json", metavar="FILE", help="also write the run record to FILE")
    group.addoption(
        "--consistency-strict", action="store_true", help="fail a pass whose interval crosses the threshold"
    )
    group.addoption("--consistency-seed", type=int, metavar="N", help="use this seed in every suite")
    group.addoption("--consistency-samples", type=int, metavar="N", help="draw N replies to every variant")
    parser.addini("consistency_model", "the model to test when --model is not given")
    parser.addini("consistency_suites", "names of the folders whose YAML files are suites", "args", default=["suites"])


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser) -> Generator[None, None, None]:
    yield
    with suppress(ValueError, ArgumentError):  # the project has a --model of its own
        parser.getgroup("consistency").addoption(
            "--model", dest="consistency_model", metavar="MODEL", help="short for --consistency-model"
        )


def _session(config: pytest.Config) -> "SuiteSession":
    if _SESSION not in config.stash:
        from consistency.collection.session import SuiteSession

        config.stash[_SESSION] = SuiteSession(config)
        config.pluginmanager.register(config.stash[_SESSION], "consistency-session")
    return config.stash[_SESSION]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    config = parent.config
    # Folders above the project do not count: it may itself lie under one named "suites".
    inside = file_path.is_relative_to(config.rootpath)
    folders = (file_path.relative_to(config.rootpath.parent) if inside else file_path).parts[:-1]
    if not parent.session.isinitpath(file_path) and set(folders).isdisjoint(config.getini("consistency_suites")):
        return None
    from consistency.collection.items import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path, suites=_session(config))


@pytest.fixture(scope="session")
def consistency_model(pytestconfig: pytest.Config) -> "Model":
    """The model named by --model, for `consistency.run`."""
    from consistency.api import ConsistencyError, session_model

    session = _session(pytestconfig)
    try:
        return session_model(session.model, session.settings)
    except ConsistencyError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


class _Results:
    """Hands results to the session. Under xdist, this is where the controller first learns of a suite."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if runs := getattr(report, "consistency_runs", None):
            _session(self._config).receive(runs)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Results(config), "consistency-results")
