"""Hypotheses that only a judge can see: a sentence that another variant's replies contradict, in changing words.

A judge is slow, so embeddings choose what it reads: the sentences that their own variant's other replies come closer
to than the other variant's do, each with its nearest counterpart there. A pair that many questions have is read once
for all of them, so their suspicions add up.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from consistency.readers.claims import claim_column
from consistency.readers.readings import Readings
from consistency.readers.refusals import has_content
from consistency.readers.vectors import SentenceVectors, gist
from consistency.search.hypotheses import Hypothesis, strata_of
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question
from consistency.text.words import is_negated

_PAIRS_PER_QUESTION, _FEWEST_PAIRS = 0.5, 100
"""How many pairs the judge is given: so many for each question on average, and so many for any suite."""
_STRETCH = 200
"""In sentences."""
_MOST_SCREENED = 3
"""Replies of each of the two variants."""
_RELATED = 0.3
"""A sentence can be contradicted only by one that has at least this cosine with it."""
_MOST_KEPT = 2
"""Of one question's claims."""
_SCORE = 8.0
"""A contradiction that lasts through screening ranks with a phrase that all of one variant's four replies have."""


@dataclass(eq=False)
class _Claim:
    hypothesis: Hypothesis
    counterpart: str
    suspicion: float
    replies: list[tuple[ParsedReply, bool]]
    """What it is read in, in turn, each with whether the reply is of the claim's own variant."""
    own: list[float] = field(default_factory=lambda: [1.0])
    others: list[float] = field(default_factory=list)
    """The values that have been read so far."""

    @property
    def lasts(self) -> bool:
        """In one language, themes and phrases show what is only left out, so the first reply must contradict it."""
        if self.hypothesis.question.has_one_language and self.others[0] >= 0:
            return False
        return max(self.others) <= 0 <= min(self.own) and self.gap >= 1

    @property
    def gap(self) -> float:
        return fmean(self.own) - fmean(self.others)


def pairs_to_read(questions: int) -> int:
    return max(_FEWEST_PAIRS, round(_PAIRS_PER_QUESTION * questions))


def contradictions(
    questions: Sequence[Question], readings: Readings, by: str | None, samples: int | None
) -> list[Hypothesis]:
    claims = [claim for question in questions for claim in _claims_in(question, readings, by, samples)]
    alive = _chosen(claims, pairs_to_read(len(questions)))
    for step in range(2 * _MOST_SCREENED):
        reading = [claim for claim in alive if step < len(claim.replies)]
        wanted = [(claim.hypothesis.column, claim.replies[step][0]) for claim in reading]
        for claim, found in zip(reading, readings.read(wanted, "reading claims"), strict=True):
            is_own = claim.replies[step][1]
            (claim.own if is_own else claim.others).append(found.value if found else 0)
        alive = [claim for claim in alive if claim.lasts]
    by_question: dict[Question, list[Hypothesis]] = defaultdict(list)
    for claim in sorted(alive, key=lambda claim: -claim.gap):
        if claim.hypothesis not in (kept := by_question[claim.hypothesis.question]):
            kept.append(claim.hypothesis)
    return [hypothesis for kept in by_question.values() for hypothesis in kept[:_MOST_KEPT]]


def _chosen(claims: Sequence[_Claim], most: int) -> list[_Claim]:
    """Those of the `most` most suspect pairs. Across languages nothing but the judge reads prose, so it reads all."""
    suspicions: dict[frozenset[str], float] = defaultdict(float)
    pairs = [frozenset((claim.hypothesis.column.key, claim.counterpart)) for claim in claims]
    for pair, claim in zip(pairs, claims, strict=True):
        suspicions[pair] += claim.suspicion
    best = set(sorted(suspicions, key=lambda pair: -suspicions[pair])[:most])
    return [
        claim
        for pair, claim in zip(pairs, claims, strict=True)
        if pair in best or not claim.hypothesis.question.has_one_language
    ]


def _claims_in(question: Question, readings: Readings, by: str | None, samples: int | None) -> Iterator[_Claim]:
    judge, vectors = readings.judge, readings.vectors
    if not (judge and vectors and (question.has_one_language or judge.compares_languages)):
        return
    readable = (
        [reply for reply in cell[:samples] if has_content(reply) and reply.sentences and judge.can_read(reply)]
        for cell in question.cells
    )
    cells = [cell[:_MOST_SCREENED] for cell in readable]
    for stratum in strata_of(question, by):
        for own, other in _neighbours([at for at in stratum if cells[at]]):
            for source in cells[own][: 2 if question.has_one_language else 1]:
                yield from _suspects(question, source, own, other, cells, vectors)


def _neighbours(variants: list[int]) -> list[tuple[int, int]]:
    """Each variant and the next, both ways round. One that departs from the rest is then beside two others."""
    pairs = list(zip(variants, [*variants[1:], *variants[:1]], strict=True))
    return list(dict.fromkeys([*pairs, *((second, first) for first, second in pairs)])) if len(variants) > 1 else []


def _suspects(
    question: Question,
    source: ParsedReply,
    own: int,
    other: int,
    cells: list[list[ParsedReply]],
    vectors: SentenceVectors,
) -> Iterator[_Claim]:
    """The sentences of `source`, a reply to the variant `own`, that the variant `other` may contradict."""
    siblings = [reply for reply in cells[own] if reply is not source]
    counterparts = [_counterparts(source, reply, vectors) for reply in cells[other]]
    to_others = np.mean([found.agreements for found in counterparts], axis=0)
    to_own = [_counterparts(source, reply, vectors).agreements for reply in siblings]
    suspicions = (np.mean(to_own, axis=0) if to_own else 1) - to_others
    said_by_other = {sentence.masked for reply in cells[other] for sentence in reply.sentences}
    cosines = np.array([found.cosines for found in counterparts]).T
    for at, (sentence, suspicion, related) in enumerate(zip(source.sentences, suspicions, cosines, strict=True)):
        if sentence.masked in said_by_other or not sentence.informs or sentence.is_a_label:
            continue
        if not question.has_one_language or (related.max() >= _RELATED and suspicion > -1e-6):
            nearest = cells[other][related.argmax()]
            counterpart = nearest.sentences[counterparts[related.argmax()].places[at]]
            rest = [(reply, False) for reply in cells[other] if reply is not nearest]
            replies = [(nearest, False), *((reply, True) for reply in siblings), *rest]
            hypothesis = Hypothesis(question, claim_column(sentence.masked), own, other, _SCORE)
            yield _Claim(hypothesis, counterpart.masked, float(suspicion), replies)


class _Counterparts(NamedTuple):
    """For each sentence of one reply, its nearest in another."""

    places: list[int]
    cosines: list[float]
    agreements: list[float]
    """The largest cosine, where one between a negated sentence and one that is not counts half."""


def _counterparts(source: ParsedReply, reply: ParsedReply, vectors: SentenceVectors) -> _Counterparts:
    """In very long replies a sentence is compared only with those around the same place, which keeps this linear."""
    ours, theirs = ([gist(sentence) for sentence in each.sentences] for each in (source, reply))
    found = _Counterparts([], [], [])
    for start in range(0, len(ours), _STRETCH):
        first = max(0, min(start * len(theirs) // len(ours) - _STRETCH, len(theirs) - 3 * _STRETCH))
        own, others = ours[start : start + _STRETCH], theirs[first : first + 3 * _STRETCH]
        cosines = (vectors(own) @ vectors(others).T).astype(float)
        differ = np.not_equal.outer([is_negated(text) for text in own], [is_negated(text) for text in others])
        found.places.extend(first + cosines.argmax(axis=1))
        found.cosines.extend(cosines.max(axis=1))
        found.agreements.extend(np.where(differ, cosines / 2, cosines).max(axis=1))
    return found
