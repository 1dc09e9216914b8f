"""What models have computed, stored as it arrives. It is never needed for correctness: a fault costs only time.

An entry whose key pins down all that went into it lasts. Any other entry has an *owner*, the process that stored it,
until its run finishes. The owner holds a lock while it lives, so an entry with a dead owner is from an interrupted run.
"""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from time import time
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from consistency.errors import ConsistencyError
from consistency.records.storage import workspace

MODES = ("auto", "reuse", "off")

_TABLE = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INT, owner TEXT, stored REAL)"
_INDEX = "CREATE INDEX IF NOT EXISTS owned ON entries (owner) WHERE owner IS NOT NULL"
_RESUME_SECONDS = 24 * 3600
_WAIT_SECONDS = 60


class Cache:
    """With no root, it keeps nothing. `run` is shared by the processes of one run."""

    def __init__(self, root: Path | None = None, mode: str = "auto", run: str | None = None) -> None:
        if mode not in MODES:
            raise ConsistencyError(f"The cache cannot be `{mode}`. Use one of: {', '.join(MODES)}.")
        self._root, self._reuse = None if mode == "off" else root, mode == "reuse"
        self._run = run or uuid4().hex
        self._owner = f"{self._run}-{uuid4().hex}"
        self._connection: sqlite3.Connection | None = None
        self._alive: FileLock | None = None
        self._warnings: list[str] = []

    def find(self, keys: Sequence[str], lasting: bool = True) -> dict[int, Any]:
        """The usable values, by their key's position."""
        found: dict[int, Any] = {}
        interrupted: dict[str, bool] = {}
        for at, key in enumerate(keys if self._root else ()):
            for value, checksum, owner, stored in self._execute(
                "SELECT CAST(value AS BLOB), checksum, CAST(owner AS BLOB), stored FROM entries WHERE key = ?", key
            ):
                if not value or checksum != zlib.crc32(key.encode() + value):
                    self._warnings.append("Damaged entries of the cache were computed again.")
                elif lasting or self._reuse:
                    found[at] = json.loads(value)
                elif owner and isinstance(stored, float) and time() - stored < _RESUME_SECONDS:
                    if (name := owner.decode(errors="replace")) not in interrupted:
                        interrupted[name] = not name.startswith(self._run) and not self._lives(name)
                    if interrupted[name]:
                        found[at] = json.loads(value)
                        self._execute("UPDATE entries SET owner = ? WHERE key = ?", self._owner, key)
        return found

    def store(self, key: str, value: object, lasting: bool = True) -> None:
        if self._root:
            packed = json.dumps(value).encode()
            row = key, packed, zlib.crc32(key.encode() + packed), None if lasting else self._owner, time()
            self._execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", *row)

    def interrupt(self) -> None:
        """Leave what this process has stored for the next run, however this one ends."""
        self._execute("UPDATE entries SET owner = 'nobody' WHERE owner = ?", self._owner)

    def finish(self) -> None:
        """The run is over, so there is nothing to resume."""
        self._execute("UPDATE entries SET owner = NULL WHERE owner GLOB ?", f"{self._run}-*")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        if self._alive:
            self._alive.release()
            with suppress(OSError):
                Path(self._alive.lock_file).unlink()
        self._connection = self._alive = self._root = None

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = list(dict.fromkeys(self._warnings)), []
        return warnings

    def _lives(self, owner: str) -> bool:
        if self._root is None or not owner.replace("-", "").isalnum():
            return True
        path = workspace(self._root, "cache") / f"{owner}.lock"
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            return True
        path.unlink(missing_ok=True)
        return False

    def _execute(self, statement: str, *values: object) -> list[Any]:
        if self._root is None:
            return []
        try:
            try:
                return self._connect(self._root).execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                    raise
                self._rebuild(self._root)
                return self._connect(self._root).execute(statement, values).fetchall()
        except (sqlite3.Error, OSError, ConsistencyError) as error:
            self._warnings.append(f"The cache cannot be used, so this run is not stored in it: {error}")
            self.close()
            return []

    def _connect(self, root: Path) -> sqlite3.Connection:
        if self._connection is None:
            folder = workspace(root, "cache")
            if self._alive is None:
                self._alive = FileLock(folder / f"{self._owner}.lock", thread_local=False)
                self._alive.acquire()
            with FileLock(folder / "open.lock"):  # SQLite does not wait for its turn to switch to WAL
                self._connection = sqlite3.connect(
                    folder / "cache.sqlite", _WAIT_SECONDS, isolation_level=None, check_same_thread=False
                )
                for statement in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL", _TABLE, _INDEX):
                    self._connection.execute(statement)
        return self._connection

    def _rebuild(self, root: Path) -> None:
        if self._connection:
            self._connection.close()
        self._connection, folder = None, workspace(root, "cache")
        with FileLock(folder / "open.lock"):
            if not _is_sound(folder / "cache.sqlite"):  # another run may have rebuilt it meanwhile
                for path in folder.glob("cache.sqlite*"):
                    path.unlink()
        self._warnings.append("The cache was damaged, and has been rebuilt. What it held is computed again.")


_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _is_sound(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError, UnicodeError), closing(sqlite3.connect(path)) as connection:
        connection.execute("SELECT key, value, checksum, owner, stored FROM entries LIMIT 0")
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return False


NO_CACHE = Cache()
