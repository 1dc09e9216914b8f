"""The project's files that a function rests on: its modules, and what it reads, such as prompts.

The plugin imports this before any conftest.py runs, so it must stay light.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

# An audit hook lasts as long as the process, and so does what it has seen.
_READ: dict[str, None] = {}
_WRITTEN: set[str] = set()
_INSTALLED = {"site-packages", "dist-packages", "node_modules", "__pycache__"}


@cache
def watch_files() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            path = os.fsdecode(arguments[0])
            _WRITTEN.add(path) if arguments[2] & (os.O_WRONLY | os.O_RDWR) else _READ.setdefault(path)

    sys.addaudithook(note)


def digest(path: str) -> str | None:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class ProjectFiles:
    """Those under `roots`, apart from installed packages, hidden folders, and what this process writes itself."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = [root.resolve() for root in roots]
        self._met: set[str] = set()
        self._digests: dict[str, str | None] = {}
        self._extent = 0, 0, 0

    def digests(self) -> dict[str, str | None]:
        """As each file was when it was first seen. The same object comes back until more are seen."""
        if self._extent != (extent := (len(_READ), len(_WRITTEN), len(sys.modules))):
            self._extent = extent
            modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
            new = {each for each in (*list(_READ), *modules) if isinstance(each, str)} - self._met
            self._met |= new
            found = {path: digest(path) for path in self._own(new)} | self._digests
            written = set(self._own(list(_WRITTEN)))
            self._digests = {path: each for path, each in found.items() if path not in written}
        return self._digests

    def _own(self, paths: Iterable[str]) -> Iterator[str]:
        whole = (os.path.abspath(each) for each in paths if "site-packages" not in each)  # noqa: PTH100
        roots = tuple(map(str, self._roots))  # as text first, since a Path for each of thousands of modules is slow
        for path in (Path(each) for each in whole if each.startswith(roots)):
            inside = (path.relative_to(root).parts[:-1] for root in self._roots if path.is_relative_to(root))
            if any(all(name not in _INSTALLED and name[0] != "." for name in folders) for folders in inside):
                yield from [str(path)] if os.path.isfile(path) else []  # noqa: PTH113
