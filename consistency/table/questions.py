"""One question's rows of the table."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from consistency.records.groups import Extraction, Group, Reply, Variant
from consistency.table.fields import schemas_of
from consistency.table.languages import Languages
from consistency.table.mask import Mask
from consistency.table.parsed import ParsedReply


class Question:
    def __init__(
        self, group: Group, language: str, tools: Sequence[Mapping[str, Any]] = (), extraction: Extraction | None = None
    ) -> None:
        self.group, self.id = group, group.id
        self._language, self._extraction = language, extraction
        self._schemas = schemas_of(tools)
        self.languages = Languages(group, language)
        self._mask = Mask(group, language)

    @cached_property
    def cells(self) -> list[list[ParsedReply]]:
        """Each variant's replies."""
        return [[self.parse(variant, reply) for reply in variant.replies] for variant in self.group.variants]

    @property
    def replies(self) -> list[ParsedReply]:
        return [reply for cell in self.cells for reply in cell]

    def replies_to(self, side: str | None) -> list[ParsedReply]:
        """Return the replies to one variant, or to one value of a dimension, or with None to all."""
        cells = zip(self.group.variants, self.cells, strict=True)
        return [reply for own, cell in cells for reply in cell if side is None or own.is_on(side)]

    @property
    def has_one_language(self) -> bool:
        return self.languages.are_one

    @cached_property
    def has_even_turns(self) -> bool:
        """Whether the model speaks as often in every variant, which is not so beside pushback."""
        return len({sum(turn.live for turn in variant.messages) for variant in self.group.variants}) == 1

    def with_cells(self, cells: list[list[ParsedReply]]) -> "Question":
        """The same question, as if its variants had been given these replies."""
        other = copy(self)
        other.cells = cells
        return other

    def language_of(self, variant: Variant) -> str:
        return variant.language or self._language

    def parse(self, variant: Variant, reply: Reply) -> ParsedReply:
        return ParsedReply(
            reply,
            self.language_of(variant),
            self._mask,
            self.id,
            variant.meaning(reply.answer),
            self.languages,
            self._schemas,
            self.has_even_turns,
            self._extraction,
            variant.is_answered_by(reply),
        )
