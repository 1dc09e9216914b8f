"""Make slow calls side by side."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def concurrently(call: Callable[[Item], Result], items: Sequence[Item], limit: int) -> Iterator[tuple[int, Result]]:
    """Each result with its index, as it comes. At most `limit` calls are made and not yet taken, and so can be lost.

    An executor's threads are joined at exit, so Ctrl-C would have to wait for a call that hangs. These are not.
    """
    if limit == 1:
        yield from enumerate(map(call, items))
        return
    waiting: SimpleQueue[int | None] = SimpleQueue()
    done: SimpleQueue[tuple[int, Result] | BaseException] = SimpleQueue()

    def work() -> None:
        while (index := waiting.get()) is not None:
            try:
                done.put((index, call(items[index])))
            except BaseException as error:
                done.put(error)

    indices = iter(range(len(items)))
    try:
        for index in islice(indices, limit):
            waiting.put(index)
            Thread(target=work, daemon=True).start()
        for _ in items:
            if isinstance(result := done.get(), BaseException):
                raise result
            yield result
            waiting.put(next(indices, None))
    finally:
        for _ in range(limit):
            waiting.put(None)
