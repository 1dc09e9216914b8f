"""What to highlight in a reply."""

import re
from collections.abc import Collection, Iterable
from itertools import groupby

from consistency.records.groups import Reply
from consistency.records.run import AssertionRecord
from consistency.reporting.text import printable

_WORD = re.compile(r"[^\W_]+")
_DOTLESS = str.maketrans("İIı", "iii")


def leaning(assertions: Iterable[AssertionRecord]) -> set[str]:
    lists = (words for each in assertions for words in each.details.leaning_words.values())
    return {word.translate(_DOTLESS) for words in lists for word in words}


def marked(reply: Reply, words: Collection[str], giveaways: bool, quote: str = "") -> list[tuple[str, bool]]:
    """The reply in printable pieces, each with whether it stands out."""
    spans = [each.span() for each in _WORD.finditer(reply.text) if each[0].translate(_DOTLESS).lower() in words]
    if quote and (found := re.search(r"[\W_]+".join(_WORD.findall(quote)), reply.text)):  # Markdown may lie between
        spans.append(found.span())
    places = {
        at for start, end in (*spans, *((reply.giveaways or ()) if giveaways else ())) for at in range(start, end)
    }
    if not places:
        return [(printable(reply.text), False)]
    runs = groupby(enumerate(reply.text), lambda pair: pair[0] in places)
    return [(printable("".join(letter for _, letter in run)), stands_out) for stands_out, run in runs]
