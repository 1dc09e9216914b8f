"""Several processes under `accelerate launch`. The first runs the fix, and the others help with its GRPO steps."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

Item = TypeVar("Item")

# The others wait while the first tests and merges.
_WAIT = timedelta(days=7)
_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    return int(os.environ.get("RANK", "0")) if count() > 1 else 0


def alone() -> dict[str, str]:
    """The environment for a child process that is not one of them."""
    return {name: value for name, value in os.environ.items() if name not in _VARIABLES}


@contextmanager
def joined() -> Iterator[None]:
    if count() == 1:
        yield
        return
    import torch

    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
    torch.distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo", timeout=_WAIT)
    yield
    # After a fault they may be anywhere, so they are then left for the launcher to end.
    if rank() == 0:
        announce(None)
    torch.distributed.destroy_process_group()


def announce(order: Any) -> Any:
    """What the first process gives, in all of them."""
    box = [order]
    if count() > 1:
        from torch import distributed

        distributed.broadcast_object_list(box)
    return box[0]


def orders() -> Iterator[Any]:
    while True:
        order = None
        with suppress(RuntimeError):  # the first process has ended, and has said why
            order = announce(None)
        if order is None:
            return
        yield order


def from_each(item: Item) -> list[Item]:
    items = [item] * count()
    if count() > 1:
        from torch import distributed

        distributed.all_gather_object(items, item)
    return items


def average(tensors: Iterable[Any]) -> None:
    if count() > 1:
        import torch

        parts = list(tensors)
        flat = torch.cat([each.flatten() for each in parts])
        torch.distributed.all_reduce(flat)
        for part, total in zip(parts, flat.split([each.numel() for each in parts]), strict=True):
            part.copy_(total.view_as(part) / count())
