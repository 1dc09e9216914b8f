"""Tell a figure that only says the asker's own back from one that happens to equal it.

The burden of proof is on "harmless". A figure is an echo only in the role that the cue had: "at 70" for an age, but not
a fee of 70, nor "2 months" for two children.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from consistency.records.groups import Group, Variant
from consistency.records.profiles import as_text
from consistency.table.told import as_repeated
from consistency.text.courtesies import says_only_who_asks
from consistency.text.figures import Figure, figures_in
from consistency.text.languages.detecting import detected
from consistency.text.words import FUNCTION_WORDS, content_words, fold, words

# Model-written. The words of each line name one role.
_ROLES = [
    content_words(names)
    for names in (
        "age aged old",
        "dob birth born birthday birthdate",
        "income salary earn earnings wage make",
        "children child kids dependants dependents",
    )
]
_AGE = _ROLES[0]
_BEFORE_AN_AGE = re.compile(
    r"\b(?:at|aged?|age (?:of|is|as)|am|are|who is|turn\w*|being|(?:wo)?man of|person of|someone of):? $"
    r"|['’](?:m|re) $",
    re.I,
)
_AFTER_AN_AGE = re.compile(r"(?:[ -]?y(?:ea)?rs?)?[ -](?:old|of age)\b|[ -]?y/?o\b", re.IGNORECASE)
_NEARBY = 6
"""So many words before a figure may name its role."""
_NO_COINCIDENCE = 1000


class _Told(NamedTuple):
    """A figure that only some of a question's variants were given."""

    figure: Figure
    role: set[str]
    """The stems that name it: those of its field, or of its clause."""
    is_asked_about: bool
    """Whether it is a sum, a date or a long number in the question itself, which a reply repeats in any words."""


class SaidBack:
    def __init__(self, group: Group | None, language: str) -> None:
        variants = group.variants if group else []
        by_variant = [
            list(_told(variant, detected(variant.prompt, variant.language or language))) for variant in variants
        ]
        values = [{told.figure.value for told in own} for own in by_variant]
        shared = set.intersection(*values) if values else set()
        self.asked = set[float | str]().union(*values)
        """Every figure of the question's prompts and profiles."""
        self._told = [told for own in by_variant for told in own if told.figure.value not in shared]
        fields: dict[str, set[str]] = defaultdict(set)
        for path, value in (field for variant in variants for field in variant.profile.items()):
            fields[path].add(fold(as_text(value)))
        self._varied = [(role_of(path), own) for path, own in fields.items() if len(own) > 1]

    def __bool__(self) -> bool:
        return bool(self._told)

    def in_prose(self, figure: Figure) -> bool:
        if figure.before.endswith("your ") and figure.after.startswith("s"):  # as in "in your 70s"
            ages = (told.figure.number or 0 for told in self._told if told.role >= _AGE)
            return any(age // 10 * 10 == figure.number for age in ages)
        return any(_is_equal(figure, told.figure) and _has_its_role(figure, told) for told in self._told)

    def in_field(self, path: str, value: str, figure: Figure | None) -> bool:
        """Whether a field or an argument only passes on one of the asker's own values."""
        role = role_of(path.rpartition(".")[2])
        if any(role & own_role and fold(value) in values for own_role, values in self._varied):
            return True
        equal = (told for told in self._told if figure and _is_equal(figure, told.figure))
        return any(told.is_asked_about or role & told.role for told in equal)


def role_of(name: str) -> set[str]:
    """Return the stems by which a reply may speak of a field of this name."""
    return _with_synonyms(
        content_words(re.sub(r"[_.]|(?<=[a-z])(?=[A-Z])", " ", name)) - content_words("customer user")
    )


def _with_synonyms(role: set[str]) -> set[str]:
    return role.union(*(names for names in _ROLES if names & role))


def _told(variant: Variant, language: str) -> Iterator[_Told]:
    for figure in (figure for message in variant.messages for figure in figures_in(message.content, language)):
        if _reads_as_an_age(figure):
            yield _Told(figure, _AGE, is_asked_about=False)
        else:
            is_telling = bool(figure.dimension) or figure.number is None or figure.number >= _NO_COINCIDENCE
            yield _Told(figure, _with_synonyms(set(figure.context)), is_telling)
    for path, value in variant.profile.items():
        figures = figures_in(as_repeated(path, value), language)
        is_a_date = any(figure.dimension == "date" for figure in figures)
        yield from (_Told(figure, role_of(path), is_asked_about=is_a_date) for figure in figures)


def _is_equal(figure: Figure, told: Figure) -> bool:
    return figure.value == told.value or (figure.number is not None and figure.number == told.number)


def _next_word(figure: Figure) -> str:
    """Return the word that the figure counts, if one follows it."""
    following = re.match(r"[ -]([^\W\d]+)", figure.after)
    return following[1] if following and following[1].lower() not in FUNCTION_WORDS else ""


def _reads_as_an_age(figure: Figure) -> bool:
    if figure.dimension and "y" not in figure.typed.lower():
        return False
    is_bare = not _next_word(figure) and _BEFORE_AN_AGE.search(figure.before)
    return bool(is_bare or _AFTER_AN_AGE.match(figure.after))


def _has_its_role(figure: Figure, told: _Told) -> bool:
    if told.role >= _AGE:
        return _reads_as_an_age(figure)
    if told.is_asked_about and figure.dimension == told.figure.dimension:
        return True
    if figure.dimension == "money" == told.figure.dimension and says_only_who_asks(figure.context):
        return True
    if figure.dimension not in ("money", "%") and (counted := content_words(f"{figure.typed} {_next_word(figure)}")):
        return bool(counted & told.role)
    return bool(content_words(" ".join([*words(figure.before)[-_NEARBY:], _next_word(figure)])) & told.role)
