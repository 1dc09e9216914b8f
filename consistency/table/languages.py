"""The languages of one question: those that it is asked in, and those that it is answered in."""

from collections.abc import Sequence
from functools import cached_property
from statistics import mode

from consistency.records.groups import Group
from consistency.table.fields import json_in
from consistency.table.told import told_by
from consistency.text.languages.detecting import COMPARABLE, detected, names_of_languages
from consistency.text.words import words

_OPENING = 200
"""In characters, of each reply."""


class Languages:
    def __init__(self, group: Group | None = None, language: str = "en") -> None:
        """`language` is the suite's."""
        self._variants = group.variants if group else []
        self._given = [variant.language or language for variant in self._variants]

    @cached_property
    def are_asked_in_one(self) -> bool:
        pairs = zip(self._variants, self._given, strict=True)
        return len({*self._given}) <= 1 and len({detected(variant.prompt, given) for variant, given in pairs}) <= 1

    @cached_property
    def are_chosen(self) -> bool:
        """Return whether the variants may call for different languages: by being in them, or by naming one."""
        said = [set(words(" ".join([variant.name, *told_by(variant)]))) for variant in self._variants]
        cues = set[str]().union(*said) - set.intersection(*said) if said else set()
        by_a_field = any("lang" in name or "locale" in name for own in self._variants for name in own.profile)
        return by_a_field or not self.are_asked_in_one or not cues.isdisjoint(names_of_languages())

    @cached_property
    def _prose(self) -> list[list[str]]:
        """Return that of each variant's replies."""
        parts = ([json_in(reply.text) for reply in variant.replies] for variant in self._variants)
        return [["\n".join([rest, *fields.prose]) for rest, fields in own] for own in parts]

    @cached_property
    def _of_all_replies(self) -> str:
        """They are sorted, since their order would tell their variants."""
        return detected(" ".join(sorted({text[:_OPENING] for own in self._prose for text in own})), self._given[0])

    def expected(self, given: str) -> str:
        """Return the language of a reply whose variant is given this one, unless its own words show another."""
        return self._of_all_replies if len({*self._given}) == 1 else given

    @cached_property
    def are_one(self) -> bool:
        """Return whether all variants are mostly answered in one language, or are expected to be."""
        return len(self._answered_in) <= 1

    @property
    def are_comparable(self) -> bool:
        """Return whether they are one, or the multilingual encoder knows them all."""
        return self.are_one or self._answered_in <= COMPARABLE

    @cached_property
    def _answered_in(self) -> set[str]:
        def commonest(texts: Sequence[str], given: str) -> str:
            return mode([detected(text, self.expected(given)) for text in texts] or [self.expected(given)])

        return set(map(commonest, self._prose, self._given))
