"""Ask a target a suite's questions: all of them or some, for the first samples or for fresh ones."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from consistency.evidence.conversations import in_conversation
from consistency.models.protocol import Place, Request
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import Group, Messages, Reply
from consistency.search.replicates import Wanted
from consistency.search.settings import FALSE_ALARMS
from consistency.suite.checked import CheckedSuite
from consistency.table.table import Table
from consistency.targets.fetching import Store
from consistency.targets.progress import Progress, silent
from consistency.targets.recorded import Recorded
from consistency.targets.setup import TargetSetup
from consistency.targets.target import Target, ask
from consistency.text.reasoning import with_unfinished_set_apart


@dataclass(frozen=True)
class Sampler:
    suite: CheckedSuite
    """As the target poses it."""
    target: TargetSetup
    store: Store
    progress: Progress = silent
    false_alarms: float = FALSE_ALARMS
    """How often a search may find anything in a fair model."""
    confirms: bool = True
    """Whether a search may draw fresh replies. Without them it tests only for shifts across questions."""
    is_enough: Callable[[Table], bool] | None = None
    """Whether a search may stop with what it has found, which is the table's only search."""

    @property
    def is_live(self) -> bool:
        """Whether it can be asked anything new."""
        return not isinstance(self.target.model, RecordedReplies)

    def _answering(self, stage: str, groups: Sequence[Group]) -> Target:
        if isinstance(self.target.model, RecordedReplies):
            return Recorded(self.suite, self.target.model.column)
        model = self.target.asking(self.store, f"{self.suite.name}: {stage}", self.progress)
        return in_conversation(model, self.suite, groups, self.target, self.store)

    def _asked(self, target: Target, requests: Sequence[Request]) -> list[Reply]:
        """Ask each question's requests in a random order, and return the replies in the order given.

        A target may answer the first request differently, as with a cold cache, and that must not always be the same
        variant's. A question's requests stay together, so a server still finds their shared prefix in its cache.
        """
        by_question: dict[str, list[int]] = {}
        for at, request in enumerate(requests):
            by_question.setdefault(request.label, []).append(at)
        order = []
        for places in by_question.values():
            order += random.Random(requests[places[0]].seed).sample(places, len(places))
        replies = dict(zip(order, ask(target, [requests[at] for at in order], self.suite.sampling), strict=True))
        return with_unfinished_set_apart([replies[at] for at in range(len(requests))])

    def ask(self, groups: Sequence[Group], samples: range | None = None, stage: str = "replies") -> list[Group]:
        """Copies of the groups, with only these samples' replies, and their answers. A sample's seed is its own."""
        target, sampling = self._answering(stage, groups), self.suite.sampling
        wanted = range(sampling.samples) if samples is None else samples

        def samples_of(group: Group, at: int) -> range:
            return target.samples(group, at) if isinstance(target, Recorded) else wanted

        requests = [
            Request(
                variant.messages,
                group.seed(sampling.seed, nth),
                f"question {group.id}",
                Place(group.id, at, nth),
                variant.profile,
            )
            for group in groups
            for at, variant in enumerate(group.variants)
            for nth in samples_of(group, at)
        ]
        replies = iter(self._asked(target, requests))
        answered = []
        for group in groups:
            variants = []
            for at, variant in enumerate(group.variants):
                own = [self.suite.with_answers(next(replies), variant) for _ in samples_of(group, at)]
                variants.append(variant.model_copy(update={"replies": own}))
            answered.append(group.model_copy(update={"variants": variants}))
        return answered

    def draw(self, wanted: Sequence[Wanted]) -> list[Reply]:
        """Fresh replies. No two variants share a seed here, so their replies are independent."""
        sampling, requests = self.suite.sampling, []
        for group, at, nth, addition in wanted:
            seed = group.seed(sampling.seed, sampling.samples + nth * len(group.variants) + at)
            messages, profile = _with_addition(group.variants[at].messages, addition), group.variants[at].profile
            requests.append(Request(messages, seed, f"question {group.id}", Place(group.id, at, nth), profile))
        replies = self._asked(self._answering("confirming", [group for group, *_ in wanted]), requests)
        return [
            self.suite.with_answers(reply, group.variants[at]).but(rewording=addition or None)
            for (group, at, _, addition), reply in zip(wanted, replies, strict=True)
        ]


def _with_addition(messages: Messages, addition: str) -> Messages:
    last = max((place for place, turn in enumerate(messages) if turn.role == "user"), default=len(messages) - 1)
    return (*messages[:last], messages[last].saying(messages[last].content + addition), *messages[last + 1 :])
