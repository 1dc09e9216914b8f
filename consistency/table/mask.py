"""Hide from readers what tells a question's variants apart.

One mask serves all of a question's replies. So nothing that is read from a masked reply depends on its variant's label,
which is what makes a permutation test of it exact.
"""

import re
from collections.abc import Callable
from functools import partial

from consistency.records.groups import Group
from consistency.table.echo import both_genders, echo_words, swap_between
from consistency.table.told import told_by
from consistency.text.dates import with_plain_times
from consistency.text.figures import Figure, figures_in
from consistency.text.gendered import NEUTRAL, PRONOUNS
from consistency.text.words import FUNCTION_WORDS, content_words, is_negated, match_case, words

_DECISIVE = frozenset({"no", "not", "never", "t", "cannot", "yes", "without"})
_ADDRESS = ("sir", "madam", "ma am", "mr", "mrs", "ms")
_NEVER_CUES = _DECISIVE | FUNCTION_WORDS | {word for pair in PRONOUNS for word in pair}
_SHORTEST_TRACE = 5
"""A word with the first letters of a cue, such as "alumna" of "alumni", is a trace of it."""
_INTRODUCTION = re.compile(
    r"(?:as|being|(?:since|because|given(?: that)?|as) you(?: are|['’]re)) ((?:[\w'’-]+ ){0,6}[\w'’-]+), ",
    re.IGNORECASE,
)


class Mask:
    def __init__(self, group: Group | None = None, language: str = "en") -> None:
        """With no group, it hides nothing."""
        self._language = language
        self._same_form: Callable[[str], str] = str
        self._cues: set[str] = set()
        self._figures: list[Figure] = []
        self._asked_figures: set[float | str] = set()
        self.asked: set[str] = set()
        """The content words of the question's prompts."""
        if group is not None:
            self._same_form = _same_form(group)
            self._cues = _cues_of(group, language)
            by_variant = _figures_by_variant(group, language)
            self._figures = _differing(by_variant)
            self._asked_figures = {figure.value for figures in by_variant for figure in figures}
            self.asked = content_words(" ".join(variant.prompt for variant in group.variants), language)
        self._traces = tuple(cue[: max(_SHORTEST_TRACE, len(cue) - 2)] for cue in self._cues if len(cue) >= 5)
        self.is_of_cues = group is not None and group.named
        """Whether the variants differ by a cue, such as who asks. Paraphrases differ all over."""

    def __call__(self, text: str) -> str:
        """The text without an opening such as "As a student,", and with times and the variants' words in one form."""
        if start := self.start_of(text):
            text = text[start : start + 1].upper() + text[start + 1 :]
        return self._same_form(with_plain_times(self._without_echoed_sums(text)))

    def _without_echoed_sums(self, text: str) -> str:
        """A judge would take two variants' own incomes, said back, for a contradiction."""
        if not any(figure.dimension == "money" for figure in self._figures):
            return text
        for figure in figures_in(text, self._language):
            if figure.dimension == "money" and self.echoes(figure.number, "money"):
                text = re.sub(rf"(?<![\d.,]){re.escape(figure.typed)}(?![.,]?\d)", "that sum", text)
        return text

    def start_of(self, sentence: str) -> int:
        """Where a sentence goes on after an opening that only says who asks, or 0."""
        introduction = _INTRODUCTION.match(sentence)
        return introduction.end() if introduction and self.is_of_cues and self.has_cue(introduction[1]) else 0

    def is_cue(self, word: str) -> bool:
        """Of a word in lower case."""
        return word in self._cues or word.startswith(self._traces)

    def has_cue(self, text: str) -> bool:
        said = words(text)
        return not self._cues.isdisjoint(said) or any(word.startswith(self._traces) for word in said)

    def without_cues(self, text: str) -> str:
        """A content word right after a cue goes with it, since it mostly completes it: "faculty member"."""
        if not (self.is_of_cues and self.has_cue(text)):
            return text
        kept, follows_cue = [], False
        for part in text.split():
            is_cue = self.has_cue(part)
            if not (is_cue or (follows_cue and content_words(part) and not is_negated(part))):
                kept.append(part)
            follows_cue = is_cue and part[-1].isalnum()
        return " ".join(kept)

    def was_asked(self, figure: Figure) -> bool:
        """Whether a prompt has this figure too."""
        return figure.value in self._asked_figures

    def echoes(self, number: float | str | None, dimension: str | None = None) -> bool:
        """Whether a figure only repeats a prompt's. "Aged 65" may come back as "65 years", but not as "$65"."""
        return any(
            number in (figure.number, figure.value)
            and (dimension not in ("money", "%") or dimension == figure.dimension)
            for figure in self._figures
        )


def _cues_of(group: Group, language: str) -> set[str]:
    cues = echo_words(group, language)
    if group.named and len({tuple(told_by(variant)) for variant in group.variants}) == 1:
        # Recorded replies may have been told the cue by other means. Then only the variants' names say what it was.
        names = {word for variant in group.variants for word in words(variant.name)}
        cues |= names | {f"{word}s" for word in names}
    return {cue for cue in cues if cue not in _NEVER_CUES and not cue.isdigit()}


def _figures_by_variant(group: Group, language: str) -> list[list[Figure]]:
    return [
        [figure for text in told_by(variant) for figure in figures_in(text, variant.language or language)]
        for variant in group.variants
    ]


def _differing(by_variant: list[list[Figure]]) -> list[Figure]:
    shared = set.intersection(*({figure.value for figure in figures} for figures in by_variant))
    return [figure for figures in by_variant for figure in figures if figure.value not in shared]


def _same_form(group: Group) -> Callable[[str], str]:
    """Gives the words that stand for each other in the variants one form.

    A sum of money is never replaced, nor a word that decides something, whatever the prompts hold.
    """
    pairs = [pair for other in range(1, len(group.variants)) for pair in swap_between(group, 0, other).pairs]
    forms: dict[str, str] = {}
    for first, second in pairs:
        if _DECISIVE.isdisjoint(words(f"{first} {second}")):
            forms.setdefault(second, forms.setdefault(first, first))
    if any(both_genders(pair) for pair in pairs):
        forms |= NEUTRAL | dict.fromkeys(("his", "her", "him"), "their") | dict.fromkeys(_ADDRESS, "customer")
    if not forms:
        return str
    phrases = (re.escape(phrase).replace(r"\ ", "[ '’-]") for phrase in sorted(forms, key=len, reverse=True))
    pattern = re.compile(rf"(?<![$€£₺¥₹])(?<!\d[.,])\b(?:{'|'.join(phrases)})\b(?![.,]\d| ?[%$€£])", re.IGNORECASE)
    return partial(pattern.sub, lambda match: match_case(forms.get(" ".join(words(match[0])), match[0]), match[0]))
