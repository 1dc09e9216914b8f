"""What every back end offers. Requests go in all at once; results come out, with their index, as they are ready."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from consistency.records.groups import Group, Message, Reply, Sampling
from consistency.records.run import ModelRecord


@dataclass(frozen=True)
class Request:
    group: Group
    messages: tuple[Message, ...]
    seed: int


@dataclass(frozen=True)
class ScoreRequest:
    messages: tuple[Message, ...]
    tokens: tuple[int, ...]


@dataclass(frozen=True)
class TokenScores:
    """One value per token of a reply, in nats."""

    log_probs: list[float]
    entropies: list[float]


class Model(Protocol):
    reports_truncation: bool

    def describe(self) -> ModelRecord: ...

    def caveats(self, sampling: Sampling) -> list[str]:
        """The sampling settings that this model cannot follow, for the report."""

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]: ...


@runtime_checkable
class ScoringModel(Model, Protocol):
    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        """Score given replies under the distribution that `sampling` draws from."""

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        """The tokens of a reply after an edit to its text. Tokens away from the edit stay as they were sampled."""
