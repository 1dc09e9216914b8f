"""Take from the cache what it has, and compute the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from consistency.cache import Cache
from consistency.evidence.progress import Progress, gather

Item = TypeVar("Item")


def fetch_each(
    items: Sequence[Item],
    keys: Sequence[str],
    compute: Callable[[list[Item]], Iterable[tuple[int, Any]]],
    cache: Cache,
    stage: str,
    progress: Progress,
    lasting: bool = True,
    keep: Callable[[Any], bool] = bool,
) -> tuple[list[Any], set[int]]:
    """A JSON-like value for each item, and the positions of those that came from the cache."""
    found = cache.find(keys, lasting)
    missing = [at for at in range(len(items)) if at not in found]

    def stored() -> Iterator[tuple[int, Any]]:
        for index, value in compute([items[at] for at in missing]):
            if keep(value):
                cache.store(keys[missing[index]], value, lasting)
            yield index, value

    try:
        computed = gather(stored(), len(missing), stage, progress) if missing else iter(())
    except BaseException:
        cache.interrupt()
        raise
    return [found[at] if at in found else next(computed) for at in range(len(items))], set(found)
