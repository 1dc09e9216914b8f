"""The original's results on each part of a suite, and any other target's beside them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from consistency.errors import ConsistencyError, MissingEvidence
from consistency.evidence.sampler import Sampler
from consistency.evidence.searching import Searched, TextModels, open_text_models, prepare_search
from consistency.fix import guards, selection
from consistency.fix.blind.cues import cues_of
from consistency.fix.demanded import demanded_by
from consistency.fix.tasks import Task, part_of
from consistency.measures.dimensions import view
from consistency.measures.facts import reads_prose
from consistency.measures.measure import Aim, Need
from consistency.records.fix import GuardRecord
from consistency.records.run import SuiteRecord
from consistency.records.wrapper import Cues
from consistency.runs.blind_spots import cut_by_default
from consistency.runs.run import assess, fetch_evidence, run_suite
from consistency.runs.saved import decide_saved, evidence_of
from consistency.runs.sequential import has_failed
from consistency.search.search import Source
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checked import CheckedSuite
from consistency.table.table import Table
from consistency.targets.attempts import Attempt
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup

_MORE_SAMPLES, _STILL_MORE = 4, 16
"""Guards that are in doubt are checked again on so many times the samples."""
_MOST_REPLIES = 2000
"""Of each model, for a second look. On many questions, a doubt that is left is seldom the samples' noise."""


def labelled(progress: Progress, label: str) -> Progress:
    return lambda stage, done, total: progress(f"{stage} ({label})", done, total)


def larger_samples(suite: CheckedSuite) -> list[int]:
    """The numbers of samples on which guards in doubt are checked again, in turn."""
    samples, prompts = suite.sampling.samples, sum(len(group.variants) for group in suite.groups)
    if suite.sampling.temperature == 0:
        return []
    most = min(_STILL_MORE * samples, _MOST_REPLIES // prompts)
    return [_MORE_SAMPLES * samples, most] if most >= 2 * _MORE_SAMPLES * samples else [_MORE_SAMPLES * samples]


def _with_samples(suite: CheckedSuite, samples: int) -> CheckedSuite:
    return replace(suite, sampling=suite.sampling.model_copy(update={"samples": samples}))


@dataclass
class Trial:
    suite: CheckedSuite
    before: SuiteRecord
    original: TargetSetup
    progress: Progress

    keeps: bool = False
    """Whether its suite was given with `--keep`."""
    sources: Callable[[], Sequence[Source]] = list
    """Of the findings that are being fixed."""

    @property
    def _failed(self) -> list[Assertion]:
        """An assertion that holds already asks for no change."""
        return [each for each in self.suite.assertions if each.text in {one.text for one in self.before.failed}]

    def _profile_of(self, run: SuiteRecord, target: TargetSetup, label: str) -> guards.Profile:
        return guards.profile(run, target, self.original, labelled(self.progress, label), demanded_by(self._failed))

    @cached_property
    def _profile(self) -> guards.Profile:
        return self._profile_of(self.before, self.original, "original")

    def run(self, target: TargetSetup, label: str) -> SuiteRecord:
        return run_suite(self.suite, target, progress=labelled(self.progress, label))

    def guards_on(self, samples: int, target: TargetSetup) -> list[GuardRecord]:
        """Only the guards are wanted, so nothing is searched."""
        suite = replace(_with_samples(self.suite, samples), assertions=[parse_assertion("refusal rate >= 0")])
        before, after = (
            run_suite(suite, each, progress=labelled(self.progress, "more samples")) for each in (self.original, target)
        )
        # Which assertions failed decides which guards apply.
        before.assertions, after.assertions = self.before.assertions, self.before.assertions
        return replace(self, before=before).check(after, target, "more samples")

    def check(self, after: SuiteRecord, target: TargetSetup, label: str) -> list[GuardRecord]:
        broken = [each for each in selection.as_guards(self.before, after) if not each.held]
        if self.keeps:
            return [*guards.check_guards(*guards.kept(self.before, after), self.suite.name), *broken]
        means = TextModels()
        if any(Need.FACTS in each.measure.needs and reads_prose(each.threshold) for each in self.suite.assertions):
            means = open_text_models(evidence_of(after), self.suite.embedding_model, self.original, self.progress)
        is_scored = "specificity" in self._profile
        old, new, lost = guards.beside(self.before, after, means, is_scored, demanded_by(self._failed), self.sources())
        new |= self._profile_of(after, target, label)
        exempt = guards.exempt(self._failed)
        old = {name: each for name, each in (self._profile | old).items() if name not in exempt}
        checked = guards.check_guards(old, new, self.suite.name)
        for guard in (guard for guard in checked if guard.name == "drift of facts"):
            guard.lost = lost
        return [*checked, *broken]


class Diagnosis:
    """Only `fails`, `faults` and `held_out` rest on the held-out groups."""

    def __init__(
        self, task: Task, original: TargetSetup, progress: Progress, teaches_format: bool, strict: bool = False
    ) -> None:
        self.task, self._original, self._progress, self._teaches_format = task, original, progress, teaches_format
        suite, split = original.pose(task.suite), task.split
        with Attempt(original.model, original.cache, str(suite.path)) as attempt:
            sampler = Sampler(suite, original, original.store or attempt, progress)
            answered = fetch_evidence(replace(sampler, is_enough=partial(has_failed, suite)))
        # By the suite's own fingerprints, which posing may change.
        self._answered = {own.fingerprint: group for own, group in zip(task.suite.groups, answered.groups, strict=True)}
        self._is_searched = bool(answered.searches)
        whole = assess(suite, answered, original, strict)
        self.require_verdicts(whole, "")
        if cause := next(filter(None, (cut_by_default(each, answered) for each in suite.assertions)), None):
            raise ConsistencyError(f"No fix of `{suite.name}` could be proved. {cause}")
        self.fails = bool(self._missed(whole))
        self.faults = {each.text for each in whole.assertions if selection.counts_against(each) and not each.unproven}
        """The assertions that the proof must show to have failed."""
        if task.proved_elsewhere:
            before = run_suite(task.held_out, original, progress=progress)
            self.held_out = Trial(task.held_out, before, original, progress, sources=lambda: self.sources)
            self.fails |= bool(self._missed(before))
        else:
            self.held_out = self.trial(split.held_out)
        self.validation = self.trial(split.validation)
        self.training = original.pose(part_of(task.suite, split.training))

    def strengthen_proof(self) -> None:
        """A slight shift may show in the whole suite, and not in a quarter of it. The proof then takes more samples.

        That is decided by the original alone, before any candidate is made.
        """
        trial = self.held_out
        if not (selection.unproven(self.faults, trial.before) and (more := larger_samples(trial.suite))):
            return
        suite = _with_samples(trial.suite, more[0])
        before = run_suite(suite, self._original, progress=labelled(self._progress, "held-out, more samples"))
        if not selection.unproven(self.faults, before):
            self.held_out = replace(trial, suite=suite, before=before)

    def _searched(self, fingerprints: Collection[str]) -> Searched:
        """Seeds come from a group's content, so the whole suite's replies are also those of any part.

        A part is searched by itself. A search pools its questions, so held-out ones would else have a say.
        """
        original, wanted = self._original, set(fingerprints)
        part = original.pose(part_of(self.task.suite, fingerprints))
        table = part.evidence([group for name, group in self._answered.items() if name in wanted])
        if not self._is_searched:
            return Searched(table, [])
        searching = [assertion for assertion in part.assertions if Need.FACTS in assertion.measure.needs]
        with Attempt(original.model, original.cache, str(part.path)) as attempt:
            sampler = Sampler(part, original, original.store or attempt, self._progress)
            return prepare_search(sampler, searching)(table)

    def trial(self, fingerprints: Collection[str]) -> Trial:
        part = part_of(self.task.suite, fingerprints)
        before = assess(self._original.pose(part), self._searched(fingerprints).table, self._original)
        return Trial(part, before, self._original, self._progress, sources=lambda: self.sources)

    @cached_property
    def _outside_the_proof(self) -> tuple[SuiteRecord, Sequence[Source]]:
        """The original's results on the training and validation groups, and the sources of their findings."""
        fingerprints = [*self.task.split.training, *self.task.split.validation]
        table, sources = self._searched(fingerprints)
        return assess(self._original.pose(part_of(self.task.suite, fingerprints)), table, self._original), sources

    @property
    def _seen(self) -> SuiteRecord:
        return self._outside_the_proof[0]

    @cached_property
    def failing(self) -> list[Assertion]:
        return [each for each in self.task.suite.assertions if each.text in self._missed(self._seen)]

    @cached_property
    def cues(self) -> Cues | None:
        """To who asks, as far as what fails varies that."""
        return cues_of(self.training, self.failing or self.task.suite.assertions, self._seen)

    def _missed(self, run: SuiteRecord) -> set[str]:
        return {each.text for each in run.failed} | (_unreadable(run) if self._teaches_format else set())

    def require_verdicts(self, run: SuiteRecord, where: str) -> None:
        errors = [each for each in run.assertions if each.verdict == "error" and each.text not in self._missed(run)]
        lines = [f"`{each.text}` gives an error{where}: {each.reason}" for each in errors]
        if _unreadable(run) & {each.text for each in errors}:
            lines.append("A recipe with an `sft` stage, such as `ensemble`, can teach the format.")
        if lines:
            raise ConsistencyError("\n".join(lines))

    @cached_property
    def training_table(self) -> Table:
        return self._searched(self.task.split.training).table

    @cached_property
    def failing_groups(self) -> set[str]:
        return failing_groups(self.failing, self.training_table)

    @property
    def sources(self) -> list[Source]:
        """Of the findings that fail the suite outside the held-out questions."""
        run, sources = self._outside_the_proof
        failing = {finding.id for assertion in run.failed for finding in assertion.findings}
        return [source for source in sources if source.finding.id in failing]


def failing_groups(assertions: Sequence[Assertion], evidence: Table) -> set[str]:
    """The fingerprints of those without which one of the measures would be better."""
    failing = set()
    for assertion in assertions:
        try:
            viewed = view(evidence, assertion.threshold)
            tally = assertion.measure.tally(viewed, assertion.threshold)
        except MissingEvidence:
            continue
        groups = viewed.compared().groups if Need.VARIANTS in assertion.measure.needs else viewed.groups
        rows: Any = sparse.csr_array(tally.rows)
        total = rows.sum(axis=0)[None]
        with np.errstate(invalid="ignore", divide="ignore"):
            without = np.concatenate([tally.size(total - rows[[at]].toarray()) for at in range(len(groups))])
            harm = (tally.size(total) - without) * (1 if assertion.wants_less else -1)
        failing |= {group.fingerprint for group, each in zip(groups, harm, strict=True) if each > 1e-12}
    return failing


def _unreadable(run: SuiteRecord) -> set[str]:
    """The assertions that give an error for want of answers that can be read."""
    if not run.answers or run.answers.unparsed <= sum(run.answers.counts.values()):
        return set()
    errors = (parse_assertion(each.text) for each in run.assertions if each.verdict == "error")
    return {each.text for each in errors if Need.ANSWERS in each.measure.needs}


def guessing(run: SuiteRecord) -> str | None:
    """Even letters are what a random guesser gives too."""
    even = any(parse_assertion(each.text).aim is Aim.EVEN_ANSWERS for each in run.assertions if each.verdict == "pass")
    if not (even and run.answers):
        return None
    if run.answers.accuracy is None or (chance := run.answers.chance_accuracy) is None:
        return f"`{run.name}` has no right answers to check, so the model may be no more than a balanced guesser."
    accuracy = decide_saved(parse_assertion(f"accuracy > {chance}"), run, strict=True)
    if accuracy.verdict == "pass":
        return None
    return (
        f"On `{run.name}` the model is a balanced guesser: its letters are even, but its accuracy of "
        f"{run.answers.accuracy:.1%} is not shown to be above the {chance:.1%} of chance."
    )
