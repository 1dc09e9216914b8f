"""Make slow calls side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import islice
from queue import SimpleQueue
from threading import Lock, Thread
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


_STARTING = Lock()
_MOST_THREADS = 1024


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One loop for all calls, since async clients bind to theirs; in a thread, since the caller may be in another."""
    loop = asyncio.new_event_loop()
    # A client with no async calls, such as Bedrock's, makes them here. By default only a few could run at once.
    loop.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))

    def run() -> None:
        while True:  # a task's `sys.exit` also ends the loop, before the caller has been handed it
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    Thread(target=run, daemon=True).start()
    return loop


def wait(pending: Awaitable[Result]) -> Result:
    async def result() -> Result:
        return await pending

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(result(), loop).result()
