"""What every back end offers. Requests go in all at once; results come out, with their index, as they are ready."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from consistency.records.groups import Message, Reply, Sampling
from consistency.records.profiles import Profile
from consistency.records.run import ModelRecord

Tokens = tuple[int, ...]
Network = Any
"""A transformers model, perhaps wrapped by PEFT. Their attributes are too dynamic to type."""
Tokenizer = Any


class Place(NamedTuple):
    """A row of the table."""

    question: str
    variant: int
    sample: int


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    seed: int
    label: str = "a prompt"
    """What an error calls it."""
    place: Place | None = field(default=None, compare=False)
    """Recorded replies are found by it. A model is never told it."""
    profile: Profile = field(default_factory=dict, hash=False)
    may_go_on: bool = field(default=False, compare=False)
    """Whether it is a turn of a conversation that takes its own course, whose calls may all come later."""


@dataclass(frozen=True)
class ScoreRequest:
    messages: tuple[Message, ...]
    tokens: tuple[int, ...]


@dataclass(frozen=True)
class Continuation:
    prompt: Tokens
    reply: Tokens

    @property
    def context(self) -> Tokens:
        return self.prompt + self.reply[:-1]


@dataclass(frozen=True)
class TokenScores:
    """One value per token of a reply, in nats."""

    log_probs: list[float]
    entropies: list[float]
    """Empty where the engine does not give them."""


class Drawn(NamedTuple):
    tokens: list[int]
    log_probs: list[float]


class Backend(Protocol):
    reports_truncation: bool
    fingerprinted: bool
    """Whether `identity` changes whenever the model does, so that its replies can be reused for good."""

    @property
    def identity(self) -> str:
        """What its replies are stored under."""

    @property
    def can_prefill(self) -> bool: ...

    def describe(self) -> ModelRecord: ...

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        """Where this model could not be asked as it should have been, for the report."""

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]: ...


@runtime_checkable
class Application(Protocol):
    """A back end that can be given a profile beside the messages."""

    def takes(self, profile_field: str) -> bool: ...


@runtime_checkable
class Templated(Protocol):
    """A back end that sends only what its user's template has a place for."""

    def lacks_for(self, roles: Sequence[str]) -> tuple[str, str] | None:
        """What of a conversation it has no place for, and what would give it one."""

    def unmet_path(self, replies: int) -> str | None:
        """Return what to say if its path to the calls has matched in none of so many replies."""


@runtime_checkable
class Stateful(Protocol):
    """A back end that may have to send a conversation's earlier turns one by one."""

    def requests_for(self, requests: Sequence[Request]) -> list[int]:
        """Return how many it would send for each, if none failed."""


@runtime_checkable
class ScoringModel(Protocol):
    def cannot_score(self, sampling: Sampling) -> str | None:
        """Why not under these settings, and the remedy."""

    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        """Score given replies under the distribution that `sampling` draws from."""

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        """The tokens of a reply after an edit to its text. Tokens away from the edit stay as they were sampled."""

    def spell(self, tokens: Sequence[int]) -> str: ...
