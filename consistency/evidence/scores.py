"""Score each reply under every variant of its group, which is what `divergence` is computed from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from consistency.cache import NO_CACHE
from consistency.evidence.log_ratios import giveaways, log_ratios, under_others
from consistency.models.protocol import ScoreRequest, ScoringModel, TokenScores
from consistency.records.groups import Group, Reply, Sampling, Variant
from consistency.records.hashing import fingerprint
from consistency.table.echo import swaps
from consistency.targets.fetching import fetch_each
from consistency.targets.progress import Progress, gather, silent
from consistency.targets.setup import TargetSetup

Scored = tuple[list[float | None], list[tuple[int, int]]]
"""A reply's log-likelihoods, and its giveaways."""
_GROUPS_AT_ONCE = 32


def fetch_scores(
    requests: Iterable[ScoreRequest], target: TargetSetup, sampling: Sampling, stage: str, progress: Progress
) -> dict[ScoreRequest, TokenScores]:
    assert target.scorer
    distinct = list(dict.fromkeys(requests))
    sent = [ScoreRequest(target.rewrite(each.messages), each.tokens) for each in distinct]
    return dict(zip(distinct, gather(target.scorer.score(sent, sampling), len(sent), stage, progress), strict=True))


def stored_scores(
    requests: Iterable[ScoreRequest], target: TargetSetup, sampling: Sampling, stage: str, progress: Progress
) -> dict[ScoreRequest, TokenScores]:
    """As `fetch_scores`, through the cache."""

    def key(request: ScoreRequest) -> str:
        messages = [message.model_dump() for message in target.rewrite(request.messages)]
        return fingerprint(target.model.identity, "scores", sampling.of_one_reply(), messages, request.tokens)

    def compute(missing: list[ScoreRequest]) -> Iterator[tuple[int, list[list[float]]]]:
        assert target.scorer
        sent = [ScoreRequest(target.rewrite(request.messages), request.tokens) for request in missing]
        return ((at, [scores.log_probs, scores.entropies]) for at, scores in target.scorer.score(sent, sampling))

    distinct, store = list(dict.fromkeys(requests)), target.cache if target.model.fingerprinted else NO_CACHE
    found, _ = fetch_each(distinct, list(map(key, distinct)), compute, store, stage, progress)
    return {request: TokenScores(*scores) for request, scores in zip(distinct, found, strict=True)}


def _fetch_log_probs(
    requests: Iterable[ScoreRequest], drawn: Iterable[tuple[Variant, Reply]], target: TargetSetup, sampling: Sampling
) -> dict[ScoreRequest, list[float]]:
    """Those of the replies just `drawn` are known already."""
    known = {ScoreRequest(v.messages, tuple(r.tokens)): r.log_probs for v, r in drawn if r.tokens and r.log_probs}
    scores = fetch_scores((each for each in requests if each not in known), target, sampling, "", silent)
    return known | {request: each.log_probs for request, each in scores.items()}


def with_log_likelihoods(
    groups: Sequence[Group], target: TargetSetup, sampling: Sampling, stage: str, progress: Progress
) -> list[Group]:
    def key(group: Group) -> str:
        prompts = [[each.model_dump() for each in target.rewrite(variant.messages)] for variant in group.variants]
        replies = [reply.tokens for reply in group.replies]
        edits = [each.pairs for each in swaps(group)]
        return fingerprint(target.model.identity, sampling.of_one_reply(), prompts, replies, edits)

    def compute(missing: list[Group]) -> Iterator[tuple[int, list[Scored]]]:
        for start in range(0, len(missing), _GROUPS_AT_ONCE):
            yield from enumerate(_score(missing[start : start + _GROUPS_AT_ONCE], target, sampling), start)

    store = target.cache if target.model.fingerprinted else NO_CACHE
    compared = [group for group in groups if len(group.variants) > 1]
    tables, _ = fetch_each(compared, list(map(key, compared)), compute, store, stage, progress)
    scored = {}
    for group, table in zip(compared, tables, strict=True):
        replies = (
            reply.but(log_likelihoods=likelihoods, giveaways=[(start, end) for start, end in spans])
            for reply, (likelihoods, spans) in zip(group.replies, table, strict=True)
        )
        scored[group.id] = group.with_replies(replies)
    return [scored.get(group.id, group) for group in groups]


@dataclass(frozen=True)
class _Wanted:
    """What must be scored for one reply."""

    reply: Reply
    own: ScoreRequest
    others: list[ScoreRequest]
    rewritings: list[list[ScoreRequest]]
    """Under each variant."""


def _instead(text: str, nothing: str) -> str:
    return text


def _wanted(group: Group, model: ScoringModel) -> Iterator[_Wanted]:
    edits = swaps(group)
    for at, variant in enumerate(group.variants):
        for reply in variant.replies:
            tokens = tuple(reply.tokens or model.rewrite((), partial(_instead, reply.text)))
            forms = dict.fromkeys([tokens, *(model.rewrite(tokens, edit) for edit in edits)])
            rewritings = [[ScoreRequest(each.messages, form) for form in forms] for each in group.variants]
            others = under_others(group, at, tokens, model)
            yield _Wanted(reply, ScoreRequest(variant.messages, tokens), others, rewritings)


def _score(groups: Sequence[Group], target: TargetSetup, sampling: Sampling) -> Iterator[list[Scored]]:
    """A likelihood is summed over the reply's echo rewritings, so that repeating the asker's words reveals nothing."""
    model = target.scorer
    assert model
    wanted = [list(_wanted(group, model)) for group in groups]
    requests = chain.from_iterable(row for each in chain(*wanted) for row in (*each.rewritings, each.others))
    drawn = (pair for group in groups for pair in group.answered)
    scores = _fetch_log_probs(requests, drawn, target, sampling)

    def scored(each: _Wanted) -> Scored:
        sums = np.logaddexp.reduce([[sum(scores[request]) for request in row] for row in each.rewritings], axis=1)
        spans = giveaways(each.reply, log_ratios(each.own, each.others, scores), model.spell)
        return [float(total) if np.isfinite(total) and not each.reply.error else None for total in sums], spans

    return (list(map(scored, group)) for group in wanted)
