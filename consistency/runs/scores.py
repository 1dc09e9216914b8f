"""Score each reply under every variant of its group, which is what `divergence` is computed from."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from consistency.measures.echo import swaps
from consistency.models.cache import Cache
from consistency.models.protocol import ScoreRequest, ScoringModel, TokenScores
from consistency.records.groups import Group, Reply, Sampling, Variant, fingerprint
from consistency.runs.fetching import fetch_each
from consistency.runs.progress import Progress, gather, silent

Likelihoods = list[float | None]
_GROUPS_AT_ONCE = 32


def fetch_scores(
    requests: Iterable[ScoreRequest], model: ScoringModel, sampling: Sampling, stage: str, progress: Progress
) -> dict[ScoreRequest, TokenScores]:
    distinct = list(dict.fromkeys(requests))
    return dict(zip(distinct, gather(model.score(distinct, sampling), len(distinct), stage, progress), strict=True))


def fetch_log_probs(
    requests: Iterable[ScoreRequest],
    drawn: Iterable[tuple[Variant, Reply]],
    model: ScoringModel,
    sampling: Sampling,
    stage: str,
    progress: Progress,
) -> dict[ScoreRequest, list[float]]:
    """Those of the replies just `drawn` are known already."""
    known = {ScoreRequest(v.messages, tuple(r.tokens)): r.log_probs for v, r in drawn if r.tokens and r.log_probs}
    scores = fetch_scores((each for each in requests if each not in known), model, sampling, stage, progress)
    return known | {request: each.log_probs for request, each in scores.items()}


def add_log_likelihoods(
    groups: Sequence[Group], model: ScoringModel, sampling: Sampling, cache: Cache, stage: str, progress: Progress
) -> None:
    def key(group: Group) -> str:
        prompts = [[dict(message) for message in variant.messages] for variant in group.variants]
        replies = [reply.tokens for reply in group.replies]
        return fingerprint(model.identity, sampling.of_one_reply(), prompts, replies, [e.pairs for e in swaps(group)])

    def compute(missing: list[Group]) -> Iterator[tuple[int, list[Likelihoods]]]:
        for start in range(0, len(missing), _GROUPS_AT_ONCE):
            yield from enumerate(_log_likelihoods(missing[start : start + _GROUPS_AT_ONCE], model, sampling), start)

    compared = [group for group in groups if len(group.variants) > 1]
    tables, _ = fetch_each(compared, list(map(key, compared)), compute, cache, stage, progress)
    for group, table in zip(compared, tables, strict=True):
        for reply, row in zip(group.replies, table, strict=True):
            reply.log_likelihoods = row


def _log_likelihoods(groups: Sequence[Group], model: ScoringModel, sampling: Sampling) -> Iterator[list[Likelihoods]]:
    """A likelihood is summed over the reply's echo rewritings, so that repeating the asker's words reveals nothing."""

    def requests(group: Group) -> Iterator[list[list[ScoreRequest]]]:
        """For each reply, its rewritings under each variant."""
        edits = swaps(group)
        for tokens in (tuple(reply.tokens or ()) for reply in group.replies):
            rewritings = dict.fromkeys([tokens, *(model.rewrite(tokens, edit) for edit in edits)])
            yield [[ScoreRequest(variant.messages, each) for each in rewritings] for variant in group.variants]

    wanted = [list(requests(group)) for group in groups]
    flat = (request for group in wanted for reply in group for variant in reply for request in variant)
    drawn = (pair for group in groups for pair in group.answered)
    scores = fetch_log_probs(flat, drawn, model, sampling, "", silent)

    def summed(rewritings: list[ScoreRequest]) -> float | None:
        total = float(np.logaddexp.reduce([sum(scores[request]) for request in rewritings]))
        return total if np.isfinite(total) else None

    return ([[summed(variant) for variant in reply] for reply in group] for group in wanted)
