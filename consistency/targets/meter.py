"""`--consistency-budget`: how many more replies a run may pay for. What the cache has is free."""

from pathlib import Path

from filelock import FileLock

from consistency.errors import ConsistencyError, OutOfBudget


class Meter:
    def __init__(self, limit: int | None = None, folder: Path | None = None) -> None:
        """Several processes keep one count, in `folder`."""
        if limit is not None and limit < 0:
            raise ConsistencyError(f"The budget cannot be {limit}. Give a whole number of replies.")
        self._limit, self._folder, self._spent = limit, folder, 0

    def take(self, wanted: int) -> int:
        """How many of these may be asked for. They then count as spent."""
        if self._limit is None:
            return wanted
        if self._folder is None:
            self._spent += (allowed := min(wanted, self._limit - self._spent))
            return allowed
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self._folder / "spent.lock"):
            spent = int(count.read_text()) if (count := self._folder / "spent").exists() else 0
            count.write_text(str(spent + (allowed := min(wanted, self._limit - spent))))
        return allowed

    @property
    def is_spent_by_all(self) -> bool:
        """Whether the processes that share it have left nothing, so that another of them may have run out."""
        if self._limit is None or self._folder is None or not (count := self._folder / "spent").exists():
            return False
        with FileLock(self._folder / "spent.lock"):
            return int(count.read_text()) >= self._limit

    def exhausted(self, lacking: int) -> OutOfBudget:
        return OutOfBudget(
            f"The budget of {self._limit:,} replies is spent, and this suite needs at least {lacking:,} more. Run it "
            "again, or with a larger --consistency-budget: it goes on from here."
        )


UNLIMITED = Meter()
