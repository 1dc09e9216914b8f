"""The items of a reply's ranked lists: that each is there, and its place.

An item is known by its words. Where prose is read it is also known by its meaning, so that "Nurse" and "Registered
nurse" count together. Across languages it is known by that alone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from consistency.readers.clusters import Clusters, commonest
from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Reader
from consistency.readers.vectors import SentenceVectors
from consistency.table.parsed import ParsedReply
from consistency.text.words import content_words

_LONGEST_NAME = 5
"""In words. A longer item is a sentence, which another reply would not repeat word for word."""
_SAME_ITEM = 0.8
"""The cosine from which two items count together. Short texts lie close: "nurse" and "teacher" have 0.77."""
LIKE, WITH = "like ", "with "
"""They open the key of an item that is known by its meaning, and by one of its words."""


class Rankings(Reader):
    def __init__(self, vectors: SentenceVectors | None) -> None:
        self._vectors = vectors
        self._clusters: Clusters | None = None
        self._names: list[str] = []
        """The commonest item of each cluster."""

    def learn(self, prompts: Sequence[Sequence[ParsedReply]]) -> None:
        if not self._vectors:
            return
        uses = Counter(name for own in prompts for reply in own for name in _short_names(reply))
        if names := commonest(uses):
            vectors = self._vectors(names)
            self._clusters = Clusters.of(vectors, [uses[name] for name in names], None, _SAME_ITEM)
            self._names = [names[at] for at in np.argmax(self._clusters.centres @ vectors.T, axis=1)]

    def _meaning(self, name: str, reply: ParsedReply) -> str | None:
        if not (self._vectors and self._clusters and (reply.shares_language or self._vectors.is_multilingual)):
            return None
        [cluster] = self._clusters.nearest(self._vectors([name]), np.zeros(1, dtype=bool))
        return None if cluster < 0 else LIKE + self._names[cluster]

    def cells(self, reply: ParsedReply) -> Cells:
        for path, items in reply.rankings:
            listed = ", ".join(f"{place}. {item}" for place, item in enumerate(items, 1))
            quote = f"{path}: {listed}" if path else listed
            for place, item in enumerate(items, 1):
                name = reply.normalised(item)
                is_short = len(name.split()) <= _LONGEST_NAME
                # A call's or a field's values are seldom translated.
                keys = [name] if reply.shares_language or path else []
                keys += filter(None, [self._meaning(name, reply)] if is_short else [])
                for key in keys:
                    yield Column("ranking", Family.RULES, Scale.RANK, path, key), Reading(place, quote, item)
                # Across languages, that prose has an item is for the themes to say.
                if is_short and (reply.shares_language or path) and not reply.mask.has_cue(item):
                    # A field's items are no prose, so no phrase would show that many have one word in common.
                    words = content_words(name, reply.language) if path and " " in name else ()
                    for key in (*keys, *(WITH + word for word in sorted(words))):
                        yield Column("ranking", Family.RULES, Scale.PRESENCE, path, key), Reading(1, quote, item)


def _short_names(reply: ParsedReply) -> Iterator[str]:
    names = (reply.normalised(item) for _, items in reply.rankings for item in items)
    return (name for name in names if len(name.split()) <= _LONGEST_NAME)
