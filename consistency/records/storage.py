"""Where records are kept, and how they are written and read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from consistency.errors import ConsistencyError
from consistency.records.digest import is_intact
from consistency.records.run import RunRecord, Sealed

Record = TypeVar("Record", bound=BaseModel)
WORKSPACE = ".consistency"


def workspace(root: Path, name: str) -> Path:
    """A folder under `root`/.consistency, which git-ignores itself."""
    folder = root / WORKSPACE / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (root / WORKSPACE / ".gitignore").write_text("*\n")
    except OSError as error:
        raise ConsistencyError(f"Cannot write to {folder}: {error.strerror}. Run from a writable folder.") from None
    return folder


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path.resolve(), *path.resolve().parents) if each.exists())


def require_writable(path: Path) -> None:
    """That `write_whole` could write this file. Nothing is left behind."""
    if path.is_dir():
        raise ConsistencyError(f"Cannot write {path}: it is a folder. Name a file.")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        return
    try:
        with TemporaryFile(dir=nearest_existing(path.parent)):
            pass
    except OSError as error:
        raise ConsistencyError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def write_record(record: BaseModel, path: Path) -> None:
    write_whole(record.sealed() if isinstance(record, Sealed) else record.model_dump_json() + "\n", path)


def write_whole(content: str | bytes, path: Path) -> None:
    """Write all of it or nothing."""
    data = content.encode() if isinstance(content, str) else content
    draft = path.parent / f".{uuid4().hex}.part"
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ConsistencyError(f"Cannot write {path}: {error.strerror}. Choose another path, or free space.") from None


def read_record(kind: type[Record], path: Path) -> Record:
    return to_record(kind, read_fields(path), path)


def read_fields(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise ConsistencyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise ConsistencyError(f"{path} is not valid JSON ({error}). Restore it, or run again.") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise ConsistencyError(f"{path} is no record. Give a file that --consistency-json or `fix` wrote.")
    if isinstance(version := fields["format"], int) and version > 1:
        raise ConsistencyError(f"{path} has format {version}, and this version reads 1. Upgrade pytest-consistency.")
    return fields


def to_record(kind: type[Record], fields: dict[str, Any], path: Path) -> Record:
    if kind is RunRecord and "fixed" in fields:
        raise ConsistencyError(f"{path} is the record of a fix. Give a run's, as --consistency-json writes it.")
    try:
        record = kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ConsistencyError(f"{path} is damaged ({where}: {first['msg']}). Restore it, or run again.") from None
    if isinstance(record, Sealed) and not is_intact(fields):
        raise ConsistencyError(f"{path} has been edited: its digest does not match. Restore it, or run again.")
    return record


def save_run(sealed: str, created: datetime, root: Path) -> Path:
    path = workspace(root, "runs") / f"{created:%Y%m%d-%H%M%S-%f}.json"
    write_whole(sealed, path)
    return path


def _saved(root: Path) -> list[Path]:
    return sorted((root / WORKSPACE / "runs").glob("*.json"), reverse=True)


def last_run(root: Path) -> Path:
    if not (paths := _saved(root)):
        raise ConsistencyError(
            "No run has been saved in this folder. Run pytest on a suite, such as one that `probe` wrote, or name a "
            "record."
        )
    return paths[0].relative_to(root)


def saved_runs(root: Path) -> Iterator[RunRecord]:
    """The readable runs, newest first."""
    for path in _saved(root):
        with suppress(ConsistencyError):
            yield read_record(RunRecord, path)
