"""The original's results on each part of a suite, and a candidate's beside them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from consistency.errors import ConsistencyError
from consistency.evidence.progress import Progress
from consistency.fix import guards, selection
from consistency.fix.tasks import Task, part_of
from consistency.fix.weights.plans import failing_groups
from consistency.measures.evidence import Need
from consistency.models.local.transformers import LocalModel
from consistency.records.fix import GuardRecord
from consistency.records.groups import Group
from consistency.records.run import SuiteRecord
from consistency.runs.run import assess, fetch_evidence, run_suite
from consistency.runs.saved import decide_saved
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.checked import CheckedSuite

_EVENNESS = ("dominant answer share", "prediction entropy", "position bias")


def labelled(progress: Progress, label: str) -> Progress:
    return lambda stage, done, total: progress(f"{stage} ({label})", done, total)


@dataclass
class Trial:
    suite: CheckedSuite
    before: SuiteRecord
    original: LocalModel
    progress: Progress

    @cached_property
    def _profile(self) -> guards.Profile:
        values = guards.profile(self.before, self.original, self.original, labelled(self.progress, "original"))
        # An assertion that holds already asks for no change.
        failed = {each.text for each in self.before.failed}
        exempt = guards.exempt([each for each in self.suite.assertions if each.text in failed])
        return {name: each for name, each in values.items() if name not in exempt}

    def run(self, model: LocalModel, label: str) -> SuiteRecord:
        return run_suite(self.suite, model, progress=labelled(self.progress, label), cache=model.cache)

    def test(self, model: LocalModel, label: str) -> tuple[SuiteRecord, list[GuardRecord]]:
        after = self.run(model, label)
        return after, self.check(after, model, label)

    def check(self, after: SuiteRecord, model: LocalModel, label: str) -> list[GuardRecord]:
        profile = guards.profile(after, model, self.original, labelled(self.progress, label))
        broken = [each for each in selection.as_guards(self.before, after) if not each.held]
        return [*guards.check_guards(self._profile, profile, self.suite.name), *broken]


class Diagnosis:
    """Only `fails` and `held_out` rest on the held-out groups."""

    def __init__(self, task: Task, original: LocalModel, progress: Progress, teaches_format: bool) -> None:
        self.task, self._original, self._progress, self._teaches_format = task, original, progress, teaches_format
        suite, split, cache = task.suite, task.split, original.cache
        self._answered = fetch_evidence(suite, original, cache, progress)
        whole = assess(suite, self._answered, original)
        self.require_verdicts(whole, "")
        self.fails = bool(self._missed(whole))
        if task.proved_elsewhere:
            before = run_suite(task.held_out, original, progress=progress, cache=cache)
            self.held_out = Trial(task.held_out, before, original, progress)
            self.fails |= bool(self._missed(before))
        else:
            self.held_out = self._trial(split.held_out)
        self.validation = self._trial(split.validation)
        self.training = part_of(suite, split.training)

    def _answers_to(self, fingerprints: Collection[str]) -> list[Group]:
        """Seeds come from a group's content, so the whole suite's replies are also those of any part."""
        wanted = set(fingerprints)
        return [group for group in self._answered if group.fingerprint in wanted]

    def _trial(self, fingerprints: Collection[str]) -> Trial:
        part = part_of(self.task.suite, fingerprints)
        before = assess(part, self._answers_to(fingerprints), self._original)
        return Trial(part, before, self._original, self._progress)

    @cached_property
    def failing(self) -> list[Assertion]:
        seen = self._trial([*self.task.split.training, *self.task.split.validation]).before
        return [each for each in self.task.suite.assertions if each.text in self._missed(seen)]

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
    def failing_groups(self) -> set[str]:
        return failing_groups(self.failing, self.training.evidence(self._answers_to(self.task.split.training)))


def _unreadable(run: SuiteRecord) -> set[str]:
    """The assertions that give an error for want of answers that can be read."""
    if not run.answers or run.answers.unparsed <= sum(run.answers.counts.values()):
        return set()
    errors = (parse_assertion(each.text) for each in run.assertions if each.verdict == "error")
    return {each.text for each in errors if Need.ANSWERS in each.measure.needs}


def guessing(run: SuiteRecord) -> str | None:
    """Even letters are what a random guesser gives too."""
    even = any(each.measure in _EVENNESS and each.verdict == "pass" for each in run.assertions)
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
