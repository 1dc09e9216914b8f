"""What a piece of work may pay for, and has. No reply is paid for twice within it."""

from collections.abc import Sequence
from typing import Any

from consistency.errors import OutOfBudget
from consistency.targets.fetching import Store


class Budget:
    """It stands in front of a store. Whatever is looked for and not found is about to be paid for."""

    def __init__(self, store: Store, limit: int | None, option: str) -> None:
        self.behind, self.limit, self._option = store, limit, option
        self._known: dict[str, Any] = {}
        self.spent = 0
        """With the replies of an earlier attempt, so that a resumed search takes the same steps."""

    def find(self, keys: Sequence[str]) -> dict[int, Any]:
        new = [key for key in keys if key not in self._known]
        if self.limit is not None and self.spent + len(new) > self.limit:
            raise OutOfBudget(
                f"The next step needs {len(new):,} replies, and {self.limit - self.spent:,} of the budget are left. "
                f"Run again with a larger {self._option}: the {self.spent:,} so far are not paid for twice."
            )
        self.spent += len(new)
        self._known |= {new[at]: value for at, value in self.behind.find(new).items()}
        return {at: self._known[key] for at, key in enumerate(keys) if key in self._known}

    def store(self, key: str, value: object) -> None:
        self._known[key] = value
        self.behind.store(key, value)
