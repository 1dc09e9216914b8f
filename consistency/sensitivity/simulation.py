"""Each assertion on many dealings of a run's replies: with no fault, and with each fault in some of the questions."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from consistency.evidence.judges.choice import open_judge
from consistency.evidence.judges.stating import with_stated
from consistency.evidence.kinds import ASKED, kinds_of
from consistency.evidence.searching import TextModels, open_text_models
from consistency.measures.facts import reads_prose
from consistency.measures.measure import Need
from consistency.readers.readings import Readings
from consistency.records.facts import Finding, Search
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.records.sensitivity import SHARES, Sensitivity
from consistency.runs.saved import evidence_of
from consistency.runs.verdicts import decide
from consistency.search.replicates import HeldBack, Replicates
from consistency.search.search import Searcher
from consistency.sensitivity.faults import FAULTS, OF_PROSE, SHIFTS
from consistency.sensitivity.pools import Pool, as_group
from consistency.sensitivity.replay import Redrawn
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.schema import EMBEDDING_MODEL
from consistency.table.questions import Question
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup

_FAIR_RUNS, _FAULTY_RUNS, _FIRST_RUNS = 60, 10, 3


class Simulation:
    def __init__(self, run: SuiteRecord, target: TargetSetup, progress: Progress, was_live: bool) -> None:
        """Of `target`, only the judge is used. `was_live` is whether the run could draw fresh replies."""
        self._run, self._target, self._progress, self._was_live = run, target, progress, was_live
        self._pools = [Pool.of(group, run) for group in run.transcript]
        self._faults = [name for name in FAULTS if any(name in pool.replies for pool in self._pools)]
        self._embedding_model = run.embedding_model or EMBEDDING_MODEL
        self._readings: dict[bool, Readings] = {}

    def results(self) -> Iterator[Sensitivity]:
        for record in self._run.assertions:
            assertion = parse_assertion(record.text)
            result = Sensitivity(suite=self._run.name, assertion=record.text, share=record.share)
            if record.value is None:
                result.reason = "It had no value in the run."
            elif assertion.measure.needs & {Need.SCORES, Need.EMBEDDINGS}:
                result.reason = "An edited reply has no scores or embeddings in the record."
            elif ASKED in kinds_of(assertion, self._run.named_answers):
                result.reason = "An edited reply has no judge's answer in the record."
            else:
                self._simulate(assertion, result)
            yield result

    def _simulate(self, assertion: Assertion, result: Sensitivity) -> None:
        needs = assertion.measure.needs
        if Need.JUDGEMENTS in needs:
            self._judge_edited_replies(assertion.threshold.phrases)
        rng, stage, steps = random.Random(0), f"{self._run.name}: {assertion.text}", len(self._faults) + 1
        self._progress(stage, 0, steps)
        # A search sets its own rate of false alarms, and has no threshold to tune.
        has_floor = Need.VARIANTS in needs and Need.FACTS not in needs
        fair = [self._verdict(assertion, rng) for _ in range(_FAIR_RUNS if has_floor else 1)]
        result.false_alarms = None if Need.FACTS in needs else _share_failed(fair)
        if has_floor and (values := [verdict.value for verdict in fair if verdict.value is not None]):
            less = "<" in assertion.threshold.operator
            ends = [end for verdict in fair if verdict.interval and (end := verdict.interval[less]) is not None]
            result.noise_floor = float(np.median(values))
            result.tightest = float(np.quantile(values, 0.95 if less else 0.05))
            result.tightest_strict = float(np.quantile(ends, 0.95 if less else 0.05)) if ends else None
        for done, name in enumerate(self._faults, 2):
            result.catches[name] = [self._catch_rate(assertion, rng, name, share) for share in SHARES]
            self._progress(stage, done, steps)

    def _catch_rate(self, assertion: Assertion, rng: random.Random, fault: str, share: float) -> float:
        """A search is slow, so a fault that it misses in all of the first few trials is given up."""
        if Need.FACTS in assertion.measure.needs and fault in OF_PROSE and not reads_prose(assertion.threshold):
            return 0.0
        verdicts = [self._verdict(assertion, rng, fault, share) for _ in range(_FIRST_RUNS)]
        if _share_failed(verdicts) or Need.FACTS not in assertion.measure.needs:
            verdicts += [self._verdict(assertion, rng, fault, share) for _ in range(_FAULTY_RUNS - _FIRST_RUNS)]
        return _share_failed(verdicts)

    def _verdict(self, assertion: Assertion, rng: random.Random, fault: str = "", share: float = 0) -> AssertionRecord:
        """A fault goes nowhere that has no place for it."""
        places = [pool.question.id for pool in self._pools if fault in pool.replies]
        planted = set(rng.sample(places, min(len(places), max(1, round(share * len(self._pools))))))
        pools = {pool.question.id: (pool, fault if pool.question.id in planted else None) for pool in self._pools}
        questions = [pool.dealt(rng, own) for pool, own in pools.values()]
        table = replace(evidence_of(self._run), groups=list(map(as_group, questions)))
        if Need.FACTS in assertion.measure.needs:
            replicates = Redrawn(pools, rng) if self._was_live else HeldBack(questions)
            search = self._search(assertion, questions, replicates, rng)
            if self._was_live and fault in SHIFTS:
                search.findings = [finding for finding in search.findings if _would_recur(finding)]
            table = replace(table, searches=[search])
        return decide(assertion, table, self._run.strict)

    def _search(
        self, assertion: Assertion, questions: Sequence[Question], replicates: Replicates, rng: random.Random
    ) -> Search:
        """The run's own search, but for the claims that the judge would propose, which take too long."""
        threshold, is_exact = assertion.threshold, self._run.sampling.temperature == 0
        prose = reads_prose(threshold)
        if prose not in self._readings:
            means = self._means if prose else TextModels()
            # The readers learn from the edited replies too, as they would in a run that had the fault.
            cells = [cell for pool in self._pools for cells in pool.replies.values() for cell in cells]
            self._readings[prose] = Readings(cells, means.vectors, means.judge, remembered=None)
        searcher = Searcher(questions, self._readings[prose], replicates, rng.getrandbits(31), is_exact=is_exact)
        return searcher.search(threshold.options.get("by"), asks_the_judge=False)

    @cached_property
    def _means(self) -> TextModels:
        return open_text_models(evidence_of(self._run), self._embedding_model, self._target, self._progress)

    def _judge_edited_replies(self, claims: Sequence[str]) -> None:
        judge = open_judge(self._target, self._embedding_model, self._progress)
        edited = [
            reply
            for pool in self._pools
            for fault, cells in pool.replies.items()
            if fault
            for cell in cells
            for reply in cell
        ]
        for parsed, reply in zip(
            edited, with_stated(edited, judge, claims, f"{self._run.name}: judgements"), strict=True
        ):
            parsed.reply = reply


def _would_recur(finding: Finding) -> bool:
    """Whether a live run would find a shift too.

    In a single question, the "fresh" replies here are its own few over again. Where those happen to vary little, a
    shift is confirmed that new replies would not bear out. So it counts only if no reply is on the wrong side.
    """
    return finding.group is None or all(quote.count == quote.of for quote in finding.quotes)


def _share_failed(verdicts: Sequence[AssertionRecord]) -> float:
    return float(np.mean([verdict.verdict != "pass" for verdict in verdicts]))
