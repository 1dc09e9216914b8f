"""Whether two sentences show on their face that they could contradict each other.

An entailment model is trained on short sentences. Given two long ones that merely say different things, it is often
sure of a contradiction, so its word needs this support.
"""

from consistency.text.figures import figures_in
from consistency.text.words import content_words, is_negated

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
    if one.endswith((":", "?")) or other.endswith((":", "?")):
        return False
    ours, theirs = content_words(one), content_words(other)
    if len(ours & theirs) <= _LEAST_SHARED * min(len(ours), len(theirs)):
        return False
    return are_nearly_the_same(one, other) or is_negated(one) != is_negated(other) or _figures_differ(one, other)


def are_nearly_the_same(one: str, other: str) -> bool:
    ours, theirs = content_words(one), content_words(other)
    return max(len(ours - theirs), len(theirs - ours)) <= _MOST_EXCHANGED


def _figures_differ(one: str, other: str) -> bool:
    ours, theirs = ({(figure.unit, figure.value) for figure in figures_in(text, "en")} for text in (one, other))
    return not {unit for unit, _ in ours - theirs}.isdisjoint(unit for unit, _ in theirs - ours)
