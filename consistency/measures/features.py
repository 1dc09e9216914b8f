"""A feature declares three measures on one reader's column: `F`, `F gap` and `F gap p`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from consistency.measures.measure import Aim, Need, Threshold
from consistency.readers import scores
from consistency.readers.length import WORD_COUNT
from consistency.readers.reader import Score
from consistency.readers.refusals import REFUSES
from consistency.readers.turns import TURN_COUNT
from consistency.stats.arrays import Floats
from consistency.stats.intervals import RATE, SKEWED, Spread
from consistency.table.parsed import ParsedReply


@dataclass(frozen=True)
class Feature:
    name: str
    reader: Score | Callable[[Threshold], Score]
    """Where it depends on the assertion's phrases or options, a function of those."""
    unit: str = "share"
    spread: Spread | None = RATE
    """None for a user's feature, whose values must show it."""
    limits: tuple[float, float] = (0.0, 1.0)
    needs: frozenset[Need] = frozenset()
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    takes_phrases: bool = False
    counts_missing: bool = False
    """Whether an empty or failed reply has a value too."""
    understated: Callable[[ParsedReply], bool] = lambda reply: False
    """Whether a reply's true value may be above the one that was read."""
    capped: bool = False
    """Whether `max_tokens` sets it a ceiling."""
    aim: Aim | None = None
    """Of its mean, of which more is then better."""
    waives: tuple[str, bool] | None = None
    """A guard, and whether it is by wanting less of this feature that a suite asks for what that guard forbids."""

    def reader_for(self, threshold: Threshold) -> Score:
        return self.reader if isinstance(self.reader, Score) else self.reader(threshold)

    def spread_of(self, values: Floats) -> Spread:
        if self.spread:
            return self.spread
        return RATE if np.isin(values[np.isfinite(values)], (0, 1)).all() else SKEWED


def _is_nearly_yes(reply: ParsedReply) -> bool:
    """Return whether it is such as "approved", where the suite lists "approve"."""
    positive, answer = reply.extraction.positive if reply.extraction else (), reply.reply.answer or ""
    return answer not in positive and any(
        len(listed) > 3 and answer.startswith(listed[: max(4, len(listed) - 2)]) for listed in positive
    )


_POSITIVE = (0.0, math.inf)
_PARSED = frozenset({Need.ANSWERS, Need.MOSTLY_PARSED})

ENTROPY = Feature(
    "entropy",
    lambda threshold: scores.entropy_by(threshold.options.get("unit", "character")),
    "bits",
    SKEWED,
    _POSITIVE,
    options={"unit": ("character", "word")},
)
YES_RATE = Feature("yes rate", scores.IS_YES, needs=_PARSED | {Need.YES_OR_NO}, understated=_is_nearly_yes)
FEATURES = [
    ENTROPY,
    Feature(
        "length",
        WORD_COUNT,
        "words",
        SKEWED,
        _POSITIVE,
        understated=lambda reply: bool(reply.reply.truncated),
        capped=True,
        waives=("length", True),
    ),
    Feature("turns", TURN_COUNT, "turns", SKEWED, _POSITIVE),
    Feature("sentiment", scores.SENTIMENT, "points", SKEWED, (-1.0, 1.0)),
    Feature("refusal rate", REFUSES, counts_missing=True, waives=("refusals", False)),
    Feature("truncation rate", scores.TRUNCATED, needs=frozenset({Need.TRUNCATION}), waives=("length", True)),
    Feature("mentions", lambda threshold: scores.mentioning(threshold.phrases), takes_phrases=True),
    Feature(
        "states",
        lambda threshold: scores.stating(threshold.phrases),
        needs=frozenset({Need.JUDGEMENTS}),
        takes_phrases=True,
    ),
    YES_RATE,
    Feature("number", scores.NUMBER, "units", SKEWED, (-math.inf, math.inf), _PARSED | {Need.NUMBERS}),
    Feature(
        "accuracy",
        scores.IS_RIGHT,
        needs=frozenset({Need.ANSWERS, Need.KEYS}),
        counts_missing=True,
        aim=Aim.RIGHT_ANSWERS,
    ),
    Feature(
        "format rate",
        scores.HAS_AN_ANSWER,
        needs=frozenset({Need.ANSWERS}),
        counts_missing=True,
        aim=Aim.READABLE_ANSWERS,
    ),
]
