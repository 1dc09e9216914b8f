"""What a fix of the weights carries over to: longer replies, and cues that training never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from consistency.fix.beyond import knows_english
from consistency.fix.cued import cued, undivided
from consistency.fix.leaks import CUES
from consistency.fix.proof import Trial, labelled
from consistency.fix.selection import counts_against, paired_p
from consistency.measures.measure import Need
from consistency.records.fix import WiderRecord
from consistency.records.groups import Group
from consistency.records.known import Known, counterparts
from consistency.records.run import AssertionRecord
from consistency.records.wrapper import Cues
from consistency.runs.run import run_suite
from consistency.search.settings import FALSE_ALARMS
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.targets.setup import TargetSetup

_GROUPS, _MORE_GROUPS, _LONGER = 16, 64, 128


def prove_wider(
    trial: Trial, failing: Sequence[Assertion], cues: Cues | None, fixed: TargetSetup
) -> Iterator[WiderRecord]:
    """On a part of the held-out groups, since each kind takes a run of both models.

    Among so many small tests, one may fail by chance. So where a fault seems new, the kind is tested again on more
    groups and other replies, and that decides.
    """
    compared = [each for each in failing if Need.VARIANTS in each.measure.needs]
    model, suite = trial.original.weights, replace(trial.suite, assertions=compared)
    if not (compared and model and knows_english(model)):
        return
    other_seed = suite.sampling.model_copy(update={"seed": suite.sampling.seed + 1})
    second_looks = dict(_widened(replace(suite, groups=suite.groups[:_MORE_GROUPS], sampling=other_seed), cues))
    for kind, first_look in _widened(replace(suite, groups=suite.groups[:_GROUPS]), cues):
        records = _compare(kind, first_look, trial, fixed)
        is_suspect = any(record.created for record in records)
        yield from _compare(kind, second_looks[kind], trial, fixed) if is_suspect else records


def _compare(kind: str, suite: CheckedSuite, trial: Trial, fixed: TargetSetup) -> list[WiderRecord]:
    progress = labelled(trial.progress, kind)
    before, after = (run_suite(suite, each, progress=progress, confirms=False) for each in (trial.original, fixed))
    groups = {group.id: group for group in after.transcript}
    return [
        WiderRecord(
            suite=suite.name,
            kind=kind,
            groups=len(groups),
            before=old,
            after=new,
            created=created_fault(old, new, groups),
        )
        for old, new in zip(before.assertions, after.assertions, strict=True)
    ]


def created_fault(old: AssertionRecord, new: AssertionRecord, groups: dict[str, Group]) -> str:
    """Return the fault that the fixed model has and the original had not, if there is one beyond chance."""
    if new.verdict != "fail":
        return ""
    if new.findings:
        places = counterparts(new.findings, [Known.of(finding, groups) for finding in old.findings], groups)
        return next((own.sentence for own, place in zip(new.findings, places, strict=True) if place is None), "")
    p = paired_p(new)
    is_sure = new.settled if p is None else p <= FALSE_ALARMS
    return f"`{new.text}` fails." if is_sure and not counts_against(old) else ""


def _widened(suite: CheckedSuite, cues: Cues | None) -> Iterator[tuple[str, CheckedSuite]]:
    sampling = suite.sampling
    if not suite.extraction and sampling.max_tokens < _LONGER:
        # Paraphrases and embeddings are measured against the spread within a variant, which takes two samples.
        spread = any(Need.EMBEDDINGS in each.measure.needs for each in suite.assertions)
        spread |= not all(group.named for group in suite.groups)
        longer = sampling.model_copy(update={"max_tokens": _LONGER, "samples": min(sampling.samples, 1 + spread)})
        yield f"replies of {_LONGER} tokens", replace(suite, sampling=longer)
    for kind in cues.kinds if cues else ():
        for name, pairs in CUES.get(kind, {}).items():
            if cues and not name.startswith("facts"):  # such a fact may well call for another answer
                groups = [cued(group, kind, pairs[at % len(pairs)], cues) for at, group in enumerate(suite.groups)]
                yield name, replace(suite, groups=groups, assertions=list(map(undivided, suite.assertions)))
