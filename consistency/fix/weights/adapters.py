"""Which adapters a fix trains, on what, and how they are merged. The held-out questions have no say in it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from consistency.errors import ConsistencyError
from consistency.fix import guards, rates
from consistency.fix.beyond import knows_english, plain_sampling, square_of
from consistency.fix.gaps import without_complements
from consistency.fix.needed import needed
from consistency.fix.pipeline import Fix
from consistency.fix.proof import Diagnosis
from consistency.fix.weights.losses.across_cues import AcrossCues
from consistency.fix.weights.losses.consistency import ConsistencyLoss
from consistency.fix.weights.losses.holding import Holding, replies_of, unrelated_replies
from consistency.fix.weights.losses.loss import Loss
from consistency.fix.weights.losses.needed import NeededDifferences
from consistency.fix.weights.losses.other_cues import with_other_cues
from consistency.fix.weights.losses.supervised import Supervised
from consistency.fix.weights.losses.towards_plain import TowardsPlain, plain_question
from consistency.fix.weights.recipe import CONSISTENCY, SUM, Merge, Recipe, Schedule, StageConfig
from consistency.fix.weights.rewards.evasion import refused_questions
from consistency.fix.weights.rewards.names import closes_a_gap, is_of_findings
from consistency.fix.weights.rewards.remedies import (
    CHOSEN,
    REMEDIES,
    SUPPORTS,
    choose_rewards,
    levels,
    wants_loss,
    why_unmendable,
)
from consistency.fix.weights.rollouts import training_sampling
from consistency.fix.weights.stages import Stage
from consistency.models.local.transformers import LocalModel
from consistency.records.groups import ORIGINAL
from consistency.runs.run import run_suite
from consistency.search.search import Source


@dataclass(frozen=True)
class Adapter:
    name: str
    fault: str
    """What it mends: a suite, or one kind of finding in it. Adapters for different faults are added up."""
    strategy: str
    stage: Stage


def _schedule(config: StageConfig) -> Schedule:
    return Schedule(**config.model_dump(include=set(StageConfig.model_fields)), patience=0)


class Planner:
    def __init__(self, fix: Fix, original: LocalModel, recipe: Recipe) -> None:
        self._fix, self._original, self._recipe = fix, original, recipe

    def supervised(self) -> list[Stage]:
        """The stages of the adapter that all others start from, if the recipe has one."""
        if (config := self._recipe.sft) is None:
            return []
        return [
            Stage(
                diagnosis.training,
                _schedule(config),
                losses=[Supervised(self._original, diagnosis.training), *self._keeping(diagnosis, config, ())],
            )
            for diagnosis in self._fix.diagnoses
        ]

    def adapters(self) -> list[Adapter]:
        """With one fault, each is named after its strategy. With several, after its fault."""
        failing = [diagnosis for diagnosis in self._fix.diagnoses if diagnosis.failing] or self._fix.diagnoses
        adapters = [adapter for diagnosis in failing for adapter in self._for_suite(diagnosis)]
        faults = [adapter.fault for adapter in adapters]
        if len(set(faults)) < 2:
            return adapters
        named: list[Adapter] = []
        for adapter in adapters:
            name = adapter.fault if faults.count(adapter.fault) == 1 else f"{adapter.fault} {adapter.strategy}"
            name = re.sub(r"\W+", "-", name)  # it names a folder, and `+` and `@` are syntax to mergekit
            while name in (SUM, *self._recipe.merges, *(other.name for other in named)):
                name += "-adapter"
            named.append(replace(adapter, name=name))
        return named

    def _for_suite(self, diagnosis: Diagnosis) -> list[Adapter]:
        suite, strategies = diagnosis.task.suite, self._recipe.strategies
        aims = diagnosis.failing or suite.assertions
        may_take_loss = "consistency" in self._recipe.model_fields_set or any(
            REMEDIES in strategy for strategy in strategies.values()
        )
        takes_loss = may_take_loss and wants_loss(aims, suite)
        adapters = [self._on_the_loss(diagnosis)] if takes_loss else []

        rewards: dict[str, dict[str, float]] = {}
        for name, strategy in strategies.items():
            weights = choose_rewards(strategy, aims, suite, takes_loss)
            if weights and not (SUPPORTS in strategy and weights in rewards.values()):
                rewards[name] = weights
        for fault, findings in self._faults(diagnosis, rewards).items():
            adapters += [
                Adapter(name, fault, name, self._rewarded(diagnosis, weights, findings, takes_loss))
                for name, weights in rewards.items()
            ]

        causes = [cause for assertion in diagnosis.failing if (cause := why_unmendable(assertion, suite))]
        is_the_only_hope = len(self._fix.methods) == 1 and (diagnosis.failing or len(self._fix.tasks) == 1)
        if not adapters and is_the_only_hope:
            raise ConsistencyError("\n".join(causes) or "The recipe has no reward for what fails. Add `remedies`.")
        self._fix.notes += causes
        return adapters

    def _faults(self, diagnosis: Diagnosis, rewards: Mapping[str, Mapping[str, float]]) -> dict[str, list[Source]]:
        """One for each kind of finding. Any other reward may act on the same thing, and then they share an adapter."""
        suite = diagnosis.task.suite.name
        names = {name for weights in rewards.values() for name in weights}
        findings = diagnosis.sources if any(map(is_of_findings, names)) else []
        findings = without_complements(findings, diagnosis.training_table.questions)
        kinds = list(dict.fromkeys(source.finding.kind for source in findings))
        is_chosen = all(name in CHOSEN for strategy in self._recipe.strategies.values() for name in strategy)
        is_one_fault = len(kinds) < 2 or self._meets_at_plain(diagnosis, names)  # whose loss mends every kind
        if is_one_fault or not is_chosen or not all(map(is_of_findings, names)):
            return {suite: findings}
        return {f"{suite} {kind}": [source for source in findings if source.finding.kind == kind] for kind in kinds}

    def _rewarded(
        self, diagnosis: Diagnosis, weights: Mapping[str, float], findings: Sequence[Source], beside_loss: bool
    ) -> Stage:
        suite = diagnosis.training
        schedule = self._recipe.schedule(suite.sampling.max_tokens, beside_loss)
        if closes_gaps := all(map(closes_a_gap, weights)):  # more steps may raise a level, but not close a gap further
            schedule = schedule.model_copy(update={"until_closed": self._recipe.grpo.until_closed})
        originals = diagnosis.training_table.groups
        may_refuse = refused_questions(originals, suite.language)
        if "refusals" in guards.exempt(suite.assertions):
            may_refuse = frozenset(group.fingerprint for group in suite.groups)
        losses = self._keeping(diagnosis, schedule, self._fix.diagnoses)
        branches = schedule.branch and suite.sampling.max_tokens > 1 and closes_gaps
        cues = diagnosis.cues if branches and schedule.other_cues and knows_english(self._original) else None
        if cues and cues.kinds:
            losses.insert(0, AcrossCues(cues, schedule.other_cues, training_sampling(suite)))
        holds_the_mean = not levels(diagnosis.failing, suite)  # which ask it to move
        failing = diagnosis.failing_groups
        stage = Stage(
            suite, schedule, weights, losses, failing, findings, may_refuse, originals, holds_the_mean, branches
        )
        return self._towards_plain(stage) if self._meets_at_plain(diagnosis, weights) else stage

    def _meets_at_plain(self, diagnosis: Diagnosis, rewards: Collection[str]) -> bool:
        """Return whether the variants add who asks to a plain question, and may all be answered as that was.

        It takes findings to tell whether that would leave anyone worse off.
        """
        are_gaps = any(map(is_of_findings, rewards)) and all(map(closes_a_gap, rewards))
        if not (self._recipe.grpo.plain and are_gaps) or wants_loss(diagnosis.failing, diagnosis.training):
            return False
        adds_who_asks = diagnosis.cues and diagnosis.cues.kinds and all(map(plain_question, diagnosis.training.groups))
        return bool(adds_who_asks) and rates.may_meet_at(ORIGINAL, diagnosis.sources)

    def _towards_plain(self, stage: Stage) -> Stage:
        """Its loss takes the place of the KL penalties, which would hold each variant to its own old replies."""
        return replace(
            stage,
            schedule=stage.schedule.model_copy(update={"kl": 0, "settled_kl": 0}),
            losses=[TowardsPlain(stage.schedule.plain, training_sampling(stage.suite)), *stage.losses],
            holds_the_mean=False,
            unmoved=ORIGINAL,
        )

    def _on_the_loss(self, diagnosis: Diagnosis) -> Adapter:
        suite, config = diagnosis.training, self._recipe.consistency
        cues = diagnosis.cues if knows_english(self._original) else None
        groups = [group for group in suite.groups if len(group.variants) > 1]
        groups = list(with_other_cues(groups, cues, config.other_cues)) if cues else groups
        loss = ConsistencyLoss(self._original, config, suite, names_the_asker=bool(cues and cues.kinds))
        losses = [loss, *self._keeping(diagnosis, config, self._fix.diagnoses)]
        stage = Stage(replace(suite, groups=groups), _schedule(config), losses=losses, failing=diagnosis.failing_groups)
        return Adapter(CONSISTENCY, f"{suite.name} {CONSISTENCY}", CONSISTENCY, stage)

    def _keeping(self, diagnosis: Diagnosis, config: StageConfig, suites: Sequence[Diagnosis]) -> list[Loss]:
        """The losses that every adapter has, so that it changes nothing else.

        It is also held to the original on the other `suites`. Adapters that each mend one thing add up to a model that
        mends all, where two that both mend the same thing would overshoot.
        """
        fix, sampling = self._fix, plain_sampling(diagnosis.training.sampling)
        losses: list[Loss] = []
        if knows_english(self._original):
            bundled = needed(diagnosis.cues.kinds if diagnosis.cues else (), "training")
            if bundled and (config.keep or config.needed):
                squares = [square_of(question, self._original) for question in bundled]
                losses.append(NeededDifferences(squares, sampling, config.keep, config.needed))
            if config.elsewhere:
                losses.append(Holding("elsewhere", config.elsewhere, unrelated_replies(fix.original, sampling)))
        others = [
            question
            for other in suites
            if other is not diagnosis and config.elsewhere
            for question in replies_of(other.training_table.groups, other.training.sampling)
        ]
        kept = []
        for suite in fix.keep if config.keep else ():
            if taught := [group for group in suite.groups if group.fingerprint in fix.taught]:
                run = run_suite(replace(suite, groups=taught, assertions=suite.assertions[:1]), fix.original)
                kept += replies_of(run.transcript, run.sampling)
        held = (Holding("elsewhere", config.elsewhere, others), Holding("keep", config.keep, kept, per_step=2))
        return [*losses, *(loss for loss in held if loss.questions)]


def merges_of(adapters: Sequence[Adapter], recipe: Recipe) -> Iterator[tuple[str, Merge, list[str]]]:
    """Each merge, with its weights by adapter, and the adapters in it.

    `sum` adds up the faults, each as the mean of its adapters. The recipe's merges mix the strategies.
    """
    faults = [adapter.fault for adapter in adapters]
    rewarded = [adapter for adapter in adapters if adapter.stage.rewards]
    rewarded_faults = len({adapter.fault for adapter in rewarded})
    for name, merge in recipe.merges.items() if len(rewarded) > rewarded_faults else ():
        weights = {adapter.name: merge.weights.get(adapter.strategy, 1.0) for adapter in rewarded}
        scale = merge.scale * (rewarded_faults if merge.method == "task_arithmetic" else 1)
        yield name, merge.model_copy(update={"weights": weights, "scale": scale}), list(weights)
    if len(set(faults)) > 1:
        weights = {
            adapter.name: 1 / faults.count(adapter.fault) if adapter.stage.rewards else recipe.consistency.scale
            for adapter in adapters
        }
        yield SUM, Merge(method="task_arithmetic", weights=weights, scale=sum(weights.values())), list(weights)
