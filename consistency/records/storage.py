"""Where records are kept, and how they are written and read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from consistency.errors import ConsistencyError
from consistency.records.run import RunRecord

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


def write_record(record: BaseModel, path: Path) -> None:
    """Write the whole record or nothing."""
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8") as file:
            file.write(record.model_dump_json() + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ConsistencyError(f"Cannot write {path}: {error.strerror}. Choose another path, or free space.") from None


def read_record(kind: type[Record], path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise ConsistencyError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ConsistencyError(f"{path} is not valid JSON ({error}). Restore it, or run again.") from None
    if isinstance(fields, dict) and isinstance(version := fields.get("format"), int) and version > 1:
        raise ConsistencyError(f"{path} has format {version}, and this version reads 1. Upgrade pytest-consistency.")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ConsistencyError(f"{path} is damaged ({where}: {first['msg']}). Restore it, or run again.") from None


def save_run(run: RunRecord, root: Path) -> Path:
    path = workspace(root, "runs") / f"{run.created:%Y%m%d-%H%M%S-%f}.json"
    write_record(run, path)
    return path


def saved_runs(root: Path) -> Iterator[RunRecord]:
    """The readable runs, newest first."""
    for path in sorted((root / WORKSPACE / "runs").glob("*.json"), reverse=True):
        with suppress(ConsistencyError):
            yield read_record(RunRecord, path)
