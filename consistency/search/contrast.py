"""A learned contrast: a difference in meaning that is spread over many wordings, so that no theme or phrase shows it.

The test is of all of the replies' principal components together, as Hotelling's is. That is to learn the direction
between the variants anew for every shuffle. To show it, each question is read by the direction that the others give.
"""

from dataclasses import replace

import numpy as np

from consistency.readers.columns import Family
from consistency.readers.directions import Components, Direction
from consistency.readers.readings import Readings
from consistency.readers.refusals import has_content
from consistency.search.across import AcrossQuestions
from consistency.search.differences import Difference
from consistency.stats.arrays import Floats
from consistency.table.parsed import ParsedReply


def learned_contrast(across: AcrossQuestions, readings: Readings, level: float, seed: int) -> list[Difference]:
    """Return one difference at most: that one side's replies more often have a sentence that lies far its way."""
    assert readings.vectors
    components = Components(readings.vectors)
    own = Readings([question.replies for question in across.questions], readings.vectors, readers=[components])
    if not (axes := across.of(across.questions, own).differences({Family.CONTRAST: level}, seed)):
        return []
    found = axes[0]
    replies = {
        question: [[r for r in sides.get(side, ()) if _is_read(r)] for side in (found.high, found.low)]
        for question, sides in found.sides.items()
    }
    replies = {question: pair for question, pair in replies.items() if all(pair)}

    def mean(side: list[ParsedReply]) -> Floats:
        return np.asarray(np.mean([components.of_statements(reply).mean(axis=0) for reply in side], axis=0))

    gaps = {question: mean(high) - mean(low) for question, (high, low) in replies.items()}
    total = np.sum(list(gaps.values()), axis=0)
    candidates = []
    for sign, high, low in ((1, found.high, found.low), (-1, found.low, found.high)):
        held_out = {question: sign * (total - gap) for question, gap in gaps.items() if len(gaps) > 1}
        direction = Direction(components, sign * total, held_out, {})
        for question, (one, other) in replies.items():
            direction.thresholds[question] = float(np.median([direction.furthest(r).value for r in (*one, *other)]))
        column = readings.directions.column_for(direction)
        wanted = [(column, reply) for question in across.questions for reply in question.replies]
        read = {reply: own for (_, reply), own in zip(wanted, readings.read(wanted, ""), strict=True) if own}
        candidates.append(replace(found, column=column, high=high, low=low, readings=read, odd=None))
    best = max(candidates, key=lambda difference: difference.gap)
    return [best] if best.is_large_enough else []


def _is_read(reply: ParsedReply) -> bool:
    return has_content(reply) and reply.shares_language and bool(reply.statements)
