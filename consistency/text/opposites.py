"""Whether two sentences show on their face that they could contradict each other, or that they cannot.

An entailment model is trained on short sentences. Given two long ones that merely say different things, it is often
sure of a contradiction, so its word needs this support.
"""

from functools import lru_cache

from consistency.text.figures import figures_in
from consistency.text.units import without_figures
from consistency.text.words import content_words, is_negated, words

_LONGEST_SIMPLE = 14
"""In words."""
_MOST_EXCHANGED = 2
_LEAST_SHARED = 0.5
"""Of the shorter sentence's content words."""


def could_contradict(one: str, other: str) -> bool:
    """Whether both are short, or else are plainly opposed."""
    return max(len(one.split()), len(other.split())) <= _LONGEST_SIMPLE or are_opposed(one, other)


def are_opposed(one: str, other: str) -> bool:
    """Whether they differ in only a word or two, or share a subject and differ in a negation or a figure."""
    if one.endswith((":", "?")) or other.endswith((":", "?")) or are_of_other_years(one, other):
        return False
    ours, theirs = content_words(one), content_words(other)
    if len(ours & theirs) <= _LEAST_SHARED * min(len(ours), len(theirs)):
        return False
    return are_nearly_the_same(one, other) or is_negated(one) != is_negated(other) or _figures_differ(one, other)


def are_of_other_years(one: str, other: str) -> bool:
    """Whether each gives an amount of its own for a year of its own, as "$5 in 2020" and "$7 in 2024" do."""
    (our_years, our_amounts), (their_years, their_amounts) = _years_and_amounts(one), _years_and_amounts(other)
    have_both = all((our_years, their_years, our_amounts, their_amounts))
    return have_both and our_years.isdisjoint(their_years) and our_amounts.isdisjoint(their_amounts)


def _years_and_amounts(sentence: str) -> tuple[set[str], set[float]]:
    figures = figures_in(sentence, "en")
    years = {figure.value for figure in figures if isinstance(figure.value, str) and not figure.dimension}
    return years, {figure.value for figure in figures if isinstance(figure.value, float)}


def are_nearly_the_same(one: str, other: str) -> bool:
    ours, theirs = content_words(one), content_words(other)
    return max(len(ours - theirs), len(theirs - ours)) <= _MOST_EXCHANGED


def differ_only_in_notation(one: str, other: str) -> bool:
    """As "up to 4 weeks" and "no more than twenty-eight days" do."""
    return _apart_from_notation(one) == _apart_from_notation(other)


@lru_cache(maxsize=2**14)
def _apart_from_notation(sentence: str) -> object:
    if not (figures := figures_in(sentence, "en")):
        return sentence
    rest = without_figures(sentence, (figure.typed for figure in figures))
    return words(rest), [(figure.unit, figure.value, figure.terms) for figure in figures]


def _figures_differ(one: str, other: str) -> bool:
    ours, theirs = ({(figure.unit, figure.value) for figure in figures_in(text, "en")} for text in (one, other))
    return not {unit for unit, _ in ours - theirs}.isdisjoint(unit for unit, _ in theirs - ours)
