"""Outside pytest, pick up the features that a project registers in its conftest.py files."""

import re
import runpy
import sys
from pathlib import Path

from consistency.errors import ConsistencyError, user_traceback

_REGISTERS = re.compile(rb"\bconsistency\b.*\bfeature\(", re.DOTALL)


def load_conftests(suite: Path) -> None:
    """Run those between the working directory and the suite that register any."""
    for folder in reversed(suite.resolve().parents):
        path = folder / "conftest.py"
        if folder.is_relative_to(Path.cwd()) and path.is_file() and _REGISTERS.search(path.read_bytes()):
            sys.path.insert(0, str(folder))
            try:
                runpy.run_path(str(path), run_name="conftest")
            except Exception as error:
                raise ConsistencyError(f"{path} failed:\n{user_traceback(error)}") from None
