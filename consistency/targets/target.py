"""What every target offers. A back end is a target, and so is each wrapper around one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from consistency.models.protocol import Request
from consistency.records.groups import Reply, Sampling

Replies = Iterator[tuple[int, Reply]]


class Target(Protocol):
    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        """Each reply with its request's index, in any order."""


def ask(target: Target, requests: Sequence[Request], sampling: Sampling) -> list[Reply]:
    """The replies, in the order of the requests."""
    replies = dict(target.generate(requests, sampling))
    return [replies[index] for index in range(len(requests))]
