"""Take from the cache what it has, and compute the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from consistency.targets.progress import Progress, gather

Item = TypeVar("Item")


class Store(Protocol):
    def find(self, keys: Sequence[str]) -> dict[int, Any]: ...

    def store(self, key: str, value: object) -> None: ...


def fetch_each(
    items: Sequence[Item],
    keys: Sequence[str],
    compute: Callable[[list[Item]], Iterable[tuple[int, Any]]],
    cache: Store,
    stage: str,
    progress: Progress,
    keep: Callable[[Any], bool] = bool,
) -> tuple[list[Any], set[int]]:
    """A JSON-like value for each item, and the positions of those that came from the cache."""
    found = cache.find(keys)
    missing = [at for at in range(len(items)) if at not in found]

    def stored() -> Iterator[tuple[int, Any]]:
        for index, value in compute([items[at] for at in missing]):
            if keep(value):
                cache.store(keys[missing[index]], value)
            yield index, value

    computed = gather(stored(), len(missing), stage, progress) if missing else iter(())
    return [found[at] if at in found else next(computed) for at in range(len(items))], set(found)
