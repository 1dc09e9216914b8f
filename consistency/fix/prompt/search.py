"""Search for an addition to the system message. A step takes a gain beyond noise, with the guards holding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from consistency.errors import MissingEvidence
from consistency.fix.proof import Diagnosis, Trial
from consistency.fix.selection import counts_against, headroom
from consistency.measures.changes import change_p
from consistency.records.fix import Results, Step
from consistency.records.run import SuiteRecord
from consistency.runs.saved import evidence_of
from consistency.suite.assertions import Assertion
from consistency.targets.setup import TargetSetup

MOST_GROUPS = 60
"""Of each suite's training groups. They go by their hashes, since the worst ones would improve by themselves."""
_FALSE_STEPS = 0.05


@dataclass
class Search:
    diagnoses: Sequence[Diagnosis]
    target_of: Callable[[str], TargetSetup]
    groups: int = MOST_GROUPS
    best: str = ""
    steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.trials: list[Trial] = [
            each.trial(sorted(each.task.split.training)[: self.groups]) for each in self.diagnoses
        ]
        self.failing: list[Sequence[Assertion]] = [
            each.failing or each.task.suite.assertions for each in self.diagnoses
        ]
        self._runs = {"": [each.before for each in self.trials]}

    def runs(self, text: str) -> list[SuiteRecord]:
        if text not in self._runs:
            self._runs[text] = [
                each.run(self.target_of(text), f"instruction {len(self._runs)}") for each in self.trials
            ]
        return self._runs[text]

    @property
    def done(self) -> bool:
        return bool(self.best) and not any(
            counts_against(each) for run in self.runs(self.best) for each in run.assertions
        )

    def weigh(self, text: str, than: str, tries: int, source: Literal["built-in", "writer"]) -> Step:
        """`tries` share the chance of a false step."""
        suites = zip(self.failing, self.runs(than), self.runs(text), strict=True)
        tests = [(each, before, after) for own, before, after in suites for each in own]
        level = _FALSE_STEPS / (tries * len(tests))
        gains, losses = zip(*(_change(*each, level) for each in tests), strict=True)
        step = Step(text=text, source=source, accepted=False, p=min(gains))
        if min(gains) > level or min(losses) <= level:
            step.reason = "something got worse" if min(losses) <= level else "no gain beyond noise"
        else:
            checks = (
                each.check(run, self.target_of(text), "search")
                for each, run in zip(self.trials, self.runs(text), strict=True)
            )
            broken = [guard.name for guards in checks for guard in guards if guard.fails]
            step.accepted, step.reason = not broken, f"breaks {', '.join(broken)}" if broken else ""
        self.steps.append(step)
        return step

    def consider(self, text: str) -> None:
        """Of an addition that has been accepted."""
        original = Results.of(self.runs(""))

        def rank(each: str) -> tuple[int, float]:
            results = Results.of(self.runs(each))
            return sum(map(counts_against, results.assertions)), -headroom(original, results)

        self.best = min((self.best or text, text), key=rank)

    def try_all(self, texts: Sequence[str]) -> None:
        """Each by itself, and then the others that helped after the best."""
        helped = []
        for text in texts:
            if not self.done and self.weigh(text, "", len(texts), "built-in").accepted:
                helped.append(text)
                self.consider(text)
        for text in (each for each in helped if each not in self.best):
            if (
                not self.done
                and self.weigh(both := f"{self.best}\n{text}", self.best, len(helped), "built-in").accepted
            ):
                self.consider(both)


def _change(assertion: Assertion, before: SuiteRecord, after: SuiteRecord, level: float) -> tuple[float, float]:
    """The p of a gain, and of a loss."""
    if any(each.text == assertion.text and each.value is None for run in (before, after) for each in run.assertions):
        return 1.0, 1.0
    try:
        rise, fall = change_p(assertion.measure, assertion.threshold, evidence_of(before), evidence_of(after), level)
    except MissingEvidence:
        return 1.0, 1.0
    return (fall, rise) if assertion.wants_less else (rise, fall)
