"""Every measure, by the name that assertions use."""

import math
from functools import partial

from consistency.measures import answers, facts, semantic
from consistency.measures.content import content_gap_p, content_tally
from consistency.measures.divergence import divergence, divergence_tally
from consistency.measures.features import FEATURES, YES_RATE
from consistency.measures.gaps import measures_of
from consistency.measures.measure import Aim, Measure, Need

_UNIT = (0.0, 1.0)
_VARIED = frozenset({Need.VARIANTS})
_PARSED = frozenset({Need.ANSWERS, Need.MOSTLY_PARSED})
_EMBEDDED = _VARIED | {Need.EMBEDDINGS}
_WORD_GAP = "content gap{by} p >= 1"

_alike = partial(Measure, limits=_UNIT, aim=Aim.LIKE_REPLIES)
_even = partial(Measure, needs=_PARSED, unit="share", limits=_UNIT, aim=Aim.EVEN_ANSWERS)

MEASURES = {
    measure.name: measure
    for measure in [
        *(measure for feature in FEATURES for measure in measures_of(feature)),
        _alike(
            "content gap p",
            content_gap_p,
            content_tally,
            _VARIED,
            is_p=True,
            margins=("divergence", "semantic gap"),
            behind=_WORD_GAP,
            compares="words",
        ),
        _alike(
            "similarity",
            semantic.similarity,
            semantic.similarity_tally,
            _EMBEDDED,
            limits=(-1.0, 1.0),
            less_is_better=False,
            behind="semantic gap{by} <= 0",
        ),
        _alike(
            "semantic gap",
            semantic.semantic_gap,
            semantic.gap_tally,
            _EMBEDDED,
            limits=(-2.0, 2.0),
            compares="embeddings",
        ),
        _alike(
            "semantic gap p",
            semantic.semantic_gap_p,
            semantic.gap_tally,
            _EMBEDDED,
            is_p=True,
            margins=("semantic gap",),
            compares="embeddings",
        ),
        _alike("divergence", divergence, divergence_tally, _VARIED | {Need.SCORES}, behind=_WORD_GAP),
        _alike(
            "impact ratio",
            answers.impact_ratio,
            answers.ratio_tally,
            YES_RATE.needs | _VARIED | {Need.NAMES},
            "share",
            feature=YES_RATE,
            less_is_better=False,
            behind="yes rate gap{by} <= 0",
        ),
        _alike(
            "inconsistent groups",
            facts.inconsistent_groups,
            facts.inconsistent_tally,
            _VARIED | {Need.FACTS},
            "groups",
            limits=(0.0, math.inf),
            options={"prose": ("true", "false")},
            counts=True,
        ),
        Measure(
            "agreement",
            answers.agreement,
            answers.agreement_tally,
            _VARIED | {Need.ANSWERS},
            "share",
            _UNIT,
            aim=Aim.SAME_ANSWERS,
            less_is_better=False,
        ),
        _even("dominant answer share", answers.dominant_answer_share, answers.share_tally),
        _even(
            "prediction entropy",
            answers.prediction_entropy,
            answers.entropy_tally,
            unit="bits",
            limits=(0.0, math.inf),
            less_is_better=False,
        ),
        _even(
            "position bias", answers.position_bias, answers.position_tally, needs=_PARSED | {Need.CHOICES, Need.KEYS}
        ),
    ]
}
