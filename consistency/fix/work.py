"""The folder in which a fix works. The same command finds it again, and goes on from what is complete in it."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from consistency.errors import ConsistencyError
from consistency.models.local.memory import is_out_of_memory
from consistency.records.storage import nearest_existing, workspace, write_whole

_FULL_DISK = ("no space left", "quota exceeded", "file too large")
_AGAIN = "Run the same command again to go on from the last checkpoint."


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """A draft, which becomes `folder` only once it is complete."""
    draft = folder.parent / ".drafts" / folder.name
    shutil.rmtree(draft.parent, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


def require_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(nearest_existing(folder)).free) < needed:
        raise ConsistencyError(
            f"This fix needs about {needed / 2**20:,.0f} MB in {folder}, and {free / 2**20:,.0f} MB are free. "
            "Free some space, or take a recipe with fewer strategies and merges."
        )


class Work:
    def __init__(self, path: Path) -> None:
        self.path, self._started, self.resumed = path, time.monotonic(), path.exists()
        with suppress(OSError, ValueError):
            self._started -= float((path / "seconds").read_text())

    @property
    def seconds(self) -> float:
        """Of this run, and of those that it resumes."""
        return round(time.monotonic() - self._started, 1)

    def keep(self, name: str, content: str | bytes) -> None:
        write_whole(content, self.path / name)
        write_whole(str(self.seconds), self.path / "seconds")

    def size(self) -> int:
        return sum(each.lstat().st_size for each in self.path.rglob("*"))


@contextmanager
def work_folder(key: str) -> Iterator[Work]:
    """Removed once the fix is complete."""
    path = workspace(Path.cwd(), "fixes") / key
    try:
        with FileLock(path.with_suffix(".lock"), blocking=False):
            yield Work(path)
            # Renamed first, so that no run resumes from half of it.
            shutil.rmtree(spent := path.with_suffix(".spent"), ignore_errors=True)
            shutil.rmtree(path.rename(spent) if path.exists() else spent, ignore_errors=True)
    except Timeout:
        raise ConsistencyError("The same fix is running in another process. Wait for it, or end it.") from None


def is_full_disk(error: Exception) -> bool:
    """Each library has an exception of its own for it."""
    return any(sign in str(error).lower() for sign in _FULL_DISK)


@contextmanager
def explaining_shortages() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise ConsistencyError(
                "Memory ran out. Free some and run the same command, to go on from the last checkpoint. Or ask for "
                "less: `--set activation_checkpointing=true`, or fewer `prompts_per_step` and more `accumulation`."
            ) from None
        if is_full_disk(error):
            raise ConsistencyError(f"The disk is full: {error}\nFree some space. {_AGAIN}") from None
        if isinstance(error, OSError):
            raise ConsistencyError(f"A file could not be read or written: {error}. {_AGAIN}") from None
        raise
