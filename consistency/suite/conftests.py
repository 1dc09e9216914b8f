"""Outside pytest, have pytest itself find the project's configuration and load its conftest.py files."""

import io
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import pytest

from consistency.errors import ConsistencyError, redact
from consistency.suite.source import find_file

_SETTINGS = (
    *("model", "revision", "cache_size", "base_url", "concurrency", "timeout", "retries", "extra", "template_args"),
    *("judge", "judge_base_url"),
)


class _Stop:
    """Ends pytest once it has read its configuration, before it collects anything."""

    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        self.settings = {name: config.getini(f"consistency_{name}") for name in _SETTINGS}
        return pytest.ExitCode.OK


def _start_pytest(*arguments: str) -> dict[str, Any]:
    stop, said = _Stop(), io.StringIO()
    try:
        with redirect_stderr(said):
            status = pytest.main([*arguments, "--capture=no", "--assert=plain", "--override-ini=addopts="], [stop])
    except (SystemExit, ValueError, TypeError) as error:
        raise ConsistencyError(redact(f"{type(error).__name__}: {error}")) from None
    if status:
        raise ConsistencyError(redact(said.getvalue().strip()))
    return stop.settings


def project_settings() -> dict[str, Any]:
    """The ini settings that commands follow too."""
    try:
        return _start_pytest("--noconftest")
    except ConsistencyError as error:
        raise ConsistencyError(f"pytest cannot read this project's configuration. Mend it.\n{error}") from None


def find_suite(name: str) -> Path:
    load_conftests([path := find_file(name, "suites")])
    return path


def load_conftests(suites: Iterable[Path | str | None]) -> None:
    """Those that pytest would load for these suites, as they may register features and generators."""
    folders = (folder for suite in suites for folder in Path(suite or "built").resolve().parents)
    paths = [each / "conftest.py" for each in dict.fromkeys(folders) if each.is_relative_to(Path.cwd())]
    try:
        if found := [str(path) for path in paths if path.is_file()]:
            _start_pytest(*found)
    except ConsistencyError as error:  # it may have nothing to do with the suites
        print(f"warning: a conftest.py failed, so what it registers is unknown.\n{error}", file=sys.stderr)
