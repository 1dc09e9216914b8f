"""Outside pytest, have pytest itself find the project's configuration and load its conftest.py files."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import redirect_stderr
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from consistency.errors import ConsistencyError, redact
from consistency.suite.source import find_file


class _Stop:
    """Ends pytest once it has read its configuration, before it collects anything."""

    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        for option, given in vars(config.option).items():
            if (name := option.removeprefix("consistency_")) != option:
                value = config.getini(option) if given is None else given
                self.settings[name] = None if value == "" else value
        if system := self.settings.get("system"):
            self.settings["system"] = (Path.cwd() if config.option.consistency_system else config.rootpath) / system
        self.settings["suites"] = config.getini("consistency_suites")
        self.settings["root"], self.settings["norecursedirs"] = config.rootpath, config.getini("norecursedirs")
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
    """The plugin's settings, which commands follow too, and where pytest would look for suites."""
    try:
        return _start_pytest("--noconftest")
    except ConsistencyError as error:
        raise ConsistencyError(f"pytest cannot read this project's configuration. Mend it.\n{error}") from None


def collected_suites(project: Mapping[str, Any]) -> Iterator[Path]:
    """The YAML files under every folder of suites in the project, but for the folders that pytest does not enter."""
    root = project["root"]
    for folder, children, files in os.walk(root):
        ignored = (name for name in children if any(fnmatch(name, pattern) for pattern in project["norecursedirs"]))
        children[:] = [] if "pyvenv.cfg" in files else sorted(set(children) - set(ignored))
        if not set(Path(folder).relative_to(root.parent).parts).isdisjoint(project["suites"]):
            names = (name for name in sorted(files) if name.lower().endswith((".yaml", ".yml")))
            yield from (Path(os.path.relpath(Path(folder, name))) for name in names)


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
