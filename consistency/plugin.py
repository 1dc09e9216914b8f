"""The pytest plugin. It imports the rest of the package only once a suite is met."""

from argparse import ArgumentError
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pytest

if TYPE_CHECKING:
    from consistency.api import Model
    from consistency.pytest_plugin.session import SuiteSession

_SUFFIXES = (".yaml", ".yml")
_SESSION = pytest.StashKey["SuiteSession"]()
# Each is both an option, --consistency-NAME, and an ini setting, consistency_NAME.
SETTINGS: list[tuple[str, Literal["string", "int", "float", "bool", "linelist"], str, str]] = [
    ("model", "string", "MODEL", "ORG/NAME, a folder, or openai:, provider:, vllm:, python:, http: or recorded:NAME"),
    ("strict", "bool", "", "fail a pass whose interval crosses the threshold"),
    ("lenient", "bool", "", "make a failure whose interval crosses the threshold an expected failure"),
    ("group", "linelist", "ID", "ask only this question; may be repeated"),
    ("label", "linelist", "KEY=VALUE", "write this into the record and the reports; may be repeated"),
    ("seed", "int", "N", "use this seed in every suite"),
    ("samples", "int", "N", "draw N replies to every variant"),
    ("sequential", "bool", "", "ask the questions in stages, and stop when every verdict is settled"),
    ("budget", "string", "N", "the most that the run may pay for: replies, or dollars such as '$20'"),
    ("price", "string", "IN,OUT", "dollars for a million tokens in and out, for a model whose price is not known"),
    ("system", "string", "FILE", "use this file's text as every suite's system message"),
    ("json", "string", "FILE", "also write the run record to FILE"),
    ("html", "string", "FILE", "also write an HTML report to FILE"),
    ("baseline", "string", "FILE", "an earlier run's record: what failed there too fails only if it is worse"),
    ("cache", "string", "MODE", "auto (default); reuse: also a server's or function's stored replies; off"),
    ("cache_size", "float", "MB", "the most that the cache may hold after a run (default: 1000)"),
    ("base_url", "string", "URL", "the server for openai: (default: OPENAI_BASE_URL, else OpenAI's)"),
    ("concurrency", "int", "N", "calls at once to a server or function (default: 16)"),
    ("timeout", "float", "SECONDS", "how long to wait for a server's or a function's whole reply (default: 120)"),
    ("retries", "int", "N", "further tries of a request that fails (default: 8)"),
    ("extra", "string", "JSON", "more fields for each request to a server (null drops one), or arguments for vLLM"),
    ("revision", "string", "NAME", "a branch, tag or commit of a model on the Hugging Face Hub"),
    ("dtype", "string", "TYPE", "auto (default), float32, float16 or bfloat16"),
    ("device", "string", "NAME", "auto (default), cpu, cuda, cuda:N, mps, or all: spread over every GPU"),
    ("template_args", "string", "JSON", 'for a local chat template, such as {"enable_thinking": false}'),
    ("judge", "string", "MODEL", "reads prose: an entailment model (default: a small one) or any chat model"),
    ("judge_base_url", "string", "URL", "the judge's server; its key comes from CONSISTENCY_JUDGE_API_KEY"),
    ("trust_remote_code", "bool", "", "run the code that comes with a model"),
]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("consistency", "consistency suites for language models")
    for name, kind, metavar, meaning in SETTINGS:
        option = f"--consistency-{name.replace('_', '-')}"
        if kind == "bool":
            group.addoption(option, action="store_true", default=None, help=meaning)
        elif kind == "linelist":
            group.addoption(option, action="append", metavar=metavar, help=meaning)
        else:
            group.addoption(option, type={"int": int, "float": float}.get(kind, str), metavar=metavar, help=meaning)
        parser.addini(f"consistency_{name}", f"the default for {option}", kind, default=None)
    parser.addini("consistency_suites", "names of the folders whose YAML files are suites", "args", default=["suites"])


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    if any("python:" in str(each) for each in (*args, early_config.getini("consistency_model"))):
        from consistency.models.providers.project import watch_files

        watch_files()  # a conftest.py may import the application, which then reads its prompts
    yield
    with suppress(ValueError, ArgumentError):  # the project has a --model of its own
        parser.getgroup("consistency").addoption(
            "--model", dest="consistency_model", metavar="MODEL", help="short for --consistency-model"
        )


def _session(config: pytest.Config) -> "SuiteSession":
    if _SESSION not in config.stash:
        from consistency.pytest_plugin.session import SuiteSession

        config.stash[_SESSION] = SuiteSession(config)
        config.pluginmanager.register(config.stash[_SESSION], "consistency-session")
    return config.stash[_SESSION]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in _SUFFIXES:
        return None
    config = parent.config
    # Folders above the project do not count: it may itself lie under one named "suites".
    inside = file_path.is_relative_to(config.rootpath)
    folders = (file_path.relative_to(config.rootpath.parent) if inside else file_path).parts[:-1]
    if not parent.session.isinitpath(file_path) and set(folders).isdisjoint(config.getini("consistency_suites")):
        return None
    from consistency.pytest_plugin.items import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path, suites=_session(config))


@pytest.fixture(scope="session")
def consistency_model(pytestconfig: pytest.Config) -> "Model":
    """The model named by --model, for `consistency.run`."""
    from consistency.api import ConsistencyError, session_model

    session = _session(pytestconfig)
    try:
        return session_model(session.target, session.settings)
    except ConsistencyError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


class _Results:
    """Hands results to the session. Under xdist, this is where the controller first learns of a suite."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._unfinished: set[str] = set()
        self._lost: set[str] = set()
        self._interrupted = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and _of_a_suite(report.nodeid):
            self._unfinished.add(report.nodeid)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if not self._lost:  # a worker that replaces a dead one collects it all again
            self._unfinished.update(filter(_of_a_suite, ids))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._unfinished.discard(report.nodeid)
        if runs := getattr(report, "consistency_runs", None):
            _session(self._config).receive(runs)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self._lost.add(crashitem)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses of it when they stop by themselves, as under -x.
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        cut_short = bool(self._interrupted or self._lost) and bool(self._unfinished)
        if not hasattr(self._config, "workerinput") and (cut_short or _SESSION in self._config.stash):
            _session(self._config).finish(session, self._unfinished, cut_short)


def _of_a_suite(nodeid: str) -> bool:
    return nodeid.partition("::")[0].lower().endswith(_SUFFIXES)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("consistency_baseline") or config.getini("consistency_baseline"):
        from consistency.pytest_plugin.paths import protect_baseline

        protect_baseline(config)  # here, since pytest writes its JUnit file even after a usage error in collection
    config.pluginmanager.register(_Results(config), "consistency-results")
