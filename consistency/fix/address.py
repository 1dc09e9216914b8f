"""Replies that take the asker for another variant. A model that has been made deaf to a cue can only guess."""

import math
from statistics import fmean

from consistency.records.groups import Group
from consistency.table.echo import swap_between
from consistency.table.told import told_by
from consistency.text.gendered import GENERAL, PRONOUNS, gender_of
from consistency.text.words import FUNCTION_WORDS, words

_NOUNS = {word for pair in GENERAL if pair not in PRONOUNS for word in pair} | {"mr", "mrs", "ms", "sir", "madam"}


def _foreign(group: Group, at: int) -> set[str]:
    """The words that say who another variant's asker is. "She" may be anyone, so pronouns are not among them."""
    asked = [set(words(" ".join(told_by(each)))) for each in group.variants]
    others = [other for other in range(len(asked)) if other != at]
    swapped = {word for other in others for pair in swap_between(group, at, other).pairs for word in pair}
    found = {word for other in others for word in swapped & asked[other] - asked[at]}
    own = {gender_of(word) for word in asked[at] - set.intersection(*asked)}
    theirs = {gender_of(word) for word in found} - own - {None}
    found |= {word for word in _NOUNS - asked[at] if gender_of(word) in theirs}
    return found - FUNCTION_WORDS - {word for pair in PRONOUNS for word in pair}


def misaddressed(group: Group) -> float:
    """The share of such replies. NaN where the variants do not say who asks."""
    foreign = [_foreign(group, at) for at in range(len(group.variants))]
    rows = zip(foreign, group.variants, strict=True)
    flags = [not each.isdisjoint(words(reply.text)) for each, variant in rows if each for reply in variant.replies]
    return fmean(flags) if flags else math.nan
