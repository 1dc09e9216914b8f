"""A fix, by any methods: split, make candidates, choose on validation, and prove on held-out groups."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, get_args

from pydantic import JsonValue

from consistency.errors import ConsistencyError, OutOfBudget
from consistency.fix import selection
from consistency.fix.beyond import Beyond
from consistency.fix.declared import GUARDS
from consistency.fix.leaks import probe_cues
from consistency.fix.needed import Part
from consistency.fix.output import RECORD, destination, publish
from consistency.fix.proof import Diagnosis, Trial, guessing, labelled, larger_samples
from consistency.fix.tasks import Task, identity
from consistency.fix.wider import prove_wider
from consistency.fix.work import Work, work_folder
from consistency.records.fix import Candidate, CueRecord, FixRecord, GuardRecord, Results, Step
from consistency.records.hashing import fingerprint
from consistency.records.run import SuiteRecord
from consistency.records.storage import read_record, write_whole
from consistency.reporting.card import model_card
from consistency.reporting.progress import ProgressView
from consistency.reporting.summary import accepted_in
from consistency.runs.run import record_run, run_suite
from consistency.suite.checked import CheckedSuite
from consistency.targets.attempts import Attempt
from consistency.targets.budget import Budget
from consistency.targets.setup import TargetSetup


class Method(Protocol):
    """A way of making candidates."""

    @property
    def settings(self) -> dict[str, JsonValue]:
        """For the record."""

    @property
    def key(self) -> Any:
        """All that would make it start afresh."""

    def plan(self) -> Iterator[str]:
        """What it would do, and at what cost."""

    def candidates(self, baseline: Candidate, work: Work) -> Iterator[Candidate]:
        """Each with its results on the validation groups."""

    def target(self, candidate: Candidate, work: Work) -> TargetSetup: ...

    def write(self, winner: Candidate, record: FixRecord, work: Work) -> TargetSetup:
        """Make the work's `model` folder, and open it as pytest would."""


@dataclass
class Fix:
    tasks: Sequence[Task]
    original: TargetSetup
    view: ProgressView
    out: Path
    seed: int = 0
    force: bool = False
    keep: Sequence[CheckedSuite] = ()
    others: Sequence[CheckedSuite] = ()
    notes: list[str] = field(default_factory=list)
    most_replies: int | None = None
    teaches_format: bool = False
    """Whether an original whose answers cannot be read can be fixed."""
    reports_all: bool = False
    strict: bool = False
    """Whether an unsettled pass is something to fix, as it is a failure in the project's pytest runs."""
    taught: Collection[str] = ()
    """The fingerprints of the kept groups that are trained on, and so prove nothing."""
    methods: list[Method] = field(default_factory=list)
    search: list[Step] = field(default_factory=list)
    budget: Budget = field(init=False)
    published: Path = field(init=False)
    """Where the result lies: `out`, unless a better fix is there."""
    _validation_runs: dict[str, list[SuiteRecord]] = field(init=False, default_factory=dict)
    """By candidate."""

    @cached_property
    def diagnoses(self) -> list[Diagnosis]:
        return [Diagnosis(task, self.original, self.view, self.teaches_format, self.strict) for task in self.tasks]

    @cached_property
    def _kept(self) -> list[Trial]:
        suites = [
            replace(suite, groups=[each for each in suite.groups if each.fingerprint not in self.taught])
            for suite in self.keep
        ]
        runs = (run_suite(suite, self.original, progress=self.view) for suite in suites)
        return [
            Trial(suite, run, self.original, self.view, keeps=True) for suite, run in zip(suites, runs, strict=True)
        ]

    @cached_property
    def _beyond(self) -> dict[Part, Beyond]:
        kinds = dict.fromkeys(kind for each in self.diagnoses if each.cues for kind in each.cues.kinds)
        sampling = self.original.pose(self.tasks[0].suite).sampling
        return {part: Beyond(self.original, list(kinds), sampling, part) for part in get_args(Part)}

    def run(self) -> FixRecord:
        suites = [(identity(task.suite), identity(task.held_out), task.split.model_dump()) for task in self.tasks]
        wrapper, methods = self.original.wrapper, [each.key for each in self.methods]
        given = suites, methods, list(map(identity, self.keep)), wrapper and wrapper.model_dump()
        key = fingerprint(self.original.model.identity, given, self.seed, str(self.out), self.force)
        with work_folder(key) as work, Attempt(self.original.model, self.original.cache, key) as attempt:
            self.budget = Budget(attempt, self.most_replies, "--budget")
            self.original = replace(self.original, store=self.budget)
            if work.resumed:
                self.view.say("Resuming an earlier run of this fix.")
            work.keep("started", "")
            if not (work.path / RECORD).exists():
                record = self._fix(work)
                if attempt.taken:
                    record.reasons.append(
                        f"{attempt.taken:,} replies are from an earlier run of this fix, which was cut short."
                    )
                work.keep(RECORD, record.sealed())
            self.published = destination(read_record(FixRecord, work.path / RECORD), self.out)
            if earlier := publish(work.path, self.published):
                self.view.say(f"The fix that was in {self.published} is now in {earlier}.")
        return read_record(FixRecord, self.published / RECORD)

    def _fix(self, work: Work) -> FixRecord:
        before = [each.held_out.before for each in self.diagnoses]
        record = FixRecord(
            fixed=None,
            reasons=[],
            recipe={name: value for each in self.methods for name, value in each.settings.items()},
            seed=self.seed,
            seconds=0,
            splits={task.suite.name: task.split for task in self.tasks},
            before=record_run(self.original.describe(), before),
        )
        if self.force or any(each.fails for each in self.diagnoses):
            self._repair(record, work)
        else:
            record.reasons.append("Every assertion passes, so nothing was trained or changed. --force goes on anyway.")
        record.seconds = work.seconds
        record.replies = None if self.original.model.fingerprinted else self.budget.spent
        if (folder := destination(record, self.out)) != self.out:
            record.reasons.append(
                f"{self.out} holds a FIXED model that this does not better, so that one stays in place."
            )
        if record.after:
            record.after.model.spec = str(folder / "model")
            write_whole(model_card(record), work.path / "model" / "README.md")
        return record

    def _repair(self, record: FixRecord, work: Work) -> None:
        for one in self.diagnoses:
            one.require_verdicts(one.held_out.before, f" on the {one.held_out.before.groups} held-out questions")
            with suppress(OutOfBudget):
                one.strengthen_proof()
        record.before = record_run(self.original.describe(), [each.held_out.before for each in self.diagnoses])
        results = Results.of([each.validation.before for each in self.diagnoses])
        baseline = Candidate(name="original", kind="original", **dict(results))
        made = [(each, method) for method in self.methods for each in method.candidates(baseline, work)]
        record.fixed, record.candidates = False, [baseline, *(each for each, _ in made)]
        if made:
            methods = {candidate.name: method for candidate, method in made}
            winner = selection.choose(
                baseline, record.candidates[1:], lambda own: self._guards_of(own, methods[own.name].target(own, work))
            )
            winner.chosen = True
            fixed = methods[winner.name].write(winner, record, work)
            runs = self._prove(record, fixed)
            record.after = record_run(fixed.describe(), runs)
            if self.reports_all:
                baseline.held_out, winner.held_out = Results.of(record.before.suites), Results.of(runs)
            for each, method in ((each, method) for each, method in made if self.reports_all and not each.chosen):
                target, label = method.target(each, work), f"held-out, {each.name}"
                each.held_out = Results.of(self._run("proof", target, label))
        record.reasons, record.search = record.reasons + self.notes, self.search

    def validated(self, candidate: Candidate, target: TargetSetup) -> Candidate:
        runs = self._validation_runs[candidate.name] = self._run("validation", target, candidate.name)
        return candidate.model_copy(update=dict(Results.of(runs)))

    def _guards_of(self, candidate: Candidate, target: TargetSetup) -> list[GuardRecord]:
        """Return its guards on the validation groups. A fix that was resumed may have to run those again."""
        runs = self._validation_runs.get(candidate.name) or self._run("validation", target, candidate.name)
        return self._check("validation", runs, target, candidate.name)[0]

    def _trials(self, part: Part) -> list[Trial]:
        return [each.held_out if part == "proof" else each.validation for each in self.diagnoses]

    def _run(self, part: Part, target: TargetSetup, label: str) -> list[SuiteRecord]:
        return [trial.run(target, label) for trial in self._trials(part)]

    def _check(
        self, part: Part, runs: Sequence[SuiteRecord], target: TargetSetup, label: str
    ) -> tuple[list[GuardRecord], list[CueRecord]]:
        trials = self._trials(part)
        checked = [trial.check(run, target, label) for trial, run in zip(trials, runs, strict=True)]
        cues = [
            cue
            for trial, each in zip(trials, self.diagnoses, strict=True)
            for cue in probe_cues(trial, each.failing, target)
        ]
        kept = [guard for trial in self._kept for guard in trial.check(trial.run(target, label), target, label)]
        kept += self._beyond[part].check(target, trials[0].suite.name)
        leaks = [each.as_guard() for each in cues if each.leaks]
        return [*(guard for each in checked for guard in each), *kept, *leaks], cues

    def _prove(self, record: FixRecord, fixed: TargetSetup) -> list[SuiteRecord]:
        """Enter the verdict, guards and reasons in the record, and give the runs on the held-out groups."""
        runs = self._run("proof", fixed, "held-out")
        record.guards, record.cues = self._check("proof", runs, fixed, "held-out")
        for each in self.diagnoses if fixed.model is not self.original.model else ():
            record.wider += prove_wider(each.held_out, each.failing, each.cues, fixed)
        missed = dict.fromkeys(
            each.kind for each in record.wider if selection.counts_against(each.after) and not each.created
        )
        notes = [f"Beyond the suite, an assertion still fails with: {', '.join(missed)}."] * bool(missed)
        for suite in self.others:
            targets = {"original": self.original, "fixed": fixed}
            try:
                old, new = (run_suite(suite, own, progress=labelled(self.view, name)) for name, own in targets.items())
                record.other_suites += selection.as_guards(old, new)
                notes += accepted_in(new)
                if any(selection.counts_against(each) for each in new.assertions):
                    notes.append(f"`{suite.name}` was no part of this fix, and does not pass on the fixed model.")
            except OutOfBudget:
                raise
            except ConsistencyError as error:
                notes.append(f"`{suite.name}` could not be run, so it was not checked: {error}")
        record.guards += [each for each in record.other_suites if not each.held]
        unshown = [why for each in self.diagnoses for why in selection.unproven(each.faults, each.held_out.before)]
        unshown += [
            f"With {each.kind}, the fix gives `{each.suite}` a fault that the original did not show. {each.created}"
            for each in record.wider
            if each.created
        ]
        if not unshown and selection.verdict(runs, [guard for guard in record.guards if guard.fails])[0]:
            record.guards = self._with_doubts_settled(record.guards, fixed)
        record.fixed, record.reasons = selection.verdict(runs, record.guards, unshown)
        had_a_fault = any(selection.counts_against(each) for run in record.before.suites for each in run.assertions)
        if record.fixed and not had_a_fault:
            record.fixed = None
            record.reasons.append(
                "The model was changed, and its guards hold. The original fails nothing on the held-out questions, so "
                "there is no fault to show gone."
            )
        record.reasons += [*filter(None, map(guessing, runs)), *notes]
        return runs

    def _with_doubts_settled(self, guards: list[GuardRecord], fixed: TargetSetup) -> list[GuardRecord]:
        """Check guards in doubt again, on more of the bundled prompts, or on more samples within the budget."""
        if any(guard.in_doubt and GUARDS[guard.name].has_own_prompts for guard in guards):
            more = self._beyond["proof"].enlarged().check(fixed, self.diagnoses[0].held_out.suite.name)
            guards = _with_second_looks(guards, more)
        with suppress(OutOfBudget):
            for trial in (each.held_out for each in self.diagnoses):
                for samples in larger_samples(trial.suite):
                    doubted = {guard.name for guard in guards if guard.in_doubt and guard.suite == trial.suite.name}
                    if not all(GUARDS[name].has_own_prompts for name in doubted):
                        guards = _with_second_looks(guards, trial.guards_on(samples, fixed))
        return guards


def _with_second_looks(guards: Sequence[GuardRecord], second: Sequence[GuardRecord]) -> list[GuardRecord]:
    again = {(guard.suite, guard.name): guard for guard in second}
    return [again.get((old.suite, old.name), old) if old.in_doubt else old for old in guards]
