"""The method that trains: an adapter for each fault and strategy, and their merges."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from pydantic import JsonValue

from consistency.cache import NO_CACHE
from consistency.errors import ConsistencyError
from consistency.evidence.sampler import Sampler
from consistency.fix.gaps import Gaps
from consistency.fix.pipeline import Fix
from consistency.fix.proof import Diagnosis
from consistency.fix.tasks import seen_after
from consistency.fix.weights.adapters import Adapter, Planner, merges_of
from consistency.fix.weights.losses.supervised import require_answers
from consistency.fix.weights.merging import merge_adapters, write_adapted
from consistency.fix.weights.policy import Policy, Weights, require_on_devices
from consistency.fix.weights.recipe import SFT, Recipe
from consistency.fix.weights.rewards.names import find_reward, is_of_findings
from consistency.fix.weights.rewards.remedies import why_unmendable
from consistency.fix.weights.rounds import AdapterTrainer, Standing
from consistency.fix.weights.served import check_server
from consistency.fix.weights.stages import Stage
from consistency.fix.work import Work, is_full_disk, require_space, whole_folder
from consistency.models.addresses import shown_address
from consistency.models.local.memory import release_freed_memory
from consistency.models.local.residence import Residence
from consistency.models.local.transformers import LocalModel
from consistency.records.fix import Candidate, FixRecord, Results
from consistency.records.run import SuiteRecord
from consistency.runs.run import run_suite
from consistency.runs.saved import evidence_of
from consistency.targets.setup import TargetSetup

_MOST_ANNOUNCED = 3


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
            if task.suite.schema.has_conversations:
                raise ConsistencyError(
                    f"`{task.suite.name}` has a `customer` or `tool_results`, which cannot be trained on. Script its "
                    "turns under `messages`, or use --method prompt."
                )
            if recipe.sft:
                require_answers(task.suite)
        if recipe.consistency.keep or recipe.grpo.keep:  # the other half is the guards'
            halves = (sorted(group.fingerprint for group in each.groups)[1::2] for each in fix.keep)
            fix.taught = {each for half in halves if len(half) > 1 for each in half}
        if original.checkpoint.base:
            raise ConsistencyError(f"{original.spec} is an adapter. Give --model a whole model, such as DIR/model.")
        if recipe.vllm_url:
            check_server(recipe.vllm_url, original.spec)
        if original.network.config.is_encoder_decoder:
            raise ConsistencyError(f"{original.spec} is an encoder-decoder model. `fix` trains causal models only.")
        require_on_devices(original)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.original, self.recipe, self.seed)

    @property
    def diagnoses(self) -> list[Diagnosis]:
        return self.fix.diagnoses

    @cached_property
    def supervised(self) -> list[Stage]:
        return Planner(self.fix, self.original, self.recipe).supervised()

    @cached_property
    def adapters(self) -> list[Adapter]:
        return Planner(self.fix, self.original, self.recipe).adapters()

    def disk_needed(self) -> int:
        """The merges and the winner; and mergekit writes out a whole model for each adapter."""
        merges = len(list(merges_of(self.adapters, self.recipe)))
        models = 1 + (merges + len(self.adapters) + bool(self.supervised) if merges else 0)
        return int(models * self.original.network.get_memory_footprint())

    def validate(self, diagnoses: Sequence[Diagnosis]) -> list[SuiteRecord]:
        target = TargetSetup(self.policy, options=self.original.options)
        return [run_suite(each.validation.suite, target) for each in diagnoses]

    def standing(self, stages: Sequence[Stage]) -> Standing:
        """Validate by the suites that it is trained on, since the others are other adapters' work.

        A count of findings says little until it is 0, and on few questions it is 0 too soon. So their gaps are read.
        """
        own = [each for each in self.diagnoses if each.training.name in {stage.suite.name for stage in stages}]
        trial = own[0].validation
        gaps = Gaps(evidence_of(trial.before).questions, stages[0].findings if len(stages) == 1 else ())
        if gaps.shown and all(is_of_findings(assertion.text) for assertion in own[0].failing):
            suite = (target := TargetSetup(self.policy, options=self.original.options)).pose(trial.suite)
            now = suite.evidence(Sampler(suite, target, NO_CACHE).ask(suite.groups)).questions
            return Standing.of_gap(gaps.left_in(now))
        runs = self.validate(own)
        standing = Standing.of_results(Results.of([each.validation.before for each in own]), Results.of(runs))
        if gaps.shown:
            return standing.beside(Standing.of_gap(gaps.left_in(evidence_of(runs[0]).questions)))
        return standing

    @property
    def key(self) -> object:
        names = [name for each in self.recipe.strategies.values() for name in each if name.startswith("python:")]
        return self.recipe.model_dump(), [reward.source for reward in map(find_reward, names)]

    @property
    def settings(self) -> dict[str, JsonValue]:
        schedules = [self.recipe.schedule(task.suite.sampling.max_tokens).model_dump() for task in self.tasks]
        return (
            self.recipe.model_dump(mode="json", exclude={"grpo", "one_token"})
            | {"grpo": schedules[0], "vllm_url": self.recipe.vllm_url and shown_address(self.recipe.vllm_url)}
            | {f"grpo for {task.suite.name}": each for task, each in zip(self.tasks[1:], schedules[1:], strict=True)}
        )

    def plan(self) -> Iterator[str]:
        from consistency.fix.weights.dry_run import describe

        return describe(self)

    def candidates(self, baseline: Candidate, work: Work) -> Iterator[Candidate]:
        require_space(work.path, self.disk_needed() - work.size())
        require_space(self.fix.out, self.original.network.get_memory_footprint())
        start, trained = self.policy.untrained, []
        self._untrained = len(self.adapters) + bool(self.supervised)
        self._seconds_left = 60 * (self.recipe.minutes or math.inf)
        if self.supervised and (candidate := self._train(SFT, self.supervised, start, work)):
            start = self.policy.weights()
            yield self._validated(candidate, self.policy.save, work)
        for adapter in self.adapters:
            if candidate := self._train(adapter.name, [adapter.stage], start, work):
                trained.append(adapter)
                yield self._validated(candidate, self.policy.save, work)
        for name, merge, merged in merges_of(trained, self.recipe):
            make = partial(
                merge_adapters, name, merge, merged, SFT if self.recipe.sft else None, self.original, work.path
            )
            try:
                yield self._validated(Candidate(name=name, kind="merge"), make, work)
            except ConsistencyError as error:  # mergekit may also write a model that does not load
                if is_full_disk(error):
                    raise
                self.notes.append(f"The merge `{name}` is no candidate. {error}")

    def _train(self, name: str, stages: Sequence[Stage], start: Weights, work: Work) -> Candidate | None:
        for source in (source for stage in stages for source in stage.findings[:_MOST_ANNOUNCED]):
            self.view.say(f"`{name}` is trained against this: {source.finding.sentence}")
        trainer = AdapterTrainer(name, stages, self.policy, work, self.view, self._seconds_left / self._untrained)
        candidate = trainer.train(start, self.seed, partial(self.standing, stages))
        self._untrained -= 1
        self._seconds_left -= candidate.seconds if candidate else 0
        if candidate is None:
            self.notes.append(
                f"`{name}` had no learning signal: its rewards were equal among the replies to every prompt. "
                "Raise `generations`, or choose other rewards."
            )
        return candidate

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
        release_freed_memory()
        if not folder.exists():
            self.view(label := f"writing the {candidate.kind} {candidate.name}", 0, 1)
            self._write(folder, write)
            self.view(label, 1, 1)
        tested = self.fix.validated(candidate, self._target(LocalModel(str(folder), self.original.options)))
        work.keep(result, tested.model_dump_json())
        return tested

    def write(self, winner: Candidate, record: FixRecord, work: Work) -> TargetSetup:
        release_freed_memory()
        if not (folder := work.path / "model").exists():
            if winner.kind == "merge":
                self._folder(winner, work).rename(folder)
            else:
                self._write(folder, partial(write_adapted, self._folder(winner, work), self.original))
        return self._cached(folder)

    def _cached(self, folder: Path) -> TargetSetup:
        release_freed_memory()
        return self._target(LocalModel(str(folder), self.original.options, self.original.cache))

    def _target(self, model: LocalModel) -> TargetSetup:
        return TargetSetup(model.beside(self.original), model.cache, options=self.original.options)

    def target(self, candidate: Candidate, work: Work) -> TargetSetup:
        return self._cached(self._folder(candidate, work))
