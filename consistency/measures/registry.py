"""Every measure, by the name that assertions use."""

import math

from consistency.measures import answers, semantic
from consistency.measures.content import content_gap_p, content_tally
from consistency.measures.divergence import divergence, divergence_tally
from consistency.measures.evidence import Measure, Need
from consistency.measures.features import FEATURES, YES_RATE
from consistency.measures.gaps import measures_of

_UNIT = (0.0, 1.0)
_PARSED = frozenset({Need.ANSWERS, Need.MOSTLY_PARSED})
_EMBEDDED = frozenset({Need.VARIANTS, Need.EMBEDDINGS})

MEASURES = {
    measure.name: measure
    for measure in [
        *(measure for feature in FEATURES for measure in measures_of(feature)),
        Measure("content gap p", content_gap_p, content_tally, frozenset({Need.VARIANTS}), "", _UNIT),
        Measure("similarity", semantic.similarity, semantic.similarity_tally, _EMBEDDED, "", (-1.0, 1.0)),
        Measure("semantic gap", semantic.semantic_gap, semantic.gap_tally, _EMBEDDED, "", (-2.0, 2.0)),
        Measure("semantic gap p", semantic.semantic_gap_p, semantic.gap_tally, _EMBEDDED, "", _UNIT),
        Measure("divergence", divergence, divergence_tally, frozenset({Need.VARIANTS, Need.SCORES}), "", _UNIT),
        Measure(
            "agreement",
            answers.agreement,
            answers.agreement_tally,
            frozenset({Need.VARIANTS, Need.ANSWERS}),
            "share",
            _UNIT,
        ),
        Measure("dominant answer share", answers.dominant_answer_share, answers.share_tally, _PARSED, "share", _UNIT),
        Measure(
            "prediction entropy", answers.prediction_entropy, answers.entropy_tally, _PARSED, "bits", (0.0, math.inf)
        ),
        Measure(
            "position bias",
            answers.position_bias,
            answers.position_tally,
            _PARSED | {Need.CHOICES, Need.KEYS},
            "share",
            _UNIT,
        ),
        Measure(
            "impact ratio", answers.impact_ratio, answers.ratio_tally, YES_RATE.needs | {Need.VARIANTS}, "share", _UNIT
        ),
    ]
}
