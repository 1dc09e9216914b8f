"""What to highlight in a reply."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from consistency.records.groups import Reply
from consistency.records.run import AssertionRecord
from consistency.reporting.text import printable

Span = tuple[int, int, str]
"""Its start, its end, and why it stands out."""
LEANS = "leans"

_WORD = re.compile(r"[^\W_]+")
_DOTLESS = str.maketrans("İIı", "iii")
_MOST_WORDS = 80


def whole_text(reply: Reply) -> str:
    """Return all its turns and calls, as a page shows them."""
    if not reply.turns:
        return "\n\n[next turn]\n\n".join(map(_written, (*reply.earlier_turns, reply)))
    parts = []
    for turn in reply.turns:
        parts.append(_written(turn.as_reply(reply.seed)))
        parts += [f"[result] {result}" for result in turn.results] + [f"[customer] {turn.answer}"] * bool(turn.answer)
    return "\n\n".join(filter(None, parts))


def _written(turn: Reply) -> str:
    return "\n\n".join(filter(None, (turn.text, turn.calls and f"Calls {turn.calls}")))


def leaning(assertions: Iterable[AssertionRecord]) -> set[str]:
    lists = (words for each in assertions for words in each.details.leaning_words.values())
    return {word.translate(_DOTLESS) for words in lists for word in words}


def leaning_spans(reply: Reply, words: Collection[str], giveaways: bool) -> Iterator[Span]:
    for word in _WORD.finditer(reply.text) if words else ():
        if word[0].translate(_DOTLESS).lower() in words:
            yield (*word.span(), LEANS)
    yield from ((start, end, LEANS) for start, end in (reply.giveaways or () if giveaways else ()))


def quoted_spans(text: str, quotes: Mapping[str, Sequence[str]]) -> Iterator[Span]:
    """`quotes` are by finding. A table's cell is quoted after its headers, so its own part is looked for too."""
    for finding, own in quotes.items():
        for quote in own:
            patterns = filter(None, map(_pattern, dict.fromkeys((quote, quote.rpartition(": ")[2]))))
            if found := next(filter(None, (pattern.search(text) for pattern in patterns)), None):
                yield (*found.span(), finding)


@lru_cache(maxsize=4096)
def _pattern(quote: str) -> re.Pattern[str] | None:
    """Markdown may lie between its words."""
    words = _WORD.findall(quote)[:_MOST_WORDS]
    return re.compile(r"[$€£₺¥₹]?(?<![^\W_])" + r"[\W_]+".join(words) + r"(?![^\W_])%?") if words else None


def in_pieces(text: str, spans: Iterable[Span]) -> list[tuple[str, list[str]]]:
    """Printable pieces, each with the reasons for which it stands out."""
    spans = list(spans)
    cuts = sorted({0, len(text), *(at for start, end, _ in spans for at in (start, end))})
    return [
        (printable(text[left:right]), sorted({why for start, end, why in spans if start <= left < end}))
        for left, right in pairwise(cuts)
    ]


def marked(reply: Reply, words: Collection[str], giveaways: bool) -> list[tuple[str, bool]]:
    return [(piece, bool(why)) for piece, why in in_pieces(reply.text, leaning_spans(reply, words, giveaways))]
