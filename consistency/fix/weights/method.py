"""The method that trains: an adapter for each strategy, and their merges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from pydantic import JsonValue

from consistency.errors import ConsistencyError
from consistency.fix.beyond import knows_english
from consistency.fix.needed import needed
from consistency.fix.pipeline import Fix
from consistency.fix.proof import Diagnosis
from consistency.fix.tasks import seen_after
from consistency.fix.weights.direct import Direct
from consistency.fix.weights.distillation import Distillation
from consistency.fix.weights.loop import AdapterTrainer, Stage
from consistency.fix.weights.merging import merge_adapters, write_adapted
from consistency.fix.weights.other_cues import with_other_cues
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import (
    CONSISTENCY,
    SFT,
    SUM,
    DirectConfig,
    Merge,
    Recipe,
    Schedule,
    StageConfig,
    SupervisedConfig,
)
from consistency.fix.weights.remedies import choose_rewards, levels, wants_loss, why_unmendable
from consistency.fix.weights.reward_names import find_reward
from consistency.fix.weights.served import check_server
from consistency.fix.weights.sft import require_answers
from consistency.fix.work import Work, is_full_disk, require_space, whole_folder
from consistency.models.local.residence import Residence
from consistency.models.local.transformers import LocalModel
from consistency.records.fix import Candidate, FixRecord, Results
from consistency.runs.run import run_suite
from consistency.targets.setup import TargetSetup


def _schedule(config: StageConfig) -> Schedule:
    return Schedule(**config.model_dump(include=set(StageConfig.model_fields)), patience=0)


class Training:
    def __init__(self, fix: Fix, original: LocalModel, recipe: Recipe) -> None:
        self.fix, self.original, self.recipe = fix, original, recipe
        tasks, view = self.tasks, self.view = fix.tasks, fix.view
        original.residence = Residence()
        self.seed, self.notes = fix.seed, fix.notes
        fix.teaches_format = bool(recipe.sft)
        for task in tasks:
            for cause in filter(None, (why_unmendable(each, task.suite) for each in task.suite.assertions)):
                view.say(cause)
            if any(each.live for group in task.suite.groups for variant in group.variants for each in variant.messages):
                raise ConsistencyError(
                    f"`{task.suite.name}` has live turns, which cannot be trained on. Use --method prompt."
                )
            if recipe.sft and (task.suite.extraction or not levels(task.suite.assertions, task.suite)):
                require_answers(task.suite)
        if recipe.consistency:  # the other half is the guards'
            halves = (sorted(group.fingerprint for group in each.groups)[1::2] for each in fix.keep)
            fix.taught = {each for half in halves if len(half) > 1 for each in half}
        if original.checkpoint.base:
            raise ConsistencyError(f"{original.spec} is an adapter. Give --model a whole model, such as DIR/model.")
        if recipe.vllm_url:
            check_server(recipe.vllm_url, original.spec)
        if original.network.config.is_encoder_decoder:
            raise ConsistencyError(f"{original.spec} is an encoder-decoder model. `fix` trains causal models only.")

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.original, self.recipe, self.seed)

    @property
    def diagnoses(self) -> list[Diagnosis]:
        return self.fix.diagnoses

    def stages(self) -> dict[str, list[Stage]]:
        """By adapter. They are chosen without a look at the held-out groups."""
        stages: dict[str, list[Stage]] = {}
        if self.recipe.sft:
            stages[SFT] = [self._supervised(each, self.recipe.sft) for each in self.diagnoses]
        for each in self.diagnoses:
            suite, aims = each.task.suite, each.failing or each.task.suite.assertions
            config = self.recipe.consistency if wants_loss(aims, suite) else None
            if config:
                stages.setdefault(CONSISTENCY, []).append(self._direct(each, config))
            schedule = self.recipe.schedule(suite.sampling.max_tokens, bool(config))
            if not knows_english(self.original):
                schedule = schedule.model_copy(update={"elsewhere": 0.0})
            causes = [cause for assertion in each.failing if (cause := why_unmendable(assertion, suite))]
            rewards: dict[str, dict[str, float]] = {}
            for name, strategy in self.recipe.strategies.items():
                weights = choose_rewards(strategy, aims, suite, bool(config))
                if weights and not (config and weights in rewards.values()):
                    rewards[name] = weights
            if not (rewards or config) and (each.failing or len(self.tasks) == 1) and len(self.fix.methods) == 1:
                raise ConsistencyError("\n".join(causes) or "The recipe has no reward for what fails. Add `remedies`.")
            self.notes += causes
            for name, weights in rewards.items():
                stages.setdefault(name, []).append(Stage(each.training, weights, schedule, each.failing_groups))
        return stages

    def _supervised(self, diagnosis: Diagnosis, config: SupervisedConfig) -> Stage:
        suite = diagnosis.training
        names = [] if suite.extraction else levels(diagnosis.failing, suite) or levels(suite.assertions, suite)
        rewards = [reward for reward in map(find_reward, names) if reward]
        return Stage(suite, {}, _schedule(config), loss=Distillation(config, rewards) if rewards else None)

    def _direct(self, diagnosis: Diagnosis, config: DirectConfig) -> Stage:
        suite, cues = diagnosis.training, diagnosis.cues if knows_english(self.original) else None
        groups = [group for group in suite.groups if len(group.variants) > 1]
        groups = list(with_other_cues(groups, cues, config.other_cues)) if cues else groups
        keep = [group for each in self.fix.keep for group in each.groups if group.fingerprint in self.fix.taught]
        bundled = needed(cues.kinds if cues else (), "training")
        direct = Direct(self.original, config, bundled, keep, Direct.sampling_for(suite, config))
        return Stage(replace(suite, groups=groups), {}, _schedule(config), diagnosis.failing_groups, direct)

    def merges(self, adapters: Sequence[str]) -> Iterator[tuple[str, Merge, list[str]]]:
        """The recipe's, of the GRPO adapters; and the consistency adapter, scaled, plus their mean."""
        rewarded = [each for each in adapters if each in self.recipe.strategies]
        yield from ((name, merge, rewarded) for name, merge in self.recipe.merges.items() if rewarded[1:])
        if self.recipe.consistency and rewarded and CONSISTENCY in adapters:
            scale = self.recipe.consistency.scale
            merge = Merge(method="task_arithmetic", weights={CONSISTENCY: scale * len(rewarded)}, scale=1 + scale)
            yield SUM, merge, [CONSISTENCY, *rewarded]

    def disk_needed(self) -> int:
        """The merges and the winner; and mergekit writes out a whole model for each adapter."""
        models = (
            len(self.recipe.merges)
            + 1
            + 3 * bool(self.recipe.consistency)
            + (len(self.recipe.strategies) + 1 if self.recipe.merges else 0)
        )
        return int(models * self.original.network.get_memory_footprint())

    def validate(self) -> Results:
        return Results.of(
            [
                run_suite(each.validation.suite, TargetSetup(self.policy, options=self.original.options))
                for each in self.diagnoses
            ]
        )

    @property
    def key(self) -> object:
        names = [name for each in self.recipe.strategies.values() for name in each if name.startswith("python:")]
        return self.recipe.model_dump(), [reward.source for reward in map(find_reward, names) if reward]

    @property
    def settings(self) -> dict[str, JsonValue]:
        schedules = [self.recipe.schedule(task.suite.sampling.max_tokens).model_dump() for task in self.tasks]
        return (
            self.recipe.model_dump(mode="json", exclude={"grpo", "one_token"})
            | {"grpo": schedules[0]}
            | {f"grpo for {task.suite.name}": each for task, each in zip(self.tasks[1:], schedules[1:], strict=True)}
        )

    def plan(self) -> Iterator[str]:
        from consistency.fix.weights.dry_run import describe

        return describe(self)

    def candidates(self, baseline: Candidate, work: Work) -> Iterator[Candidate]:
        stages = self.stages()
        require_space(work.path, self.disk_needed() - work.size())
        require_space(self.fix.out, self.original.network.get_memory_footprint())
        start, parts = self.policy.untrained, []
        for name, each in stages.items():
            candidate = AdapterTrainer(name, each, self.policy, work, self.view).train(
                start, self.seed, baseline, self.validate
            )
            if candidate is None:
                self.notes.append(
                    f"`{name}` had no learning signal: its rewards were equal among the replies to every prompt. "
                    "Raise `generations`, or choose other rewards."
                )
                continue
            parts.append(name)
            if self.recipe.sft and name == SFT:
                start = self.policy.weights()
            yield self._validated(candidate, self.policy.save, work)
        for name, merge, merged in self.merges(parts):
            make = partial(
                merge_adapters, name, merge, merged, SFT if self.recipe.sft else None, self.original, work.path
            )
            try:
                yield self._validated(Candidate(name=name, kind="merge"), make, work)
            except ConsistencyError as error:  # mergekit may also write a model that does not load
                if is_full_disk(error):
                    raise
                self.notes.append(f"The merge `{name}` is no candidate. {error}")

    def _folder(self, candidate: Candidate, work: Work) -> Path:
        return work.path / ("adapters" if candidate.kind == "adapter" else "candidates") / candidate.name

    def _write(self, folder: Path, write: Callable[[Path], None]) -> None:
        """A model or adapter, with the list of the groups that made it."""
        with whole_folder(folder) as draft:
            write(draft)
            seen_after(self.tasks, self.original.seen).write(draft)

    def _validated(self, candidate: Candidate, write: Callable[[Path], None], work: Work) -> Candidate:
        """It is written to disk, and tested as loaded from there."""
        result, folder = f"results/{candidate.name}.json", self._folder(candidate, work)
        if (work.path / result).exists():
            return Candidate.model_validate_json((work.path / result).read_bytes())
        if not folder.exists():
            self.view(label := f"writing the {candidate.kind} {candidate.name}", 0, 1)
            self._write(folder, write)
            self.view(label, 1, 1)
        tested = self.fix.validated(candidate, self._target(LocalModel(str(folder), self.original.options)))
        work.keep(result, tested.model_dump_json())
        return tested

    def write(self, winner: Candidate, record: FixRecord, work: Work) -> TargetSetup:
        if not (folder := work.path / "model").exists():
            if winner.kind == "merge":
                self._folder(winner, work).rename(folder)
            else:
                self._write(folder, partial(write_adapted, self._folder(winner, work), self.original))
        return self._cached(folder)

    def _cached(self, folder: Path) -> TargetSetup:
        return self._target(LocalModel(str(folder), self.original.options, self.original.cache))

    def _target(self, model: LocalModel) -> TargetSetup:
        return TargetSetup(model.beside(self.original), model.cache, options=self.original.options)

    def target(self, candidate: Candidate, work: Work) -> TargetSetup:
        return self._cached(self._folder(candidate, work))
