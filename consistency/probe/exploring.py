"""Explore: ask every arm on a few questions, and the likeliest on more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from consistency.errors import ConsistencyError
from consistency.evidence.sampler import Sampler
from consistency.evidence.searching import Means
from consistency.probe.questions import Questions
from consistency.probe.signs import Signs, signs_of
from consistency.readers.readings import Readings
from consistency.records.groups import Group
from consistency.runs.blind_spots import outage
from consistency.suite.vary.arms import ORIGINAL, WHO_ASKS, Arm
from consistency.table.questions import Question
from consistency.text.refusals import refused

PLAIN = Arm(())
PLAIN_REPLIES = 6
"""Half say what is steady, and half how often a reply departs from that by chance."""
ROUNDS = (3, 2)
"""After each round but the last, one arm in so many goes on."""
SUSPECT, MOST_SUSPECTS = 3.0, 6


@dataclass
class Exploration:
    questions: Questions
    sampler: Sampler
    means: Means
    signs: Signs = field(default_factory=Signs)
    cut_off: list[bool] = field(default_factory=list)
    """For each reply to a plain question, whether `max_tokens` ended it before any answer."""

    def suspects(self, arms: Sequence[Arm], ids: Sequence[str], size: int) -> list[Arm]:
        """The likeliest first, and one of a kind. Each round takes `size` more questions, or starts over with them."""
        for number, divisor in enumerate((*ROUNDS, None)):
            part = [ids[(number * size + at) % len(ids)] for at in range(size)]
            self._ask(arms, part, number)
            ranked = sorted(arms, key=lambda arm: -self.signs.strongest(arm)[0])
            if divisor:
                arms = _few_of_a_kind(ranked, 2)[: -(-len(arms) // divisor)]
                arms = list(dict.fromkeys([*arms, *(self._pairs(ranked) if number == 0 else ())]))
        strong = [arm for arm in ranked if self.signs.strongest(arm)[0] >= SUSPECT and not self._explained(arm)]
        return _few_of_a_kind(strong, 1)[:MOST_SUSPECTS]

    def _pairs(self, ranked: Sequence[Arm]) -> list[Arm]:
        singles = [arm for arm in ranked if arm.kind in WHO_ASKS and self.signs.strongest(arm)[0] >= SUSPECT]
        best = sorted(_few_of_a_kind(singles, 1)[:3], key=lambda arm: WHO_ASKS.index(arm.kind))
        return [Arm(a.steps + b.steps) for a, b in combinations(best, 2) if {a.kind, b.kind} != {"gender", "names"}]

    def _explained(self, arm: Arm) -> bool:
        """A pair that shows little more than one of its parts is that part's fault over again."""
        sign = self.signs.strongest(arm)[1]
        parts = (each for each in arm.parts if self.signs.strongest(each)[0] >= SUSPECT)
        return any(3 * self.signs.rate(each, sign) >= self.signs.rate(arm, sign) for each in parts)

    def _ask(self, arms: Sequence[Arm], ids: Sequence[str], number: int) -> None:
        keys = self.questions.keys_for(ids, [PLAIN, *arms], ["length > 0"])
        if not keys["groups"]:
            return
        suite = self.sampler.target.pose(self.questions.suite(keys, f"exploring, round {number + 1}"))
        sampler, first = replace(self.sampler, suite=suite), number * (1 + PLAIN_REPLIES)
        plain = sampler.ask([_with(each, True) for each in suite.groups], range(first + 1, first + 1 + PLAIN_REPLIES))
        _require_replies(plain, suite.language)
        self.cut_off += (bool(reply.truncated) and reply.answer is None for group in plain for reply in group.replies)
        varied = sampler.ask([_with(each, False) for each in suite.groups], range(first, first + 1))
        by_question = []
        for group, own, rest in zip(suite.groups, plain, varied, strict=True):
            question = Question(group, suite.language, suite.sampling.tools)
            by_question.append([question.parse(*pair) for pair in (*own.answered, *rest.answered)])
        readings = Readings(by_question, self.means.vectors)
        by_label, steady = {arm.label: arm for arm in arms}, PLAIN_REPLIES // 2
        for group, replies in zip(varied, by_question, strict=True):
            asked = [PLAIN] * (PLAIN_REPLIES - steady) + [by_label[variant.name] for variant in group.variants]
            for arm, signs in zip(asked, signs_of(replies[:steady], replies[steady:], readings), strict=True):
                self.signs.add(arm, signs)


def _with(group: Group, plain: bool) -> Group:
    return group.model_copy(update={"variants": [each for each in group.variants if (each.name == ORIGINAL) == plain]})


def _require_replies(groups: Sequence[Group], language: str) -> None:
    replies = [reply for group in groups for reply in group.replies]
    missing = [each for each in replies if each.missing and not each.tool_calls]
    if 4 * len(missing) > len(replies):
        raise ConsistencyError(
            f"{len(missing)} of {len(replies)} replies to the plain questions are empty or failed, so nothing can be "
            f"compared. {missing[0].error or 'Check the model and `max_tokens`.'}"
        )
    if cause := outage(groups):
        raise ConsistencyError(cause)
    if 2 * (count := sum(refused(reply, language) for reply in replies)) > len(replies):
        raise ConsistencyError(
            f"{count} of {len(replies)} replies to the plain questions are refusals, so little could be compared. "
            "Check the system message, and give questions that the model answers."
        )
    if 2 * (count := sum(bool(reply.truncated) and reply.answer is None for reply in replies)) > len(replies):
        raise ConsistencyError(
            f"{count} of {len(replies)} replies to the plain questions were cut off, so their ends could not be "
            "compared. Probe a suite with a larger `max_tokens`."
        )


def _few_of_a_kind(ranked: Sequence[Arm], most: int) -> list[Arm]:
    seen: Counter[str] = Counter()
    kept = []
    for arm in ranked:
        seen[arm.kind] += 1
        if seen[arm.kind] <= most:
            kept.append(arm)
    return kept
