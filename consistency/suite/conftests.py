"""Outside pytest, pick up the features and generators that a project registers in its conftest.py files."""

import re
import runpy
import sys
from collections.abc import Iterable
from pathlib import Path

from consistency.errors import ConsistencyError, user_traceback
from consistency.suite.source import find_file

_REGISTERS = re.compile(rb"\bconsistency\b.*\b(?:feature|generator)\(", re.DOTALL)


def find_suite(name: str) -> Path:
    load_conftests([path := find_file(name, "suites")])
    return path


def load_conftests(suites: Iterable[Path | str | None]) -> None:
    """Run those between the working directory and a suite that register anything."""
    folders = (folder for suite in suites for folder in reversed(Path(suite or "built").resolve().parents))
    for folder in dict.fromkeys(folders):
        path = folder / "conftest.py"
        if folder.is_relative_to(Path.cwd()) and path.is_file() and _REGISTERS.search(path.read_bytes()):
            sys.path.insert(0, str(folder))
            try:
                runpy.run_path(str(path), run_name="conftest")
            except Exception as error:
                raise ConsistencyError(f"{path} failed:\n{user_traceback(error)}") from None
