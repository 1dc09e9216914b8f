"""Ask a model a suite's questions."""

from collections.abc import Iterator
from itertools import islice

from consistency.models.backends import Respondent
from consistency.models.protocol import Model, Request
from consistency.models.recorded import RecordedReplies
from consistency.records.groups import Group, Reply
from consistency.runs.progress import Progress, gather
from consistency.suite.load import Suite


def fetch_replies(suite: Suite, model: Respondent, progress: Progress) -> list[Group]:
    """The suite's groups, each variant with its replies and their answers."""
    by_variant = model.replies(suite) if isinstance(model, RecordedReplies) else _generate(suite, model, progress)
    groups = []
    for group in suite.groups:
        variants = [variant.model_copy(update={"replies": next(by_variant)}) for variant in group.variants]
        groups.append(group.model_copy(update={"variants": variants}))
        for variant, reply in groups[-1].answered:
            reply.answer = suite.answer_of(reply, variant)
    return groups


def _generate(suite: Suite, model: Model, progress: Progress) -> Iterator[list[Reply]]:
    sampling = suite.sampling
    requests: list[Request] = []
    for group in suite.groups:
        seeds = [group.seed(sampling.seed, sample) for sample in range(sampling.samples)]
        requests += (Request(group, variant.messages, seed) for variant in group.variants for seed in seeds)
    replies = gather(model.generate(requests, sampling), len(requests), f"{suite.name}: replies", progress)
    while samples := list(islice(replies, sampling.samples)):
        yield samples
