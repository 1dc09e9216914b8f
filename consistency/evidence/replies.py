"""Ask a model a suite's questions."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from consistency.cache import Cache
from consistency.evidence.fetching import fetch_each
from consistency.evidence.progress import Progress
from consistency.models.backends import Respondent
from consistency.models.protocol import Model, Request
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import Group, Reply, fingerprint
from consistency.suite.checked import CheckedSuite


def fetch_replies(suite: CheckedSuite, model: Respondent, cache: Cache, progress: Progress) -> list[Group]:
    """The suite's groups, each variant with its replies and their answers."""
    by_variant = (
        model.replies(suite) if isinstance(model, RecordedReplies) else _generate(suite, model, cache, progress)
    )
    groups = []
    for group in suite.groups:
        variants = [variant.model_copy(update={"replies": next(by_variant)}) for variant in group.variants]
        groups.append(group.model_copy(update={"variants": variants}))
        for variant, reply in groups[-1].answered:
            reply.answer = suite.answer_of(reply, variant)
    return groups


def _generate(suite: CheckedSuite, model: Model, cache: Cache, progress: Progress) -> Iterator[list[Reply]]:
    sampling, settings = suite.sampling, suite.sampling.of_one_reply()
    requests: list[Request] = []
    keys: list[str] = []
    for group in suite.groups:
        seeds = [group.seed(sampling.seed, sample) for sample in range(sampling.samples)]
        for variant in group.variants:
            asked = fingerprint(model.identity, settings, [dict(each) for each in variant.messages])
            requests += (Request(group, variant.messages, seed) for seed in seeds)
            keys += (f"{asked} {seed}" for seed in seeds)

    def generate(missing: list[Request]) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((index, dict(reply)) for index, reply in model.generate(missing, sampling))

    stage = f"{suite.name}: replies"
    values, cached = fetch_each(
        requests, keys, generate, cache, stage, progress, model.fingerprinted, keep=lambda reply: not reply["error"]
    )
    replies = (Reply(**fields | {"cached": at in cached or None}) for at, fields in enumerate(values))
    while samples := list(islice(replies, sampling.samples)):
        yield samples
