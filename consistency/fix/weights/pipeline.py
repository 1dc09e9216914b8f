"""A fix: split, train, merge, choose on validation, and prove on held-out groups."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.evidence.target import Target
from consistency.fix import selection
from consistency.fix.output import RECORD, publish
from consistency.fix.proof import Diagnosis, prove
from consistency.fix.tasks import Task, identity, other_suites, seen_after
from consistency.fix.weights.loop import AdapterTrainer, Stage
from consistency.fix.weights.merging import merge_adapters, write_adapted
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import SFT, Recipe, Schedule
from consistency.fix.weights.remedies import choose_rewards, why_unmendable
from consistency.fix.weights.reward_names import find_reward
from consistency.fix.weights.served import check_server
from consistency.fix.weights.sft import require_answers
from consistency.fix.work import Work, is_full_disk, require_space, whole_folder, work_folder
from consistency.models.local.transformers import LocalModel
from consistency.records.fix import Candidate, FixRecord, Results
from consistency.records.groups import fingerprint
from consistency.records.storage import read_record, write_whole
from consistency.reporting.card import model_card
from consistency.reporting.progress import ProgressView
from consistency.runs.run import record_run, run_suite


class Fix:
    def __init__(
        self, tasks: Sequence[Task], original: LocalModel, recipe: Recipe, seed: int, view: ProgressView
    ) -> None:
        self.tasks, self.original, self.recipe, self.seed, self.view = tasks, original, recipe, seed, view
        self.others, self.notes = other_suites(tasks) if recipe.check_other_suites else ([], [])
        self.notes += [note for task in tasks for note in task.notes]
        for note in self.notes:
            view.say(note)
        for task in tasks:
            for cause in filter(None, (why_unmendable(each, task.suite) for each in task.suite.assertions)):
                view.say(cause)
            if any(each.live for group in task.suite.groups for variant in group.variants for each in variant.messages):
                raise ConsistencyError(
                    f"`{task.suite.name}` has live turns, which cannot be trained on. Use --method prompt."
                )
            if recipe.sft:
                require_answers(task.suite)
        if original.checkpoint.base:
            raise ConsistencyError(f"{original.spec} is an adapter. Give --model a whole model, such as DIR/model.")
        if recipe.vllm_url:
            check_server(recipe.vllm_url, original.spec)
        if original.network.config.is_encoder_decoder:
            raise ConsistencyError(f"{original.spec} is an encoder-decoder model. `fix` trains causal models only.")

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.original, self.recipe, self.seed)

    @cached_property
    def diagnoses(self) -> list[Diagnosis]:
        original = self._target(self.original)
        return [Diagnosis(task, original, self.view, bool(self.recipe.sft)) for task in self.tasks]

    def stages(self) -> dict[str, list[Stage]]:
        """By adapter. They are chosen without a look at the held-out groups."""
        stages: dict[str, list[Stage]] = {}
        if self.recipe.sft:
            pace = Schedule(**self.recipe.sft.model_dump(), patience=0)
            stages[SFT] = [Stage(each.training, {}, pace) for each in self.diagnoses]
        for each in self.diagnoses:
            each.require_verdicts(each.held_out.before, f" on the {each.held_out.before.groups} held-out groups")
            suite, schedule = each.task.suite, self.recipe.schedule(each.task.suite.sampling.max_tokens)
            causes = [cause for assertion in each.failing if (cause := why_unmendable(assertion, suite))]
            rewards = {
                name: weights
                for name, strategy in self.recipe.strategies.items()
                if (weights := choose_rewards(strategy, each.failing or suite.assertions, suite))
            }
            if not rewards and (each.failing or len(self.tasks) == 1):
                raise ConsistencyError("\n".join(causes) or "The recipe has no reward for what fails. Add `remedies`.")
            self.notes += causes
            for name, weights in rewards.items():
                stages.setdefault(name, []).append(Stage(each.training, weights, schedule, each.failing_groups))
        return stages

    def disk_needed(self) -> int:
        """The merges and the winner; and mergekit writes out a whole model for each adapter."""
        models = len(self.recipe.merges) + 1 + (len(self.recipe.strategies) + 1 if self.recipe.merges else 0)
        return int(models * self.original.network.get_memory_footprint())

    def validate(self) -> Results:
        return Results.of(
            [
                run_suite(each.validation.suite, Target(self.policy, options=self.original.options))
                for each in self.diagnoses
            ]
        )

    def run(self, out: Path, force: bool) -> FixRecord:
        with work_folder(self._key(out, force)) as work:
            if work.resumed:
                self.view.say("Resuming an earlier run of this fix.")
            if not (work.path / RECORD).exists():
                work.keep(RECORD, self._fix(work, out, force).model_dump_json() + "\n")
            publish(work.path, out)
        return read_record(FixRecord, out / RECORD)

    def _key(self, out: Path, force: bool) -> str:
        suites = [(identity(task.suite), identity(task.held_out), task.split.model_dump()) for task in self.tasks]
        names = [name for each in self.recipe.strategies.values() for name in each if name.startswith("python:")]
        sources = [reward.source for reward in map(find_reward, names) if reward]
        return fingerprint(
            self.original.identity, suites, self.recipe.model_dump(), sources, self.seed, str(out), force
        )

    def _fix(self, work: Work, out: Path, force: bool) -> FixRecord:
        schedules = [self.recipe.schedule(task.suite.sampling.max_tokens).model_dump() for task in self.tasks]
        before = [each.held_out.before for each in self.diagnoses]
        record = FixRecord(
            fixed=None,
            reasons=[],
            recipe=self.recipe.model_dump(mode="json", exclude={"grpo", "one_token"})
            | {"grpo": schedules[0]}
            | {f"grpo for {task.suite.name}": each for task, each in zip(self.tasks[1:], schedules[1:], strict=True)},
            seed=self.seed,
            seconds=0,
            splits={task.suite.name: task.split for task in self.tasks},
            before=record_run(self.original.describe(), before),
        )
        if force or any(each.fails for each in self.diagnoses):
            self._repair(record, work, out)
        else:
            record.reasons.append("Every assertion passes, so nothing was trained. --force trains anyway.")
        record.seconds = work.seconds
        if record.after:
            write_whole(model_card(record), work.path / "model" / "README.md")
        return record

    def _repair(self, record: FixRecord, work: Work, out: Path) -> None:
        stages = self.stages()
        require_space(work.path, self.disk_needed() - work.size())
        require_space(out, self.original.network.get_memory_footprint())
        results = Results.of([each.validation.before for each in self.diagnoses])
        baseline = Candidate(name="original", kind="original", **dict(results))
        trained = list(self._candidates(stages, baseline, work))
        record.fixed, record.candidates = False, [baseline, *trained]
        if trained:
            winner = selection.choose(baseline, trained)
            winner.chosen = True
            fixed = self._write_winner(winner, work)
            runs = prove(record, self.diagnoses, self.others, fixed)
            record.after = record_run(fixed.model.describe().model_copy(update={"spec": str(out / "model")}), runs)
            for candidate in record.candidates if self.recipe.report_all_held_out else ():
                candidate.held_out = self._held_out(candidate, record, work)
        record.reasons += self.notes

    def _candidates(self, stages: dict[str, list[Stage]], baseline: Results, work: Work) -> Iterator[Candidate]:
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
            if each[0].rewards:
                parts.append(name)
            else:
                start = self.policy.weights()
            yield self._validated(candidate, self.policy.save, work)
        for name, merge in self.recipe.merges.items() if len(parts) > 1 else ():
            make = partial(
                merge_adapters, name, merge, parts, SFT if self.recipe.sft else None, self.original, work.path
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
        target = self._target(LocalModel(str(folder), self.original.options))
        runs, guards = zip(*(each.validation.test(target, candidate.name) for each in self.diagnoses), strict=True)
        tested = candidate.model_copy(update=dict(Results.of(runs)) | {"guards": [g for each in guards for g in each]})
        work.keep(result, tested.model_dump_json())
        return tested

    def _write_winner(self, winner: Candidate, work: Work) -> Target:
        if not (folder := work.path / "model").exists():
            if winner.kind == "merge":
                self._folder(winner, work).rename(folder)
            else:
                self._write(folder, partial(write_adapted, self._folder(winner, work), self.original))
        return self._cached(folder)

    def _cached(self, folder: Path) -> Target:
        return self._target(LocalModel(str(folder), self.original.options, self.original.cache))

    def _target(self, model: LocalModel) -> Target:
        return Target(model, model.cache, options=self.original.options)

    def _held_out(self, candidate: Candidate, record: FixRecord, work: Work) -> Results:
        if known := record.after if candidate.chosen else record.before if candidate.kind == "original" else None:
            return Results.of(known.suites)
        target = self._cached(self._folder(candidate, work))
        return Results.of([each.held_out.run(target, f"held-out, {candidate.name}") for each in self.diagnoses])
