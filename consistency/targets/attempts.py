"""A server or a function can change unseen, so its stored replies serve only to finish a suite that was cut short."""

from collections.abc import Sequence
from typing import Any, Self

from consistency.cache import Cache
from consistency.errors import OutOfBudget
from consistency.models.backends import AnyModel
from consistency.models.providers.function import FunctionModel
from consistency.models.providers.project import digest
from consistency.records.hashing import fingerprint


class Attempt:
    """One model's part of the cache, for one piece of work. Leaving it by an exception lets the next one resume."""

    def __init__(self, model: AnyModel, cache: Cache, work: str) -> None:
        self._cache = cache
        self._name = None if model.fingerprinted else fingerprint(model.identity, work)
        self._files = model.files if isinstance(model, FunctionModel) else None
        self._earlier: dict[str, str | None] = {}
        self._noted: dict[str, str | None] | None = None
        self._used = {f"files {self._name}"}
        self.taken = 0
        """How many replies came from an earlier run, of a model that may have changed since."""

    def __enter__(self) -> Self:
        if self._name and self._files:
            self._files.digests()
            self._earlier = self._cache.find([f"files {self._name}"], self._name).get(0, {})
            if any(digest(path) != then for path, then in self._earlier.items()):
                self._earlier = {}
                self._cache.end(self._name)
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind and issubclass(kind, OutOfBudget):
            self._cache.keep_finished()
        if self._name and kind:
            self._cache.interrupt(self._name)
        elif self._name:
            self._cache.finish(self._name, self._used)

    def find(self, keys: Sequence[str]) -> dict[int, Any]:
        found = self._cache.find(keys, self._name)
        self.taken += len(found) if self._name else 0
        self._used.update(keys[at] for at in found)
        return found

    def store(self, key: str, value: object) -> None:
        if self._files and (digests := self._files.digests()) is not self._noted:
            self._noted = digests
            self._cache.store(f"files {self._name}", self._earlier | digests, self._name)
        self._used.add(key)
        self._cache.store(key, value, self._name)
