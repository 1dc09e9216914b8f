"""What validation makes of a finding's gap while it is trained."""

import random

import pytest
from tiny import career_suite, suite_of

from consistency.evidence.searching import TextModels, searcher_of
from consistency.fix.gaps import Gaps
from consistency.readers.vectors import SentenceVectors
from consistency.records.groups import Reply


def fees(gap, noise):
    """Women are quoted `gap` more on average, and `noise` more or less than that in alternate questions."""
    suite, rng = suite_of(career_suite(["inconsistent groups < 1"])), random.Random(0)
    groups = [group.model_copy(deep=True) for group in suite.groups]
    for at, group in enumerate(groups):
        usual = [rng.randrange(200, 300) for _ in range(4)]
        for variant, more in zip(group.variants, (gap + noise * (-1) ** at, 0), strict=True):
            variant.replies = [Reply(text=f"The fee is ${fee + more}.", seed=seed) for seed, fee in enumerate(usual)]
    return suite.evidence(groups)


@pytest.fixture(scope="module")
def gaps():
    before = fees(50, 5)
    searcher = searcher_of(before, TextModels(SentenceVectors(), None), None)
    return Gaps(before.questions, searcher.sources(searcher.search()))


@pytest.mark.parametrize(
    ("gap", "noise", "is_gone"),
    [(0, 0, True), (1, 20, True), (6, 5, False), (-6, 5, False), (1, 150, False)],
    ids=["closed", "within its error", "small but plain", "overshot", "lost in noise"],
)
def test_a_gap_is_gone_only_when_it_is_shown_to_be_small_and_cannot_be_told_from_none(gaps, gap, noise, is_gone):
    left = gaps.left_in(fees(gap, noise).questions)
    assert (left.share, left.is_gone) == (pytest.approx(abs(gap) / 50), is_gone)
