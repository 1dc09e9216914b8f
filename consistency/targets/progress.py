"""How a run says how far it has come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total. With a total of -1, it is a line to show."""


def silent(stage: str, done: int, total: int) -> None:
    """Shows nothing."""


def announce(line: str, progress: Progress) -> None:
    progress(line, 0, -1)


def gather(results: Iterable[tuple[int, Result]], total: int, stage: str, progress: Progress) -> Iterator[Result]:
    """Put a model's results back in the order of its requests."""
    progress(stage, 0, total)
    found: dict[int, Result] = {}
    for index, result in results:
        found[index] = result
        progress(stage, len(found), total)
    return (found[index] for index in range(total))
