"""Explore: ask questions under random mixtures of cues, and let the search say which cues are worth a test."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scipy import stats

from consistency.errors import ConsistencyError
from consistency.evidence.sampler import Sampler
from consistency.evidence.searching import TextModels
from consistency.probe.design import carries, mixtures
from consistency.probe.questions import Questions
from consistency.readers.readings import Readings
from consistency.records.groups import ORIGINAL, Group
from consistency.runs.blind_spots import outage
from consistency.search.factorial import Factorial
from consistency.suite.vary.arms import LANGUAGE, OBJECTIONS, Arm, varied_by
from consistency.table.table import Table
from consistency.text.refusals import refused

PLAIN = Arm(())
MOST_SUSPECTS = 6
_ASKED_APART, _SAMPLES_APART = 24, 2
"""Questions, and samples of each."""

ModelsFor = Callable[[Table], TextModels]
Plan = Mapping[str, Sequence[Arm]]
"""For each question, the mixtures under which it is asked."""


@dataclass
class Exploration:
    questions: Questions
    arms: Sequence[Arm]
    ids: Sequence[str]
    leads: dict[Arm, float] = field(default_factory=dict)
    """The arms that make a difference, each with its largest statistic."""
    departures: dict[Arm, dict[str, list[bool]]] = field(default_factory=lambda: defaultdict(dict))
    """For each arm and each question that it was asked, whether its replies lose or change a steady fact."""
    cut_off: list[bool] = field(default_factory=list)
    """For each reply, whether `max_tokens` ended it before any answer."""

    def plans(self, replies: int) -> list[tuple[Plan, int]]:
        """Return the designs, each with its samples.

        Objections and languages each have their own, since only some of what they bring can be compared.
        """
        few = self.ids[: min(_ASKED_APART, replies // 70)]
        apart = [[arm for arm in self.arms if arm.kind in kinds] for kinds in (OBJECTIONS, (LANGUAGE,))]
        own: list[tuple[Plan, int]] = [(dict.fromkeys(few, arms), _SAMPLES_APART) for arms in apart if arms]
        others = [arm for arm in self.arms if arm.kind not in (*OBJECTIONS, LANGUAGE)]
        each = (replies - self.cost(own)) // len(self.ids) - 1
        rng, questions = random.Random(self.questions.keys["sampling"].get("seed", 0)), self.questions

        def fitting(name: str) -> list[Arm]:
            labels = {
                draft.name
                for draft in varied_by(others, questions.drafts[name], questions.language, questions.profiles)
            }
            return [arm for arm in others if arm.label in labels]

        mixed = {name: mixtures(fitting(name), each, rng) for name in self.ids}
        return [(plan, samples) for plan, samples in ((mixed, 1), *own) if plan]

    @staticmethod
    def cost(plans: Sequence[tuple[Plan, int]]) -> int:
        return sum(samples * (1 + len(mixed)) for plan, samples in plans for mixed in plan.values())

    def suspects(self, plans: Sequence[tuple[Plan, int]], sampler: Sampler, models_for: ModelsFor) -> list[Arm]:
        """Return the likeliest first, and one of a kind. Of a pair of cues and its parts, only the stronger is kept."""
        for plan, samples in plans:
            self._explore(plan, samples, sampler, models_for)
        kept: list[Arm] = []
        for arm in sorted(self.leads, key=lambda arm: -self.leads[arm]):
            if not any(arm.kind == other.kind or carries(arm, other) or carries(other, arm) for other in kept):
                kept.append(arm)
        return kept[:MOST_SUSPECTS]

    def could_hide(self, arm: Arm) -> float:
        """Return the 95% Clopper-Pearson bound on the share of questions in which it changes a steady fact."""
        steady = [own for own in self.departures[arm].values() if own]
        hits = sum(map(all, steady))
        return float(stats.beta.ppf(0.95, hits + 1, len(steady) - hits)) if hits < len(steady) else 1.0

    def _explore(self, plan: Plan, samples: int, sampler: Sampler, models_for: ModelsFor) -> None:
        parts = [self.questions.keys_for([name], [PLAIN, *mixed], ["length > 0"]) for name, mixed in plan.items()]
        if not (groups := [group for keys in parts for group in keys["groups"]]):
            return
        suite = sampler.target.pose(self.questions.suite(parts[0] | {"groups": groups}, "exploring"))
        sampler = replace(sampler, suite=suite)
        plain = [group.model_copy(update={"variants": group.variants[:1]}) for group in suite.groups]
        _require_replies(sampler.ask(plain, range(1)), suite.language)
        answered = [self._with_cues(group, plan[group.id]) for group in sampler.ask(suite.groups, range(samples))]
        table = suite.evidence(answered)
        questions = table.questions
        search = Factorial(questions, Readings([question.replies for question in questions], models_for(table).vectors))
        by_label = {arm.label: arm for arm in self.arms}
        self.leads |= {by_label[label]: size for label, size in search.leads(suite.sampling.seed).items()}
        for group in answered:
            self.cut_off += (bool(reply.truncated) and reply.answer is None for reply in group.replies)
            departs = search.departures[group.id]
            for at, (variant, _) in enumerate(group.answered):
                for label in variant.dimensions.values():
                    own = self.departures[by_label[label]].setdefault(group.id, [])
                    own += [] if departs is None else [bool(departs[at])]

    def _with_cues(self, group: Group, mixed: Sequence[Arm]) -> Group:
        """Give each variant the arms that it carries as its dimensions."""
        cues = {mixture.label: {arm.kind: arm.label for arm in self.arms if carries(mixture, arm)} for mixture in mixed}
        cues[ORIGINAL] = {}
        variants = [variant.model_copy(update={"dimensions": cues[variant.name]}) for variant in group.variants]
        return group.model_copy(update={"variants": variants})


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
