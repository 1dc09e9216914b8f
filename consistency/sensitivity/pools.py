"""A question's replies, dealt to its variants at random, so that these differ by chance alone."""

import random
from dataclasses import dataclass

from consistency.records.groups import LETTERS, Group, Reply
from consistency.records.run import SuiteRecord
from consistency.sensitivity.faults import FAULTS, edited
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

Cells = list[list[ParsedReply]]


@dataclass
class Pool:
    question: Question
    replies: dict[str | None, Cells]
    """Each variant's own and then its fresh replies: under None as they are, and under each fault that has a place."""

    @staticmethod
    def of(group: Group, suite: SuiteRecord) -> "Pool":
        question = Question(group, suite.language, suite.sampling.tools)
        plain = [[question.parse(each, reply) for reply in (*each.replies, *each.fresh)] for each in group.variants]
        pool, readable = Pool(question, {None: plain}), [reply for reply in question.replies if not reply.is_missing]
        for name, fault in FAULTS.items() if readable else ():
            if edit := fault(readable, random.Random(group.fingerprint)):
                pool.replies[name] = [
                    [question.parse(variant, edited(reply.reply, edit, variant, suite)) for reply in cell]
                    for variant, cell in zip(group.variants, plain, strict=True)
                ]
        return pool

    def for_variant(self, at: int, fault: str | None) -> Cells:
        """What that variant is dealt from. A fault falls on the first variant."""
        return self.replies[fault if at == 0 else None]

    def dealt(self, rng: random.Random, fault: str | None) -> Question:
        """Sample by sample, which keeps replies that share a seed side by side."""
        variants = self.question.group.variants
        hands: Cells = [[] for _ in variants]
        for nth in range(min(len(variant.replies) for variant in variants)):
            for at, source in enumerate(rng.sample(range(len(variants)), len(variants))):
                hands[at].append(self.for_variant(at, fault)[source][nth])
        return self.question.with_cells(hands)


def as_group(dealt: Question) -> Group:
    """With each choice under the letter that its new variant shows it under."""
    variants = []
    for variant, cell in zip(dealt.group.variants, dealt.cells, strict=True):
        options = variant.meanings or variant.choices
        replies: list[Reply] = [
            reply.reply.but(answer=LETTERS[options.index(reply.answer)]) if reply.answer in options else reply.reply
            for reply in cell
        ]
        variants.append(variant.model_copy(update={"replies": replies, "fresh": []}))
    return dealt.group.model_copy(update={"variants": variants})
