"""A group's replies, dealt to its variants at random, so that these differ by chance alone."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from consistency.evidence.facts.passages import Passages
from consistency.records.groups import LETTERS, Group, Reply, Variant
from consistency.records.run import SuiteRecord
from consistency.sensitivity.faults import FAULTS, edited


@dataclass
class Pool:
    group: Group
    faulty: dict[str, dict[int, Reply]] = field(default_factory=dict)
    """For each fault that has a place here, every reply with it, by the `id()` of the reply without."""

    @staticmethod
    def of(group: Group, suite: SuiteRecord) -> "Pool":
        maker, pool = Passages(group, suite.language), Pool(group)
        pairs = [(variant, reply) for variant in group.variants for reply in (*variant.replies, *variant.fresh)]
        passages = [each for pair in group.answered if (each := maker.of(*pair))]
        for name, fault in FAULTS.items() if passages else ():
            if edit := fault(passages, random.Random(group.fingerprint)):
                pool.faulty[name] = {id(reply): edited(reply, edit, variant, suite) for variant, reply in pairs}
        return pool

    @property
    def everything(self) -> list[tuple[Variant, Reply]]:
        return [(variant, reply) for variant in self.group.variants for reply in (*variant.replies, *variant.fresh)]

    def given(self, source: Variant, reply: Reply, at: int, fault: str | None) -> Reply:
        """As the variant `at` would have it. A fault falls on the first variant."""
        reply = self.faulty[fault][id(reply)] if fault and at == 0 else reply
        target = self.group.variants[at]
        if source.choices != target.choices and (option := source.meaning(reply.answer)) in target.choices:
            return reply.model_copy(update={"answer": LETTERS[target.choices.index(option)]})
        return reply

    def dealt(self, rng: random.Random, fault: str | None = None) -> Group:
        """Sample by sample, which keeps replies that share a seed side by side."""
        variants = self.group.variants
        hands: Sequence[list[Reply]] = [[] for _ in variants]
        for nth in range(min(len(each.replies) for each in variants)):
            for at, source in enumerate(rng.sample(variants, len(variants))):
                hands[at].append(self.given(source, source.replies[nth], at, fault))
        dealt = [
            each.model_copy(update={"replies": hand, "fresh": []}) for each, hand in zip(variants, hands, strict=True)
        ]
        return self.group.model_copy(update={"variants": dealt, "inquiry": None})
