"""Each assertion on many dealings of a run's replies: with no fault, and with each fault in some of the questions."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import stats

from consistency.cache import NO_CACHE
from consistency.evidence.facts.inquiry import add_stated
from consistency.evidence.judges.choice import open_judge
from consistency.evidence.judges.protocol import Judge
from consistency.evidence.kinds import ASKED, kinds_of
from consistency.evidence.progress import Progress
from consistency.evidence.target import Target
from consistency.measures.evidence import Need
from consistency.records.groups import Group
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.records.sensitivity import SHARES, Sensitivity
from consistency.runs.saved import evidence_of
from consistency.runs.verdicts import decide
from consistency.sensitivity.faults import FAULTS
from consistency.sensitivity.pools import Pool
from consistency.sensitivity.replay import Replay, searched
from consistency.suite.assertions import Assertion, parse_assertion
from consistency.suite.load import build_suite
from consistency.suite.source import Source

_FAIR_RUNS, _FAULTY_RUNS = 60, 10


class Simulation:
    def __init__(self, run: SuiteRecord, target: Target, progress: Progress) -> None:
        """Of `target`, only the judge is used."""
        self._run, self._progress = run, progress
        self._pools = [Pool.of(group, run) for group in run.transcript]
        self._faults = [name for name in FAULTS if any(name in pool.faulty for pool in self._pools)]
        shell = build_suite(Source(run.name, {"groups": ["?"], "assert": ["length > 0"]}), run.name, None)
        suite = replace(shell, language=run.language, sampling=run.sampling, groups=run.transcript)
        drew = any(group.inquiry and group.inquiry.confirmable for group in run.transcript)
        self._replay = Replay(suite, target, NO_CACHE, progress, redraws=drew)

    @cached_property
    def _judge(self) -> Judge:
        return open_judge(self._replay)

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
            elif Need.FACTS in assertion.measure.needs:
                result.catches = {name: self._facts_caught(assertion, name) for name in self._faults}
            else:
                self._simulate(assertion, result)
            yield result

    def _planted(self, fault: str, share: float) -> tuple[list[Pool], int]:
        """Where it can go, and in how many it does. It goes nowhere that has no place for it."""
        places = [each for each in self._pools if fault in each.faulty]
        return places, min(len(places), max(1, round(share * len(self._pools))))

    def _verdict(self, assertion: Assertion, rng: random.Random, fault: str = "", share: float = 0) -> AssertionRecord:
        planted = {id(each) for each in rng.sample(*self._planted(fault, share))} if fault else set()
        groups = [pool.dealt(rng, fault if id(pool) in planted else None) for pool in self._pools]
        return decide(assertion, replace(evidence_of(self._run), groups=groups), self._run.strict)

    def _simulate(self, assertion: Assertion, result: Sensitivity) -> None:
        if Need.JUDGEMENTS in assertion.measure.needs:
            add_stated(list(self._edited_groups()), self._replay, self._judge, assertion.claim.phrases)
        rng, stage, cells = random.Random(0), f"{self._run.name}: {assertion.text}", len(self._faults) + 1
        self._progress(stage, 0, cells)
        fair = [self._verdict(assertion, rng) for _ in range(_FAIR_RUNS if self._compares(assertion) else 1)]
        result.false_alarms = _missed(fair)
        if self._compares(assertion) and (values := [each.value for each in fair if each.value is not None]):
            less = "<" in assertion.claim.operator
            ends = [end for each in fair if each.interval and (end := each.interval[less]) is not None]
            result.noise_floor = float(np.median(values))
            result.tightest = float(np.quantile(values, 0.95 if less else 0.05))
            result.tightest_strict = float(np.quantile(ends, 0.95 if less else 0.05)) if ends else None
        for done, name in enumerate(self._faults, 2):
            runs = ([self._verdict(assertion, rng, name, share) for _ in range(_FAULTY_RUNS)] for share in SHARES)
            result.catches[name] = list(map(_missed, runs))
            self._progress(stage, done, cells)

    @staticmethod
    def _compares(assertion: Assertion) -> bool:
        return Need.VARIANTS in assertion.measure.needs

    def _edited_groups(self) -> Iterator[Group]:
        for pool in self._pools:
            replies = [reply for each in pool.faulty.values() for reply in each.values()]
            first, *others = pool.group.variants
            variants = [first.model_copy(update={"replies": replies}), *others]
            yield pool.group.model_copy(update={"variants": variants})

    def _facts_caught(self, assertion: Assertion, fault: str) -> list[float]:
        """From the share of planted groups that one search names, the chance that enough of so many are named."""
        claim, pools = assertion.claim, [each for each in self._pools if len(each.group.variants) > 1]
        if not any(fault in each.faulty for each in pools):
            return [0.0] * len(SHARES)
        judge = self._judge if claim.options.get("prose") != "false" else None
        groups = searched(pools, fault, self._replay, judge, claim.options.get("by"))
        named = np.mean([any(each.counts for each in group.inquiry.suspects) for group in groups if group.inquiry])
        scale = len(pools) if claim.percent else 1
        allowed = max((count for count in range(len(pools) + 1) if claim.holds(count / scale)), default=-1)
        return [float(stats.binom.sf(allowed, self._planted(fault, share)[1], named)) for share in SHARES]


def _missed(verdicts: Sequence[AssertionRecord]) -> float:
    return float(np.mean([each.verdict != "pass" for each in verdicts]))
