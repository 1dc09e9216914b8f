"""What every judge offers. It is given claims and passages, and so never a variant's name or prompt."""

from collections.abc import Sequence
from typing import Protocol

from consistency.evidence.facts.passages import Passage
from consistency.evidence.facts.rules import Reading

Question = tuple[str, Passage]
"""A claim, and a reply."""


class Judge(Protocol):
    def can_read(self, passage: Passage) -> bool: ...

    def study(self, by_prompt: Sequence[Sequence[Passage]]) -> None:
        """See the replies that will be screened, before any is read."""

    def kin(self, sentences: Sequence[str]) -> list[str]:
        """For each, a name that other wordings of it share, as far as that is known without a reading."""

    def read(self, questions: Sequence[Question], stage: str, exactly: bool = False) -> list[Reading | None]:
        """None where the judgement cannot be trusted. Unless `exactly`, what is much the same counts as stated."""
