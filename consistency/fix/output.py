"""The folder that a fix writes. A kill at any moment leaves what the next run needs to complete it."""

import os
import shutil
from itertools import count
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.fix.selection import headroom
from consistency.records.fix import FixRecord, Results
from consistency.records.storage import nearest_existing, read_record

RECORD = "fix.json"
# The record comes last, so it marks a complete folder.
_ENTRIES = ("model", "adapters", "merges", RECORD)
_INCOMING, _BESIDE = ".incoming", "attempt"


def check_output(out: Path, spec: str) -> None:
    original = Path(spec).resolve()
    if original.is_dir() and (
        out.resolve().is_relative_to(original)
        or any(original.is_relative_to(out.resolve() / entry) for entry in _ENTRIES)
    ):
        raise ConsistencyError(f"Writing to {out} would disturb the original model, {spec}. Choose another --out.")
    ours = (out / RECORD).exists() or (out / _INCOMING / RECORD).exists()
    if not ours and (taken := [entry for entry in _ENTRIES if (out / entry).exists()]):
        raise ConsistencyError(f"{out / taken[0]} is not from an earlier fix, and is in the way. Choose another --out.")
    existing = nearest_existing(out)
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ConsistencyError(f"Cannot write to {out}: {existing} is no writable folder. Choose another --out.")


def destination(record: FixRecord, out: Path) -> Path:
    """A FIXED model may be deployed from `out`, so it gives way only to a better one. Others go beside it."""
    try:
        earlier = read_record(FixRecord, out / RECORD)
    except ConsistencyError:
        return out
    is_kept = earlier.fixed and (out / "model").exists() and earlier.before.created != record.before.created
    return out / _BESIDE if is_kept and not _is_better(record, earlier) else out


def _is_better(new: FixRecord, earlier: FixRecord) -> bool:
    """A fix that is proved for another model, other questions or other assertions is taken to be the one now wanted."""
    if not (new.fixed and new.after and earlier.after):
        return bool(new.fixed)

    def task(record: FixRecord) -> object:
        model, suites = record.before.model, record.before.suites
        return model.spec, model.fingerprint, [(s.fingerprint, [each.text for each in s.assertions]) for s in suites]

    original, ours, theirs = (Results.of(run.suites) for run in (new.before, new.after, earlier.after))
    return task(new) != task(earlier) or headroom(original, ours) > headroom(original, theirs)


def publish(work: Path, out: Path) -> Path | None:
    """An earlier fix in `out` is kept, under previous/N, which is returned."""
    _swap_in(out)
    if (out / RECORD).exists() and (out / RECORD).read_bytes() == (work / RECORD).read_bytes():
        return None
    (incoming := out / _INCOMING).mkdir(parents=True)
    for entry in (entry for entry in _ENTRIES[:-1] if (work / entry).exists()):
        shutil.copytree(work / entry, incoming / entry, copy_function=link_or_copy)
    Path(link_or_copy(str(work / RECORD), str(incoming / "draft"))).rename(incoming / RECORD)
    return _swap_in(out)


def link_or_copy(source: str, target: str) -> str:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
    return target


def _swap_in(out: Path) -> Path | None:
    previous = None
    if (out / _INCOMING / RECORD).exists():
        if (out / RECORD).exists():
            previous = next(each for n in count(1) if not ((each := out / "previous" / str(n)) / RECORD).exists())
            previous.mkdir(parents=True, exist_ok=True)
            _move(out, previous)
        _move(out / _INCOMING, out)
    shutil.rmtree(out / _INCOMING, ignore_errors=True)
    return previous


def _move(source: Path, target: Path) -> None:
    for entry in _ENTRIES:
        if (source / entry).exists():
            (source / entry).rename(target / entry)
