"""The folder that a fix writes. A kill at any moment leaves what the next run needs to complete it."""

import os
import shutil
from itertools import count
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.fix.work import nearest_existing

RECORD = "fix.json"
# The record comes last, so it marks a complete folder.
_ENTRIES = ("model", "adapters", "merges", RECORD)
_INCOMING = ".incoming"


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


def publish(work: Path, out: Path) -> None:
    """An earlier fix in `out` is kept, under previous/N."""
    _swap_in(out)
    if (out / RECORD).exists() and (out / RECORD).read_bytes() == (work / RECORD).read_bytes():
        return
    (incoming := out / _INCOMING).mkdir(parents=True)
    for entry in (entry for entry in _ENTRIES[:-1] if (work / entry).exists()):
        shutil.copytree(work / entry, incoming / entry, copy_function=_link_or_copy)
    Path(_link_or_copy(str(work / RECORD), str(incoming / "draft"))).rename(incoming / RECORD)
    _swap_in(out)


def _link_or_copy(source: str, target: str) -> str:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
    return target


def _swap_in(out: Path) -> None:
    if (out / _INCOMING / RECORD).exists():
        if (out / RECORD).exists():
            previous = next(each for n in count(1) if not ((each := out / "previous" / str(n)) / RECORD).exists())
            previous.mkdir(parents=True, exist_ok=True)
            _move(out, previous)
        _move(out / _INCOMING, out)
    shutil.rmtree(out / _INCOMING, ignore_errors=True)


def _move(source: Path, target: Path) -> None:
    for entry in _ENTRIES:
        if (source / entry).exists():
            (source / entry).rename(target / entry)
