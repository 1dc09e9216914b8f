"""The folder that a fix writes. Work happens beside it, and moves in only when it is complete."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from consistency.errors import ConsistencyError
from consistency.records.fix import FixRecord
from consistency.records.storage import workspace, write_record

_ENTRIES = ("model", "adapters", "merges", "fix.json")


def check_output(out: Path, spec: str) -> None:
    original = Path(spec).resolve()
    if original.is_dir() and (
        out.resolve().is_relative_to(original)
        or any(original.is_relative_to(out.resolve() / entry) for entry in _ENTRIES)
    ):
        raise ConsistencyError(f"Writing to {out} would disturb the original model, {spec}. Choose another --out.")
    if not (out / "fix.json").exists() and (taken := [entry for entry in _ENTRIES if (out / entry).exists()]):
        raise ConsistencyError(f"{out / taken[0]} is not from an earlier fix, and is in the way. Choose another --out.")
    existing = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ConsistencyError(f"Cannot write to {out}: {existing} is no writable folder. Choose another --out.")


@contextmanager
def work_folder() -> Iterator[Path]:
    """Removed afterwards, unless a fault would take trained adapters with it."""
    work = Path(mkdtemp(dir=workspace(Path.cwd(), "fixes")))
    try:
        yield work
    except (ConsistencyError, OSError) as error:
        kept = f"\nThe adapters trained so far are in {work / 'adapters'}." if (work / "adapters").exists() else ""
        cause = f"A file could not be written: {error}. Check the free space." if isinstance(error, OSError) else error
        raise ConsistencyError(f"{cause}{kept}") from None
    finally:
        shutil.rmtree(work / "candidates" if (work / "adapters").exists() else work, ignore_errors=True)


def publish(record: FixRecord, work: Path, out: Path) -> None:
    """An earlier fix in `out` is kept, under previous/N. fix.json moves last, so it marks a complete folder."""
    write_record(record, work / "fix.json")
    out.mkdir(parents=True, exist_ok=True)
    if (out / "fix.json").exists():
        previous = next(folder for n in count(1) if not (folder := out / "previous" / str(n)).exists())
        previous.mkdir(parents=True)
        _move(out, previous)
    _move(work, out)


def _move(source: Path, target: Path) -> None:
    for entry in _ENTRIES:
        if (source / entry).exists():
            shutil.move(source / entry, target / entry)
