"""The default judge. Embeddings find the sentences that bear on a claim, and an entailment model reads them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from consistency.cache import Cache
from consistency.models.local.checkpoint import Checkpoint
from consistency.readers.claims import Judgement
from consistency.readers.vectors import SentenceVectors, gist, without_digits
from consistency.records.hashing import fingerprint
from consistency.table.parsed import ParsedReply, Sentence
from consistency.targets.fetching import fetch_each
from consistency.targets.progress import Progress
from consistency.text.opposites import could_contradict, differ_only_in_notation

if TYPE_CHECKING:
    from consistency.models.local.entailment import Entailment

_NEAREST, _NEAREST_WHEN_QUICK = 6, 2
_WITH_CONTEXT = 3
_RUNNER_UP = 0.15
"""A quick reading takes the second sentence only if its cosine is within this of the first's."""
_LOOK_ALIKE = 0.75
"""Sentences on other subjects often seem to clash in one direction. From this cosine, one direction is enough."""
_LIKELY = 0.5

Pair = tuple[str, str]
"""A premise and a hypothesis."""


class _Near(NamedTuple):
    sentence: Sentence
    cosine: float


@lru_cache(maxsize=1)
def _load(spec: str, identity: str, device: str) -> "Entailment":
    from consistency.models.local.entailment import Entailment

    return Entailment(Checkpoint(spec), device)


class EntailmentJudge:
    compares_languages = False

    def __init__(self, spec: str, device: str, vectors: SentenceVectors, cache: Cache, progress: Progress) -> None:
        self._spec, self._vectors, self._cache, self._progress = spec, vectors, cache, progress
        self._device = device
        self.identity = fingerprint("entailment", Checkpoint(spec, cache=cache).identity)
        self._shares: dict[Pair, list[float]] = {}

    def can_read(self, reply: ParsedReply) -> bool:
        return reply.language == "en"

    def read(self, pairs: Sequence[tuple[str, ParsedReply]], stage: str, quick: bool = False) -> list[Judgement | None]:
        """The nearest sentence first, and the others only where that one does not state the claim."""
        readable = {reply: self.can_read(reply) for reply in {reply for _, reply in pairs}}
        self._vectors.learn(gist(sentence) for reply in readable for sentence in reply.sentences)
        self._vectors.learn(without_digits(claim) for claim, _ in pairs)
        near = [(claim, self._nearest(claim, reply, quick) if readable[reply] else []) for claim, reply in pairs]
        self._classify(((own[0].sentence.masked, claim) for claim, own in near if own), stage)
        unsettled = [(claim, own) for claim, own in near if own and not self._entails(own[0].sentence.masked, claim)]
        forward = [(each.sentence.masked, claim) for claim, own in unsettled for each in own]
        self._classify(forward, stage)
        self._classify((pair[::-1] for pair in forward if self._denies(*pair)), stage)
        judgements = [self._judgement(*each) for each in near]
        if not quick:
            judgements = self._in_context(judgements, near, [reply for _, reply in pairs], stage)
        return [each if readable[reply] else None for each, (_, reply) in zip(judgements, pairs, strict=True)]

    def _in_context(
        self, judgements: list[Judgement], near: list[tuple[str, list[_Near]]], replies: list[ParsedReply], stage: str
    ) -> list[Judgement]:
        """A claim that no sentence states alone may be stated by one with its neighbour, or with its heading."""
        passages = [
            [(passage, claim) for each in own[:_WITH_CONTEXT] for passage in _passages(each.sentence, reply)]
            if judgement.stance == "omits" or _is_doubtful(judgement, claim)
            else []
            for judgement, (claim, own), reply in zip(judgements, near, replies, strict=True)
        ]
        self._classify((pair for own in passages for pair in own), stage)
        return [
            next((Judgement("states", passage) for passage, claim in own if self._entails(passage, claim)), judgement)
            for judgement, own in zip(judgements, passages, strict=True)
        ]

    def _nearest(self, claim: str, reply: ParsedReply, quick: bool) -> list[_Near]:
        if not reply.sentences:
            return []
        vectors = self._vectors([without_digits(claim), *(gist(sentence) for sentence in reply.sentences)])
        near = list(map(_Near, reply.sentences, vectors[1:] @ vectors[0]))
        near.sort(key=lambda each: (each.sentence.masked != claim, -each.cosine))
        if quick:
            return [each for each in near[:_NEAREST_WHEN_QUICK] if each.cosine >= near[0].cosine - _RUNNER_UP]
        return near[:_NEAREST]

    def _classify(self, pairs: Iterable[Pair], stage: str) -> None:
        def compute(missing: list[Pair]) -> Iterator[tuple[int, list[float]]]:
            return _load(self._spec, self.identity, self._device).classify(missing)

        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._shares and pair[0] != pair[1]]
        keys = [fingerprint(self.identity, *pair) for pair in new]
        shares, _ = fetch_each(new, keys, compute, self._cache, stage, self._progress)
        self._shares.update(zip(new, shares, strict=True))

    def _entails(self, premise: str, claim: str) -> bool:
        return differ_only_in_notation(premise, claim) or self._shares.get((premise, claim), (0, 0))[0] > _LIKELY

    def _denies(self, premise: str, claim: str) -> bool:
        return self._shares.get((premise, claim), (0, 0))[1] > _LIKELY and not differ_only_in_notation(premise, claim)

    def _contradicts(self, near: _Near, claim: str) -> bool:
        said = near.sentence.masked
        return self._denies(said, claim) and (near.cosine >= _LOOK_ALIKE or self._denies(claim, said))

    def _judgement(self, claim: str, near: list[_Near]) -> Judgement:
        """A plain contradiction in the nearest sentence outweighs a statement in another."""
        stating = [each.sentence for each in near if self._entails(each.sentence.masked, claim)]
        denying = [each.sentence for each in near if self._contradicts(each, claim)]
        if stating and not (near[0].sentence in denying and could_contradict(near[0].sentence.masked, claim)):
            return Judgement("states", stating[0].shown)
        return Judgement("contradicts", denying[0].shown) if denying else Judgement("omits")


def _is_doubtful(judgement: Judgement, claim: str) -> bool:
    return judgement.stance == "contradicts" and not could_contradict(judgement.quote, claim)


def _passages(sentence: Sentence, reply: ParsedReply) -> Iterator[str]:
    at = reply.sentences.index(sentence)
    for first, second in pairwise(reply.sentences[max(0, at - 1) : at + 2]):
        yield f"{first.masked} {second.masked}"
    if (heading := sentence.heading.strip()) and not sentence.is_a_cell:
        yield f"{reply.mask(heading)} {sentence.masked}"
