"""Reuse memory, and go on in smaller batches when it runs out."""

import ctypes
import gc
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from consistency.errors import ConsistencyError

Item = TypeVar("Item")
Result = TypeVar("Result")

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_MAX = -1, -2, -4
_SIGNS = ("out of memory", "can't allocate memory", "cannot allocate memory", "not enough memory", "bad_alloc")


def keep_freed_memory() -> None:
    """glibc would hand each step's activations back to the system, and the next step would fault them in again.

    It holds for the whole process, so it is for our own command, and never for a user's pytest.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1), (_M_TOP_PAD, 2**28)):
            ctypes.CDLL(None).mallopt(setting, value)


def release_freed_memory() -> None:
    """Before a model is loaded. Its weights do not fit the gaps that activations left, and would come on top."""
    gc.collect()  # a network refers to itself, so one that is done with is not freed at once
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def prefer_huge_pages() -> None:
    """Large tensors then take far fewer page faults. torch reads this at its first allocation."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an exception of its own for it."""
    said = str(error).lower() if isinstance(error, RuntimeError | OSError) else ""
    return isinstance(error, MemoryError) or any(sign in said for sign in _SIGNS)


def halving(
    run: Callable[[list[Item]], Iterator[tuple[Item, Result]]], batches: Sequence[list[Item]]
) -> Iterator[tuple[Item, Result]]:
    """Each item's result. After a batch that did not fit, none is more than half its size."""
    room = max(map(len, batches), default=0)
    for batch in batches:
        waiting = dict.fromkeys(batch)
        while part := list(waiting)[:room]:
            try:
                for item, result in run(part):
                    del waiting[item]
                    yield item, result
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                if not (room := len(part) // 2):
                    raise ConsistencyError(
                        "There is too little memory for even one prompt. Free some, shorten the prompts or lower "
                        "max_tokens, or take a smaller model or precision."
                    ) from None
