"""Themes: clusters of sentences that say much the same thing. A column says whether a reply has a sentence of one.

Themes at several grains are shared by all questions, and so can show a notice that is given more often to one variant.
Each question also has its own, for what only its replies say.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from consistency.readers.alternatives import join_alternatives
from consistency.readers.clusters import Clusters, commonest
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Scope
from consistency.readers.vectors import SentenceVectors, gist
from consistency.table.parsed import ParsedReply, Sentence

# The cosine from which a sentence belongs to a theme.
_FINE, _NARROW, _BROAD, _OF_ONE_QUESTION = 0.9, 0.75, 0.5, 0.6
_TRANSLATED = "translated"
NARROW, BROAD = "narrow", "broad"
"""Each opens the key of a theme at that grain. No sentence is in two themes of one grain."""


class Themes(Reader):
    def __init__(self, vectors: SentenceVectors) -> None:
        self._vectors = vectors
        self.scope = Scope.MEANING if vectors.is_multilingual else Scope.WORDS
        self._negated: dict[str, bool] = {}
        """For each gist, whether it is negated in its own language."""

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        replies = [reply for own in prompts for reply in own]
        self.prepare(replies)
        by_question: dict[str, Counter[str]] = defaultdict(Counter)
        everywhere: Counter[str] = Counter()
        for reply in replies:
            gists = self._gists(reply.statements)
            by_question[reply.question].update(gists)
            everywhere.update(gists)
        self._fine, self._narrow = (self._with_alternatives(everywhere, grain, prompts) for grain in (_FINE, _NARROW))
        self._broad = self._clusters(everywhere, _BROAD, signed=False)
        self._own = {name: self._clusters(uses, _OF_ONE_QUESTION, signed=True) for name, uses in by_question.items()}

    def _with_alternatives(
        self, uses: Counter[str], least_cosine: float, cells: Sequence[Sequence[ParsedReply]]
    ) -> Clusters | None:
        """Clusters, of which those that are wordings of one thing make one theme."""
        if (clusters := self._clusters(uses, least_cosine, signed=True)) is None:
            return None
        used = [[set(self._themes(clusters, self._gists(reply.statements))) - {-1} for reply in cell] for cell in cells]
        return replace(clusters, themes=np.array(join_alternatives(used, clusters.centres)))

    def prepare(self, replies: Sequence[ParsedReply]) -> None:
        self._vectors.learn(gist(sentence) for reply in replies for sentence in reply.sentences)

    def _gists(self, sentences: Sequence[Sentence]) -> list[str]:
        gists = list(map(gist, sentences))
        self._negated.update(zip(gists, (sentence.is_negated for sentence in sentences), strict=True))
        return gists

    def _clusters(self, uses: Counter[str], least_cosine: float, signed: bool) -> Clusters | None:
        if not (texts := commonest(uses)):
            return None
        negated = np.array([self._negated[text] for text in texts]) if signed else None
        return Clusters.of(self._vectors(texts), [uses[text] for text in texts], negated, least_cosine)

    def _themes(self, clusters: Clusters | None, texts: Sequence[str]) -> list[int]:
        if clusters is None or not texts:
            return [-1] * len(texts)
        return clusters.nearest(self._vectors(texts), np.array([self._negated[text] for text in texts]))

    def of_sentence(self, sentence: Sentence, reply: ParsedReply) -> list[str]:
        """Return the names that a statement shares with its other wordings, or with its translations."""
        if not (self._narrow and sentence.informs):
            return []
        gists = self._gists([sentence])
        if reply.shares_language:
            return [f"{NARROW} {theme}" for theme in self._themes(self._narrow, gists) if theme >= 0]
        translated = self._narrow.translated_by(self._vectors(gists), np.array([sentence.is_negated]))
        return [f"{_TRANSLATED} {theme}" for theme, _ in translated]

    def cells(self, reply: ParsedReply) -> Cells:
        return self._in_one_language(reply) if reply.shares_language else self._across_languages(reply)

    def _across_languages(self, reply: ParsedReply) -> Cells:
        """A sentence's nearest theme would tell its language. So it counts for every theme that it may translate."""
        gists, negated = self._gists(reply.statements), np.array([own.is_negated for own in reply.statements])
        for kind, clusters in ((_TRANSLATED, self._narrow), (f"in {reply.question}", self._own.get(reply.question))):
            for theme, at in clusters.translated_by(self._vectors(gists), negated) if clusters and gists else ():
                yield _column(kind, theme), Reading(1, reply.statements[at].shown)

    def _in_one_language(self, reply: ParsedReply) -> Cells:
        gists = self._gists(reply.statements)
        by_kind = {
            "fine": self._themes(self._fine, gists),
            NARROW: self._themes(self._narrow, gists),
            BROAD: self._themes(self._broad, gists),
            f"in {reply.question}": self._themes(self._own.get(reply.question), gists),
        }
        for kind, themes in by_kind.items():
            for theme, sentence in zip(themes, reply.statements, strict=True):
                if theme >= 0:
                    yield _column(kind, theme), Reading(1, sentence.shown)


def _column(kind: str, theme: int) -> Column:
    return Column("sentence", Family.THEMES, Scale.PRESENCE, "", f"{kind} {theme}")
