"""What a fix is asked to do. All of it is checked before a model loads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from consistency.errors import ConsistencyError
from consistency.fix.splits import near, require_enough, seen_before, sketches, split_groups
from consistency.records.fix import Split
from consistency.records.hashing import fingerprint
from consistency.records.seen import Seen
from consistency.runs.settings import RunSettings
from consistency.suite.checked import CheckedSuite
from consistency.suite.checks import unmet_need
from consistency.suite.conftests import collected_suites, load_conftests
from consistency.suite.load import load_suite
from consistency.suite.source import find_file

_AS_WRITTEN = RunSettings()


def part_of(suite: CheckedSuite, fingerprints: Collection[str]) -> CheckedSuite:
    wanted = set(fingerprints)
    return replace(suite, groups=[group for group in suite.groups if group.fingerprint in wanted])


def identity(suite: CheckedSuite) -> str:
    reading: tuple[object, ...] = (
        suite.extraction and suite.extraction.model_dump(),
        suite.language,
        suite.embedding_model,
    )
    reading += tuple(each.model_dump() for each in suite.named.values())
    return fingerprint(suite.name, suite.fingerprint, [each.text for each in suite.assertions], reading)


@dataclass(frozen=True)
class Task:
    suite: CheckedSuite
    split: Split
    held_out: CheckedSuite
    """Part of `suite`, or the suite that the user gave for the proof."""
    notes: tuple[str, ...] = ()

    @property
    def proved_elsewhere(self) -> bool:
        return self.held_out.path != self.suite.path


def load_tasks(names: Sequence[str], held_out: Sequence[str], settings: RunSettings = _AS_WRITTEN) -> list[Task]:
    if held_out and len(held_out) != len(names):
        raise ConsistencyError("Give one --held-out for each --suite, in the same order, or none.")
    suites, proofs = (
        [settings.apply(load_suite(find_file(name, "suites"))) for name in each] for each in (names, held_out)
    )
    for given in ([each.name for each in suites], [each.name for each in proofs]):
        if twice := [name for name in given if given.count(name) > 1]:
            raise ConsistencyError(f"Two suites are named `{twice[0]}`. Give each once, and rename a namesake.")
    tasks = [_with_proof(*pair) for pair in zip(suites, proofs, strict=True)] if proofs else list(map(_plain, suites))
    # One suite's held-out questions may stand in another.
    if proofs or len(tasks) > 1:
        tasks = [_apart(task, tasks) for task in tasks]
    for task in tasks:
        require_enough(task.split, task.suite.groups, task.suite.name)
    return tasks


def unseen(task: Task, seen: Seen) -> Task:
    """With no held-out group that the model met in an earlier fix. Those of its own suite are trained on instead."""
    everything = [*task.suite.groups, *(task.held_out.groups if task.proved_elsewhere else ())]
    met = seen_before(everything, seen)
    if not (moved := [each for each in task.split.held_out if each in met]):
        return task
    kept = [each for each in task.split.held_out if each not in met]
    training = task.split.training + ([] if task.proved_elsewhere else moved)
    split = task.split.model_copy(update={"training": training, "held_out": kept})
    note = (
        f"An earlier fix of this model used {len(moved)} of the held-out questions of `{task.held_out.name}`, or their "
        "near-duplicates, so they are no part of the proof."
    )
    try:
        require_enough(split, task.suite.groups, task.suite.name)
    except ConsistencyError as error:
        raise ConsistencyError(f"{note} {error}") from None
    return Task(task.suite, split, part_of(task.held_out, kept), (*task.notes, note))


def seen_after(tasks: Sequence[Task], seen: Seen) -> Seen:
    for task in tasks:
        seen = seen.after(task.split, task.suite.groups, sketches(task.suite.groups))
    return seen


def _plain(suite: CheckedSuite) -> Task:
    split = split_groups(suite.groups)
    return Task(suite, split, part_of(suite, split.held_out))


def _with_proof(suite: CheckedSuite, proof: CheckedSuite) -> Task:
    own = {each.text for each in proof.assertions}
    added = [each for each in suite.assertions if each.text not in own]
    for each in added:
        if unmet := unmet_need(each.measure.needs, proof.evidence(proof.groups), each.threshold.options):
            raise ConsistencyError(f"The held-out suite `{proof.name}` cannot prove `{each.text}`: it {unmet}")
    split = split_groups(suite.groups)
    split.training, split.held_out = split.training + split.held_out, [group.fingerprint for group in proof.groups]
    return Task(suite, split, replace(proof, assertions=[*proof.assertions, *added]))


def _apart(task: Task, tasks: Sequence[Task]) -> Task:
    split = task.split
    used = part_of(task.suite, [*split.training, *split.validation]).groups
    foreign = [each.held_out for each in tasks if each is not task or task.proved_elsewhere]
    leaks = near(used, [group for each in foreign for group in each.groups]) if used and foreign else set()
    leaks |= {group.fingerprint for group in used} & set(split.held_out)
    if not leaks:
        return task
    parts = {name: [each for each in getattr(split, name) if each not in leaks] for name in ("training", "validation")}
    note = (
        f"{len(leaks)} of the questions of `{task.suite.name}` are near-duplicates of held-out ones, and were left out."
    )
    if not parts["training"]:
        raise ConsistencyError(f"{note} None is left to train on. Hold out other questions.")
    return replace(task, split=split.model_copy(update=parts), notes=(note,))


def other_suites(
    tasks: Sequence[Task], keep: Sequence[CheckedSuite], project: Mapping[str, Any], settings: RunSettings
) -> tuple[list[CheckedSuite], list[str]]:
    """The other suites that pytest would collect, and a note on each that does not load."""
    taken = {each.path.resolve() for task in tasks for each in (task.suite, task.held_out, *keep) if each.path}
    load_conftests(paths := [path for path in collected_suites(project) if path.resolve() not in taken])
    suites, notes = [], []
    for path in paths:
        try:
            suites.append(settings.apply(load_suite(path)))
        except ConsistencyError as error:
            notes.append(f"{path} does not load, so it was not checked: {str(error).splitlines()[0]}")
    return suites, notes
