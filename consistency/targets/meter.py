"""`--consistency-budget`: what more a run may pay for, in replies or in dollars. What the cache has is free."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from consistency.errors import ConsistencyError, OutOfBudget
from consistency.models.prices import Price


class Limit(NamedTuple):
    amount: float
    in_dollars: bool

    @staticmethod
    def read(typed: object) -> "Limit | None":
        if typed is None:
            return None
        if not re.fullmatch(r"\d+|\$\d+(?:\.\d+)?", text := str(typed).strip()):
            raise ConsistencyError(
                f"The budget cannot be {text}. Give a whole number of replies, or dollars in single quotes: '$20'."
            )
        return Limit(float(text.lstrip("$")), text.startswith("$"))

    def __str__(self) -> str:
        return f"${self.amount:,.2f}" if self.in_dollars else f"{self.amount:,.0f} replies"


class Meter:
    def __init__(self, limit: Limit | None = None, folder: Path | None = None, price: Price | None = None) -> None:
        """Several processes keep one count, in `folder`. `price` is for a model that is on no list."""
        self._limit, self._folder, self.price = limit, folder, price
        self.in_dollars = bool(limit and limit.in_dollars)
        self._spent = 0.0
        self._sent: Counter[str] = Counter()

    def count(self, spec: str, requests: int) -> None:
        self._sent[spec] += requests

    def take_counts(self) -> dict[str, int]:
        """Return the requests that this process has sent to each model since it was last asked."""
        counts, self._sent = dict(self._sent), Counter()
        return counts

    @contextmanager
    def _shared(self) -> Iterator[None]:
        if self._folder is None:
            yield
            return
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self._folder / "spent.lock"):
            self._spent = float(count.read_text()) if (count := self._folder / "spent").exists() else 0.0
            yield
            count.write_text(str(self._spent))

    def take(self, costs: Sequence[float]) -> int:
        """Return how many of these, from the first on, may be asked for. They then count as spent."""
        if self._limit is None:
            return len(costs)
        with self._shared():
            allowed = bisect_right(list(accumulate(costs)), self._limit.amount - self._spent)
            self._spent += sum(costs[:allowed])
        return allowed

    def give_back(self, unspent: float) -> None:
        with self._shared():
            self._spent -= unspent

    @property
    def is_spent_by_all(self) -> bool:
        """Whether the processes that share it have left too little, so that another of them may have run out."""
        if self._limit is None or self._folder is None:
            return False
        with self._shared():
            return self._spent >= self._limit.amount or (self._folder / "refused").exists()

    def exhausted(self, lacking: int) -> OutOfBudget:
        if self._folder:
            (self._folder / "refused").touch()
        return OutOfBudget(
            f"The budget of {self._limit} is spent, and this suite needs at least {lacking:,} more"
            f"{' replies' * self.in_dollars}. Run it again, or with a larger --consistency-budget: it goes on from "
            "here."
        )
