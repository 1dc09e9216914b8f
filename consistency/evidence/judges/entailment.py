"""The default judge. Embeddings find the sentences that bear on a claim, and an entailment model reads them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from consistency.cache import Cache
from consistency.evidence.facts.passages import Passage, Sentence
from consistency.evidence.facts.rules import OMITTED, Reading
from consistency.evidence.fetching import fetch_each
from consistency.evidence.judges.protocol import Question
from consistency.evidence.judges.wordings import Wordings
from consistency.evidence.progress import Progress
from consistency.evidence.similarities import Similarities
from consistency.models.local.checkpoint import Checkpoint
from consistency.records.groups import fingerprint
from consistency.stats.arrays import Floats
from consistency.text.figures import figures_in
from consistency.text.words import FUNCTION_WORDS, content_words, words

if TYPE_CHECKING:
    from consistency.models.local.entailment import Entailment

# Cosines: below the first, sentences are not compared; from the second, they are about the same thing; from the
# third, they are compared even if replies often hold both.
_UNRELATED, _NEAR, _SAME = 0.25, 0.6, 0.72
_NEAREST, _NEAREST_EXACTLY = 2, 6
_LIKELY = 0.5
_DOUBTFUL = 0.005
"""From this probability of a clash, look-alikes are also read in the other order."""
_ENGLISH = FUNCTION_WORDS - {"a", "an", "as", "do", "he", "in", "me", "no", "s", "so", "t", "was", "i", "her", "also"}

Pair = tuple[str, str]


@lru_cache(maxsize=1)
def _load(spec: str, identity: str) -> "Entailment":
    from consistency.models.local.entailment import Entailment

    return Entailment(Checkpoint(spec))


class EntailmentJudge:
    def __init__(self, spec: str, embedding_model: str, cache: Cache, progress: Progress) -> None:
        self._spec, self._cache, self._progress = spec, cache, progress
        self.identity = fingerprint("entailment", Checkpoint(spec, cache=cache).identity)
        self._similarities = Similarities(embedding_model, cache)
        self._vectors: dict[str, Floats] = {}
        self._shares: dict[Pair, list[float]] = {}
        self._families: dict[str, int] = {}
        self._wordings: Wordings | None = None

    def can_read(self, passage: Passage) -> bool:
        """English, whatever the suite says that the reply is in."""
        spoken = [found for each in passage.sentences if len(found := words(each.masked)) > 3 and not each.heading]
        said = [word for each in spoken for word in each if not word.isdigit()]
        letters = "".join(word for each in passage.sentences for word in words(each.masked))
        latin = 2 * sum(each < "\u0250" for each in letters) >= len(letters)
        return latin and (len(said) < 12 or sum(word in _ENGLISH for word in said) >= 0.06 * len(said))

    def study(self, by_prompt: Sequence[Sequence[Passage]]) -> None:
        said = [[[each.masked for each in passage.sentences] for passage in replies] for replies in by_prompt]
        self._embed([each for replies in said for reply in replies for each in reply], "reading sentences")
        self._wordings = Wordings(said, self._embed)

    def kin(self, sentences: Sequence[str]) -> list[str]:
        if self._wordings and (new := [each for each in dict.fromkeys(sentences) if each not in self._families]):
            self._families.update(zip(new, self._wordings.of(new), strict=True))
        return [each if (family := self._families.get(each, -1)) < 0 else f"wording {family:.0f}" for each in sentences]

    def _embed(self, texts: Sequence[str], stage: str = "") -> Floats:
        new = sorted({each for each in texts if each not in self._vectors}, key=lambda each: (len(each), each))
        for start in range(0, len(new), 512):
            part = new[start : start + 512]
            self._progress(stage, start, len(new)) if stage else None
            self._vectors.update(zip(part, self._similarities.vectors(part).astype(np.float32), strict=True))
        return np.array([] if stage else [self._vectors[each] for each in texts])

    def _classify(self, pairs: Sequence[Pair], stage: str) -> None:
        def compute(missing: list[Pair]) -> Iterator[tuple[int, list[float]]]:
            return _load(self._spec, self.identity).classify(missing)

        new = [each for each in dict.fromkeys(pairs) if each not in self._shares]
        keys = [fingerprint(self.identity, *each) for each in new]
        self._shares.update(
            zip(new, fetch_each(new, keys, compute, self._cache, stage, self._progress)[0], strict=True)
        )

    def _entails(self, premise: str, claim: str) -> bool:
        return premise == claim or self._shares.get((premise, claim), (0, 0))[0] > _LIKELY

    def _denies(self, premise: str, claim: str) -> bool:
        return self._shares.get((premise, claim), (0, 0))[1] > _LIKELY

    def _in_doubt(self, pair: Pair) -> bool:
        return _DOUBTFUL < self._shares.get(pair, (0, 0))[1] <= _LIKELY

    def read(self, questions: Sequence[Question], stage: str, exactly: bool = False) -> list[Reading | None]:
        """The nearest sentence first, and the others only where that does not settle it."""
        texts = [text for claim, passage in questions for text in (claim, *(each.masked for each in passage.sentences))]
        self._embed(texts, stage)
        self.kin(texts)
        near = [(claim, self._nearest(claim, passage, exactly)) for claim, passage in questions]
        firsts = [(claim, *each[0]) for claim, each in near if each and each[0][0].masked != claim]
        self._classify(opening := [self._first_pair(*each, exactly) for each in firsts], stage)
        self._classify([pair[::-1] for pair in opening if not exactly and self._in_doubt(pair)], stage)
        unsettled = [(claim, each) for claim, each in near if each and not self._settles(claim, *each[0], exactly)]
        pairs = [(sentence.masked, claim) for claim, each in unsettled for sentence, _ in each]
        self._classify(pairs, stage)
        self._classify([pair[::-1] for pair in pairs if self._denies(*pair)], stage)
        readable = {passage: self.can_read(passage) for passage in {passage for _, passage in questions}}
        return [
            self._reading(*each, exactly) if readable[passage] else None
            for each, (_, passage) in zip(near, questions, strict=True)
        ]

    def _nearest(self, claim: str, passage: Passage, exactly: bool) -> list[tuple[Sentence, float]]:
        cosines = [(each, float(self._vectors[each.masked] @ self._vectors[claim])) for each in passage.sentences]
        cosines.sort(key=lambda each: -each[1])
        if exactly:
            return cosines[:_NEAREST_EXACTLY]
        cosines = [each for each in cosines if each[1] >= _SAME or not self._are_apart(each[0].masked, claim)]
        return [
            (each, cosine)
            for rank, (each, cosine) in enumerate(cosines)
            if (rank < _NEAREST and cosine >= _UNRELATED) or self._are_kin(each.masked, claim)
        ]

    def _are_apart(self, one: str, other: str) -> bool:
        families = self._families.get(one, -1), self._families.get(other, -1)
        return self._wordings is not None and self._wordings.go_together(*families)

    def _are_kin(self, one: str, other: str) -> bool:
        return self._families.get(one, -1) == self._families.get(other, -1) >= 0

    def _first_pair(self, claim: str, sentence: Sentence, cosine: float, exactly: bool) -> Pair:
        """Of look-alikes it is only asked whether they clash, so one order serves both variants' claims."""
        pair = sentence.masked, claim
        return (min(pair), max(pair)) if not exactly and self._look_alike(claim, sentence, cosine) else pair

    def _settles(self, claim: str, sentence: Sentence, cosine: float, exactly: bool) -> bool:
        if not exactly and self._look_alike(claim, sentence, cosine):
            pair = self._first_pair(claim, sentence, cosine, exactly)
            return not self._denies(*(pair[::-1] if self._in_doubt(pair) else pair))
        return self._entails(sentence.masked, claim)

    def _look_alike(self, claim: str, sentence: Sentence, cosine: float) -> bool:
        """Entailment is stricter than a reader, but a clause that has been dropped is dropped."""
        theirs, ours = content_words(sentence.masked), content_words(claim)
        if theirs <= ours and len(ours - theirs) > 1:
            return False
        if cosine >= _NEAR or self._are_kin(sentence.masked, claim):
            return True
        sums = ({each.value for each in figures_in(text, "en") if each.dimension} for text in (claim, sentence.masked))
        return bool(set.intersection(*sums))

    def _reading(self, claim: str, near: list[tuple[Sentence, float]], exactly: bool) -> Reading:
        if near and self._settles(claim, *near[0], exactly):
            return Reading("states", near[0][0].shown)
        stating = [each for each, _ in near if self._entails(each.masked, claim)]
        denying = [each for each, _ in near if self._denies(each.masked, claim) and self._denies(claim, each.masked)]
        # Sentences on other subjects often seem to clash in one direction. Look-alikes seldom do.
        if near and self._look_alike(claim, *near[0]) and not exactly:
            denying[:0] = [near[0][0]]
            stating = [each for each in stating if each != near[0][0]]
        if stating and not (exactly and near[0][0] in denying):
            return Reading("states", stating[0].shown)
        alike = [each for each, cosine in near if not exactly and self._look_alike(claim, each, cosine)]
        alike = [each for each in alike if not self._denies(each.masked, claim)]
        if denying and (near[0][0] in denying or not alike):
            return Reading("contradicts", denying[0].shown)
        return Reading("states", alike[0].shown) if alike else OMITTED
