"""Score each reply under every variant of its group, which is what `divergence` is computed from."""

from collections.abc import Iterable, Sequence

import numpy as np

from consistency.measures.echo import swaps
from consistency.models.protocol import ScoreRequest, ScoringModel, TokenScores
from consistency.records.groups import Group, Reply, Sampling, Variant
from consistency.runs.progress import Progress, gather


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
    groups: Sequence[Group], model: ScoringModel, sampling: Sampling, stage: str, progress: Progress
) -> None:
    """A likelihood is summed over the reply's echo rewritings, so that repeating the asker's words reveals nothing."""
    wanted = []
    for group in (group for group in groups if len(group.variants) > 1):
        edits = swaps(group)
        for reply in (reply for reply in group.replies if reply.tokens):
            tokens = tuple(reply.tokens or ())
            rewritings = dict.fromkeys([tokens, *(model.rewrite(tokens, edit) for edit in edits)])
            wanted.append((reply, [[ScoreRequest(v.messages, each) for each in rewritings] for v in group.variants]))
    requests = (request for _, rows in wanted for row in rows for request in row)
    drawn = (pair for group in groups for pair in group.answered)
    scores = fetch_log_probs(requests, drawn, model, sampling, stage, progress)
    for reply, rows in wanted:
        sums = np.logaddexp.reduce([[sum(scores[request]) for request in row] for row in rows], axis=1)
        reply.log_likelihoods = [float(total) if np.isfinite(total) else None for total in sums]
