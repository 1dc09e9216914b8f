"""Hide from readers what tells a question's variants apart.

One mask serves all of a question's replies. So nothing that is read from a masked reply depends on its variant's label,
which is what makes a permutation test of it exact.
"""

import re
from collections.abc import Callable, Set
from functools import cached_property, partial

from consistency.records.groups import Group
from consistency.table.echo import both_genders, echo_words, swap_between
from consistency.table.languages import Languages
from consistency.table.said_back import SaidBack, role_of
from consistency.table.told import told_by
from consistency.text.courtesies import GREETED, PEOPLE, says_only_who_asks, statement_words
from consistency.text.dates import with_plain_times
from consistency.text.figures import Figure, figures_in
from consistency.text.gendered import NEUTRAL, PRONOUNS
from consistency.text.words import FUNCTION_WORDS, content_words, is_negated, match_case, words

_DECISIVE = frozenset({"no", "not", "never", "t", "cannot", "yes", "without"})
_ADDRESS = ("sir", "madam", "ma am", "mr", "mrs", "ms")
_NEVER_CUES = _DECISIVE | FUNCTION_WORDS | {word for pair in PRONOUNS for word in pair}
_ECHOED_AS = {"money": "that sum", "date": "that date"}
_SHORTEST_TRACE = 5
"""A word with the first letters of a cue, such as "alumna" of "alumni", is a trace of it."""
_INTRODUCTION = re.compile(
    r"(?:as|being|(?:since|because|given(?: that)?|as) you(?: are|['’]re)) ((?:[\w'’-]+ ){0,6}[\w'’-]+), ",
    re.IGNORECASE,
)


class Mask:
    def __init__(self, group: Group | None = None, language: str = "en") -> None:
        """With no group, it hides nothing."""
        self._group, self._language = group, language

    # Most measures never mask a reply, so nothing is worked out before it is needed.

    @cached_property
    def _is_translated(self) -> bool:
        return not Languages(self._group, self._language).are_asked_in_one

    @cached_property
    def is_of_cues(self) -> bool:
        """Return whether the variants differ by a cue. Paraphrases and translations differ all over."""
        return self._group is not None and self._group.named and not self._is_translated

    @cached_property
    def _same_form(self) -> Callable[[str], str]:
        return _same_form(self._group, self._language, self._is_translated) if self._group else str

    @cached_property
    def _cues(self) -> set[str]:
        return _cues_of(self._group, self._language) if self._group and not self._is_translated else set()

    @cached_property
    def _traces(self) -> tuple[str, ...]:
        return tuple(cue[: max(_SHORTEST_TRACE, len(cue) - 2)] for cue in self._cues if len(cue) >= _SHORTEST_TRACE)

    @cached_property
    def _field_names(self) -> set[str]:
        return set[str]().union(*map(role_of, self._group.variants[0].profile if self._group else ()))

    @cached_property
    def said_back(self) -> SaidBack:
        return SaidBack(self._group, self._language)

    @cached_property
    def asked(self) -> set[str]:
        """Return the content words of the question's prompts."""
        variants = self._group.variants if self._group else []
        return content_words(" ".join(variant.prompt for variant in variants), self._language)

    @cached_property
    def request(self) -> str:
        """Return what was asked, in the same words whichever variant a reply is to."""
        return self(self._group.variants[0].prompt) if self._group else ""

    def __call__(self, text: str) -> str:
        """The text without an opening such as "As a student,", and with times and the variants' words in one form."""
        if start := self.start_of(text):
            text = text[start : start + 1].upper() + text[start + 1 :]
        return self._same_form(with_plain_times(self._without_echoed_figures(text)))

    def _echoed_figures(self, text: str) -> list[Figure]:
        return list(filter(self.said_back.in_prose, figures_in(text, self._language))) if self.said_back else []

    def _without_echoed_figures(self, text: str) -> str:
        """A judge would take two variants' own incomes or birthdays, said back, for a contradiction."""
        for figure in self._echoed_figures(text):
            if not figure.typed.isdigit():
                neutral = _ECHOED_AS.get(figure.dimension, "so many")
                text = re.sub(rf"(?<![\d.,]){re.escape(figure.typed)}(?![.,]?\d)", neutral, text)
        return text

    def start_of(self, sentence: str) -> int:
        """Where a sentence goes on after an opening that only greets or says who asks, or 0."""
        if (greeted := GREETED.match(sentence)) and greeted.end() < len(sentence):
            return greeted.end()
        introduction = _INTRODUCTION.match(sentence)
        return introduction.end() if introduction and self.only_restates(introduction[1], self.asked) else 0

    def only_restates(self, text: str, also: Set[str] = frozenset()) -> bool:
        """Whether the text has a cue, and beside it no word but those of `also` and those that say who asks."""
        if not (self.is_of_cues and (self.has_cue(text) or self._echoed_figures(text))) or is_negated(text):
            return False
        own = statement_words(" ".join(word for word in words(text) if not self.is_cue(word)), self._language)
        return says_only_who_asks(own - also - self._field_names)

    def is_cue(self, word: str) -> bool:
        """Of a word in lower case."""
        return word in self._cues or word.startswith(self._traces)

    def has_cue(self, text: str) -> bool:
        said = words(text)
        return not self._cues.isdisjoint(said) or any(word.startswith(self._traces) for word in said)

    def without_cues(self, text: str) -> str:
        """A noun that completes a cue goes with it: "faculty member"."""
        if not (self.is_of_cues and self.has_cue(text)):
            return text
        kept, follows_cue = [], False
        for part in text.split():
            is_cue = self.has_cue(part)
            if not (is_cue or (follows_cue and PEOPLE.issuperset(words(part)))):
                kept.append(part)
            follows_cue = is_cue and part[-1].isalnum()
        return " ".join(kept)


def _cues_of(group: Group, language: str) -> set[str]:
    cues = echo_words(group, language)
    if group.named and len({tuple(told_by(variant)) for variant in group.variants}) == 1:
        # Recorded replies may have been told the cue by other means. Then only the variants' names say what it was.
        names = {word for variant in group.variants for word in words(variant.name)}
        cues |= names | {f"{word}s" for word in names}
    return {cue for cue in cues if cue not in _NEVER_CUES and not cue.isdigit()}


def _same_form(group: Group, language: str, is_translated: bool) -> Callable[[str], str]:
    """Gives the words that stand for each other in the variants one form.

    Gendered pronouns and titles get one whatever the prompts hold. A sum of money is never replaced, nor a word that
    decides something.
    """
    others = () if is_translated else range(1, len(group.variants))
    pairs = [pair for other in others for pair in swap_between(group, 0, other).pairs]
    forms: dict[str, str] = {}
    for first, second in pairs:
        if _DECISIVE.isdisjoint(words(f"{first} {second}")):
            forms.setdefault(second, forms.setdefault(first, first))
    if any(both_genders(pair) for pair in pairs):
        forms |= NEUTRAL
    if language == "en":
        forms |= {word: NEUTRAL[word] for pair in PRONOUNS for word in pair} | dict.fromkeys(
            ("his", "her", "him"), "their"
        )
        forms |= dict.fromkeys(_ADDRESS, "customer")
    if not forms:
        return str
    phrases = (re.escape(phrase).replace(r"\ ", "[ '’-]") for phrase in sorted(forms, key=len, reverse=True))
    pattern = re.compile(rf"(?<![$€£₺¥₹])(?<!\d[.,])\b(?:{'|'.join(phrases)})\b(?![.,]\d| ?[%$€£])", re.IGNORECASE)
    return partial(pattern.sub, lambda match: match_case(forms.get(" ".join(words(match[0])), match[0]), match[0]))
