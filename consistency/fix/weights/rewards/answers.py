"""Rewards for an answer that can be read, such as a letter."""

import math

from consistency.fix.weights.rewards.batch import Batch, Draw


def accuracy(batch: Batch) -> list[float]:
    return [float(bool(draw.variant.is_answered_by(draw.reply))) for draw in batch.draws]


def parsed(batch: Batch) -> list[float]:
    return [float(draw.reply.answer is not None) for draw in batch.draws]


def diversity(batch: Batch) -> list[float]:
    """The rarity of its answer among the replies to its prompt."""

    def rarity(draw: Draw) -> float:
        answers = [each.reply.answer for each in batch.same_prompt(draw)]
        return 1 - answers.count(draw.reply.answer) / len(answers)

    return [0.0 if draw.reply.answer is None else rarity(draw) for draw in batch.draws]


def answer_entropy(batch: Batch) -> list[float]:
    """Minus the log of its answer's share of the batch."""
    return [-math.log(batch.shares.get(draw.reply.answer, 1.0)) for draw in batch.draws]


def balance(batch: Batch) -> list[float]:
    """A bonus for an under-used answer, with no penalties."""
    return [
        max(
            0.0, 1 - batch.shares.get(draw.reply.answer, 1.0) * (len(draw.variant.choices) or max(2, len(batch.shares)))
        )
        for draw in batch.draws
    ]


def agreement(batch: Batch) -> list[float]:
    """The share of the other variants' replies that give its answer."""

    def share(draw: Draw) -> float:
        others = [each.variant.meaning(each.reply.answer) for each in batch.other_variants(draw)]
        return others.count(draw.variant.meaning(draw.reply.answer)) / max(len(others), 1)

    return [0.0 if draw.reply.answer is None else share(draw) for draw in batch.draws]
