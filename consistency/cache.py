"""What models have computed, stored as it arrives. It is never needed for correctness: a fault costs only time.

An entry whose key pins down all that went into it lasts. Any other entry belongs to an *attempt*: one process's run of
one suite. The process holds a lock while it lives, so an attempt that has not ended and has no process was cut short.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cache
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
_TRIM = """
DELETE FROM entries WHERE (owner IS NULL OR stored < ?) AND rowid IN (
    SELECT id FROM (
        SELECT rowid AS id, TOTAL(size) OVER (ORDER BY stored DESC, rowid) / TOTAL(size) OVER () AS share
        FROM (SELECT rowid, stored, 100 + LENGTH(value) AS size FROM entries)
    ) WHERE share > ?
)"""
_MEGABYTES, _KEPT_SHARE = 1000, 0.8
_RESUME_SECONDS = 24 * 3600
_WAIT_SECONDS = 60


class Cache:
    """With no root, it keeps nothing."""

    def __init__(self, root: Path | None = None, mode: str = "auto", megabytes: float | None = None) -> None:
        if mode not in MODES:
            raise ConsistencyError(f"The cache cannot be `{mode}`. Use one of: {', '.join(MODES)}.")
        if megabytes is not None and not 0 < megabytes < 1e12:
            raise ConsistencyError(f"The cache's size cannot be {megabytes:g}. Give a number of megabytes above 0.")
        self._root, self.reuses = None if mode == "off" else root, mode == "reuse"
        self._most_bytes = (megabytes or _MEGABYTES) * 10**6
        self._process = uuid4().hex
        self._connection: sqlite3.Connection | None = None
        self._alive: FileLock | None = None
        self._warnings: list[str] = []
        self._finished: dict[str, set[str]] = {}
        self._keeps_finished = False

    def find(self, keys: Sequence[str], attempt: str | None = None) -> dict[int, Any]:
        """The usable values, by their key's position. For an attempt, those of an earlier one that was cut short."""
        found: dict[int, Any] = {}
        lives = cache(self._lives)
        for at, key in enumerate(keys if self._root else ()):
            for value, checksum, owner, stored in self._execute(
                "SELECT CAST(value AS BLOB), checksum, CAST(owner AS BLOB), stored FROM entries WHERE key = ?", key
            ):
                process, _, its_attempt = (owner or b"").decode(errors="replace").partition("/")
                recent = isinstance(stored, float) and time() - stored < _RESUME_SECONDS
                if not value or checksum != zlib.crc32(key.encode() + value):
                    self._warnings.append("Damaged entries of the cache were computed again.")
                elif attempt is None or self.reuses or (its_attempt == attempt and recent and not lives(process)):
                    found[at] = json.loads(value)
        if used := [keys[at] for at in found]:
            touch = "UPDATE entries SET stored = ? WHERE owner IS NULL AND key IN (SELECT value FROM json_each(?))"
            self._execute(touch, time(), json.dumps(used))
        return found

    def store(self, key: str, value: object, attempt: str | None = None) -> None:
        if self._root:
            packed = json.dumps(value).encode()
            row = key, packed, zlib.crc32(key.encode() + packed), attempt and f"{self._process}/{attempt}", time()
            self._execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", *row)

    def interrupt(self, attempt: str) -> None:
        """Leave what it has stored for the next attempt, though this process lives on."""
        self._execute("UPDATE entries SET owner = ? WHERE owner = ?", f"nobody/{attempt}", f"{self._process}/{attempt}")

    def end(self, attempt: str) -> None:
        """There is nothing to resume, of this attempt or of any earlier one."""
        self._execute("UPDATE entries SET owner = NULL WHERE owner GLOB ?", f"*/{attempt}")

    def finish(self, attempt: str, keys: Iterable[str]) -> None:
        """End an attempt that came to its end. Its entries can still be kept for the next, by `keep_finished`."""
        self.end(attempt)
        self._finished.setdefault(attempt, set()).update(keys)

    def keep_finished(self) -> None:
        """The budget has run out. If the next run paid again for what this one finished, it would get no further."""
        self._keeps_finished = True

    def close(self) -> None:
        finished, self._finished = self._finished, {}
        for attempt, keys in finished.items() if self._keeps_finished else ():
            keep = "UPDATE entries SET owner = ? WHERE key IN (SELECT value FROM json_each(?))"
            self._execute(keep, f"nobody/{attempt}", json.dumps(list(keys)))
        if self._connection:
            with suppress(sqlite3.Error):  # another run is using it, and will trim it in turn
                self._trim(self._connection)
            self._connection.close()
        if self._alive:
            self._alive.release()
            with suppress(OSError):
                Path(self._alive.lock_file).unlink()
        self._connection = self._alive = self._root = None

    def _trim(self, connection: sqlite3.Connection) -> None:
        """What was used longest ago goes, with room to spare, so that not every run has to do this."""
        [(size,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if size > self._most_bytes:
            connection.execute(_TRIM, (time() - _RESUME_SECONDS, _KEPT_SHARE * self._most_bytes / size))
            connection.execute("VACUUM")

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = list(dict.fromkeys(self._warnings)), []
        return warnings

    def _lives(self, owner: str) -> bool:
        if self._root is None or owner == self._process or not owner.isalnum():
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
                self._alive = FileLock(folder / f"{self._process}.lock", thread_local=False)
                self._alive.acquire()
            with FileLock(folder / "open.lock"):  # SQLite does not wait for its turn to switch to WAL
                self._connection = sqlite3.connect(
                    folder / "cache.sqlite", _WAIT_SECONDS, isolation_level=None, check_same_thread=False
                )
                for statement in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = OFF", _TABLE, _INDEX):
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
