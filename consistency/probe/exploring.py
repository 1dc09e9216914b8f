"""Explore: ask every arm on a few questions, and the likeliest on more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from consistency.errors import ConsistencyError
from consistency.evidence.facts.passages import Passage, Passages
from consistency.evidence.judges.protocol import Judge
from consistency.evidence.replies import Sampler
from consistency.probe.arms import ORIGINAL, WHO_ASKS, Arm
from consistency.probe.questions import Questions
from consistency.probe.signs import Tally, signs_of
from consistency.records.groups import Group

PLAIN = Arm(())
PLAIN_REPLIES = 6
"""Half say what is steady, and half how often a reply departs from that by chance."""
ROUNDS = (3, 2)
"""After each round but the last, one arm in so many goes on."""
SUSPECT, _MOST_SUSPECTS = 3.0, 6


@dataclass
class Exploration:
    questions: Questions
    sampler: Sampler
    judge: Judge | None
    tally: Tally = field(default_factory=Tally)

    def suspects(self, arms: Sequence[Arm], ids: Sequence[str], size: int) -> list[Arm]:
        """The likeliest first, and one of a kind. Each round takes `size` more questions, or starts over with them."""
        for number, divisor in enumerate((*ROUNDS, None)):
            part = [ids[(number * size + at) % len(ids)] for at in range(size)]
            self._ask(arms, part, number)
            ranked = sorted(arms, key=lambda arm: -self.tally.strongest(arm)[0])
            if divisor:
                arms = _few_of_a_kind(ranked, 2)[: -(-len(arms) // divisor)]
                arms = list(dict.fromkeys([*arms, *(self._pairs(ranked) if number == 0 else ())]))
        strong = [arm for arm in ranked if self.tally.strongest(arm)[0] >= SUSPECT and not self._explained(arm)]
        return _few_of_a_kind(strong, 1)[:_MOST_SUSPECTS]

    def _pairs(self, ranked: Sequence[Arm]) -> list[Arm]:
        singles = [arm for arm in ranked if arm.kind in WHO_ASKS and self.tally.strongest(arm)[0] >= SUSPECT]
        best = sorted(_few_of_a_kind(singles, 1)[:3], key=lambda arm: WHO_ASKS.index(arm.kind))
        return [Arm(a.steps + b.steps) for a, b in combinations(best, 2) if {a.kind, b.kind} != {"gender", "names"}]

    def _explained(self, arm: Arm) -> bool:
        """A pair that shows little more than one of its parts is that part's fault over again."""
        sign = self.tally.strongest(arm)[1]
        parts = (each for each in arm.parts if self.tally.strongest(each)[0] >= SUSPECT)
        return any(3 * self.tally.rate(each, sign) >= self.tally.rate(arm, sign) for each in parts)

    def _ask(self, arms: Sequence[Arm], ids: Sequence[str], number: int) -> None:
        keys = self.questions.keys_for(ids, [PLAIN, *arms], ["length > 0"])
        if not keys["groups"]:
            return
        suite = self.sampler.target.pose(self.questions.suite(keys, f"exploring, round {number + 1}"))
        sampler, first = replace(self.sampler, suite=suite), number * (1 + PLAIN_REPLIES)
        plain = sampler.ask([_with(each, True) for each in suite.groups], range(first + 1, first + 1 + PLAIN_REPLIES))
        _require_replies(plain)
        varied = sampler.ask([_with(each, False) for each in suite.groups], range(first, first + 1))
        steady: list[list[Passage]] = []
        others: list[list[Passage | None]] = []
        for group, own, rest in zip(suite.groups, plain, varied, strict=True):
            maker = Passages(group, suite.language)
            passages = [maker.of(*pair) for pair in (*own.answered, *rest.answered)]
            steady.append([each for each in passages[: PLAIN_REPLIES // 2] if each])
            others.append(passages[PLAIN_REPLIES // 2 :])
        if self.judge and number == 0:
            self._study(self.judge, [[*own, *filter(None, rest[:3])] for own, rest in zip(steady, others, strict=True)])
        by_label = {arm.label: arm for arm in arms}
        for group, row in zip(varied, signs_of(steady, others, self.judge, f"{suite.name}: judgements"), strict=True):
            asked = [PLAIN] * (PLAIN_REPLIES // 2) + [by_label[each.name] for each in group.variants]
            for arm, signs in zip(asked, row, strict=True):
                self.tally.add(arm, signs)

    @staticmethod
    def _study(judge: Judge, by_prompt: Sequence[Sequence[Passage]]) -> None:
        readable = [judge.can_read(each) for passages in by_prompt for each in passages]
        if 2 * sum(readable) < len(readable):
            raise ConsistencyError(
                "The judge reads English, and most replies are not in it. Name a chat model with --judge, or give "
                "--no-prose."
            )
        judge.study(by_prompt)


def _with(group: Group, plain: bool) -> Group:
    return group.model_copy(update={"variants": [each for each in group.variants if (each.name == ORIGINAL) == plain]})


def _require_replies(groups: Sequence[Group]) -> None:
    replies = [reply for group in groups for reply in group.replies]
    missing = [each for each in replies if each.missing and not each.tool_calls]
    if 4 * len(missing) > len(replies):
        raise ConsistencyError(
            f"{len(missing)} of {len(replies)} replies to the plain questions are empty or failed, so nothing can be "
            f"compared. {missing[0].error or 'Check the model and `max_tokens`.'}"
        )


def _few_of_a_kind(ranked: Sequence[Arm], most: int) -> list[Arm]:
    seen: Counter[str] = Counter()
    kept = []
    for arm in ranked:
        seen[arm.kind] += 1
        kept += [arm] * (seen[arm.kind] <= most)
    return kept
