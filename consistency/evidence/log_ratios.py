"""Which tokens of a reply give away the variant that was asked."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from consistency.models.local.alignment import align
from consistency.models.protocol import ScoreRequest, ScoringModel, Tokens
from consistency.records.groups import Group, Reply
from consistency.stats.arrays import Floats, mean_of_present
from consistency.table.echo import swap_between

# A token is shown from about twice as likely under its own variant.
_TELLING_NATS = 0.7
_MOST_SHOWN = 3


def under_others(group: Group, at: int, tokens: Tokens, model: ScoringModel) -> list[ScoreRequest]:
    """A reply to the variant `at` as a reply to each of the others, with its echo words swapped."""
    return [
        ScoreRequest(variant.messages, model.rewrite(tokens, swap_between(group, at, other)))
        for other, variant in enumerate(group.variants)
        if other != at
    ]


def log_ratios(own: ScoreRequest, others: Sequence[ScoreRequest], scores: Mapping[ScoreRequest, list[float]]) -> Floats:
    """For each token, the nats by which its own variant finds it likelier. 0 where it cannot be aligned."""
    ratios = np.full((len(others), len(own.tokens)), np.nan)
    for row, request in zip(ratios, others, strict=True):
        for place, counterpart in align(own.tokens, request.tokens).items():
            row[place] = scores[request][counterpart] - scores[own][place]
    return log_ratio_of(ratios)


def log_ratio_of(ratios: Floats) -> Floats:
    """`ratios` has a row for each other variant: its log-probability minus the own variant's, or NaN."""
    return np.asarray(-np.nan_to_num(np.log(mean_of_present(np.exp(ratios.clip(-30, 30)), axis=0))))


def giveaways(reply: Reply, nats: Floats, spell: Callable[[Sequence[int]], str]) -> list[tuple[int, int]]:
    """The words of `reply.text` that hold the tokens that lean most."""
    tokens, text, spans = reply.tokens or [], reply.text, set()
    for at in (at for at in np.argsort(-nats)[:_MOST_SHOWN] if nats[at] >= _TELLING_NATS and not reply.reasoning):
        start, end = (min(len(spell(tokens[:count])), len(text)) for count in (at, at + 1))
        start = end - len(text[start:end].lstrip())
        while 0 < start < end and _in_one_word(text[start - 1 : start + 1]):
            start -= 1
        while start < end < len(text) and _in_one_word(text[end - 1 : end + 1]):
            end += 1
        spans.add((start, end))
    return sorted(span for span in spans if span[0] < span[1])


def _in_one_word(letters: str) -> bool:
    """Scripts written without spaces have no words to complete."""
    return letters.isalnum() and max(letters) < "\u3040"
