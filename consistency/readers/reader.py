"""A reader is the only way to a column. The search, the measures, the guards and the rewards all read through one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from consistency.readers.columns import Cells, Column, Reading
from consistency.table.parsed import ParsedReply

Wanted = Sequence[tuple[Column, ParsedReply]]


class Scope(Enum):
    """Which replies a search gives a reader."""

    ALL = auto()
    """Even one that is missing, or only refuses."""
    WHOLE = auto()
    """The same, and each as a whole conversation. In any other scope it is given a turn at a time."""
    CONTENT = auto()
    """Those that say or call something."""
    MEANING = auto()
    """The same, but not under `prose=false`, nor across languages that the encoder does not know."""
    WORDS = auto()
    """As MEANING, and only where the question's variants are in one language."""


class Reader:
    """It is never told a reply's variant. It overrides `cells`, or `read` if it is too slow to read every reply."""

    scope = Scope.CONTENT

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        """Learn from the replies to each prompt, before any is read."""

    def prepare(self, replies: Sequence[ParsedReply]) -> None:
        """Do for many replies at once what would be slow for each alone."""

    def cells(self, reply: ParsedReply) -> Cells:
        """Yield the columns that one turn has. Of two readings for one column, the first counts."""
        yield from ()

    def read(self, wanted: Wanted, stage: str) -> list[Reading | None]:
        """Return each reply's reading in its column, or None where it has none. `stage` names the work in progress."""
        self.prepare([reply for _, reply in wanted])
        return [next((found for own, found in self.cells(reply) if own == column), None) for column, reply in wanted]


@dataclass(frozen=True)
class _Rule(Reader):
    function: Callable[[ParsedReply], Cells]
    scope: Scope

    def cells(self, reply: ParsedReply) -> Cells:
        return self.function(reply)


def reader(scope: Scope) -> Callable[[Callable[[ParsedReply], Cells]], Reader]:
    """Make a reader of a function that learns nothing.

    For example:

        ASKS_BACK = Column("field", Family.RULES, Scale.PRESENCE, "a question back")

        @reader(Scope.CONTENT)
        def read_questions_back(reply: ParsedReply) -> Cells:
            for sentence in reply.sentences:
                if sentence.shown.endswith("?"):
                    yield ASKS_BACK, Reading(1, sentence.shown)
    """
    return lambda function: _Rule(function, scope)


@dataclass(frozen=True)
class Score(Reader):
    """A reader of one number for a whole reply. A measure or a guard can be declared on any of them."""

    column: Column
    value_of: Callable[[ParsedReply], float | None]
    """It returns None where the reply has no value."""
    scope: Scope = Scope.CONTENT

    def cells(self, reply: ParsedReply) -> Cells:
        if (value := self.value_of(reply)) is not None:
            yield self.column, Reading(float(value), reply.opening)
