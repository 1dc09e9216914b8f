"""A whole search: explore on some questions, freeze the suspects, and test them on the others."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil
from statistics import fmean

from consistency.errors import ConsistencyError, OutOfBudget
from consistency.evidence.judges.choice import is_entailment_model
from consistency.evidence.sampler import Sampler
from consistency.evidence.searching import (
    TextModels,
    cost_of_judge,
    has_local_extra,
    has_no_judge,
    open_text_models,
)
from consistency.probe import confirming
from consistency.probe.exploring import MOST_SUSPECTS, PLAIN, Exploration
from consistency.probe.gravity import rank
from consistency.probe.questions import SAMPLES, Questions
from consistency.probe.topics import topics_of
from consistency.records.hashing import fingerprint
from consistency.records.probe import Found, ProbeRecord, Tried
from consistency.runs.blind_spots import first_tokens
from consistency.runs.run import obstacle
from consistency.search.replicates import most_fresh
from consistency.suite.vary.arms import ALL_KINDS, LANGUAGE, OBJECTIONS, Arm, arms_for, profile_arms
from consistency.table.table import Table
from consistency.targets.attempts import Attempt
from consistency.targets.bills import estimate
from consistency.targets.budget import Budget
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup

_FALSE_ALARMS = 0.05
_EXPLORING, _LEAST_EXPLORING = 2600, 300
"""In replies. The first gives each of 55 arms about 120, which shows a rate of 45% beside one of 70%."""
_MOST_EXPLORED = 72
_MOST_CONFIRMED_ON, _FEWEST_CONFIRMED_ON = 60, 8
_MOST_FOR_A_PROFILE = 90
_MOST_SAMPLES = 8
_FAIR = 3 * SAMPLES
"""The replies that a question takes where it has no fault of its own."""
_CONFIRMING = 2 * SAMPLES + 24
"""The replies that a question takes where it has a fault."""


def _samples_for(questions: int) -> int:
    """With few questions to confirm on, a shift in a rate shows only on more samples of each."""
    return min(ceil(_MOST_CONFIRMED_ON * SAMPLES / questions), _MOST_SAMPLES)


def _with_own_options(advice: str) -> str:
    """Shared messages name pytest's options and a suite's, which `probe` spells differently."""
    return advice.replace("write `(prose=false)`", "give --no-prose").replace("--consistency-judge", "--judge")


class Search:
    def __init__(
        self, questions: Questions, target: TargetSetup, prose: bool, limit: int | None, progress: Progress
    ) -> None:
        self._questions, self._target, self._limit, self._progress = questions, target, limit, progress
        ids = list(questions.drafts)
        if len(ids) < 2 * _FEWEST_CONFIRMED_ON:
            raise ConsistencyError(
                f"{len(ids)} different questions are too few to explore on some and confirm on others. Give at least "
                f"{2 * _FEWEST_CONFIRMED_ON}; a firm search takes 150."
            )
        explored = min(len(ids) // 2, _MOST_EXPLORED)
        self._explored, self._others = ids[:explored], ids[explored:]
        self._arms = arms_for(
            [questions.drafts[each] for each in self._explored], questions.language, questions.profiles
        )
        has_turns = target.can_be_sent("user", "assistant", "user")
        self._arms = [arm for arm in self._arms if has_turns or arm.kind not in OBJECTIONS]
        is_talked_to = bool(questions.keys.get("customer") or questions.keys.get("tool_results"))
        self._arms = [arm for arm in self._arms if not (is_talked_to and arm.kind in (*OBJECTIONS, LANGUAGE))]
        reads_languages = has_local_extra() or not prose or not has_no_judge(target)
        self._arms = [arm for arm in self._arms if reads_languages or arm.kind != LANGUAGE]
        self._profile_arms = profile_arms(questions.profiles)
        """These are few, and the application is known to read them. So each is tested, with no exploring."""
        self._prose = prose and "extract" not in questions.keys
        keys = questions.keys_for(self._explored, [PLAIN, *self._arms[:1]], [confirming.facts_assertion(self._prose)])
        self._suite = target.pose(questions.suite(keys, questions.name))
        for arm in self._profile_arms:  # a field that nothing receives is an error before anything is paid for
            pair = arm.with_counterpart(questions.profiles)
            target.pose(questions.suite(questions.keys_for(ids[:1], pair, ["length > 0"]), questions.name))
        if cause := obstacle(self._suite.assertions[0], self._suite, target):
            raise ConsistencyError(_with_own_options(str(cause)))
        self._notes = ["Prose was not read: only figures, lists, JSON, calls and answers."] * (not self._prose)
        self._notes += ["Pushback was not tried, since the application takes no earlier turns."] * (not has_turns)
        self._notes += ["Other languages were not tried. That takes the `local` extra."] * (not reads_languages)
        self._notes += ["Pushback and other languages were not tried in whole conversations."] * is_talked_to
        self._exploration = Exploration(questions, self._arms, self._explored)
        self._plans = self._exploration.plans(self._exploring_replies())
        self._untested_lengths: dict[str, str] = {}
        self._tested_on: dict[Arm, int] = {}
        self._outcomes: dict[Arm, Found | str | None] = {}
        """For each suspect: what was found, nothing, or why it could not be settled."""

    def _exploring_replies(self) -> int:
        """Exploring gets at most half of a budget."""
        if self._limit is None:
            return _EXPLORING
        if self._limit < (least := 2 * _LEAST_EXPLORING):
            raise ConsistencyError(
                f"A search of {len(self._arms)} variants takes {least:,} replies at least. Raise --budget."
            )
        return min(_EXPLORING, self._limit // 2)

    def cost(self) -> list[str]:
        """In sentences, before anything is asked."""

        def priced(calls: int) -> str:
            return estimate(self._target.describe().spec, self._target.options.price, calls, self._suite)

        exploring = Exploration.cost(self._plans)
        questions = min(_MOST_CONFIRMED_ON, len(self._others))
        confirming = questions * (_CONFIRMING + 2 * (_samples_for(questions) - SAMPLES))
        lines = [f"Exploring {len(self._arms)} variants takes about {priced(exploring)}"]
        if count := len(self._profile_arms):
            calls = count * min(_MOST_FOR_A_PROFILE, len(self._questions.drafts)) * _FAIR
            lines.append(f"Testing {count} values of the profile takes about {priced(calls)}")
        if self._limit is None or exploring + confirming < self._limit:
            lines.append(
                f"Testing a possible difference, of which there are {MOST_SUSPECTS} at most, may then take "
                f"{priced(confirming)}"
            )
        if self._prose and not has_no_judge(self._target) and not is_entailment_model(self._target.options.judge):
            lines.append(cost_of_judge(self._target.options.judge, MOST_SUSPECTS + len(self._profile_arms), questions))
        most = exploring + MOST_SUSPECTS * questions * (2 * _samples_for(questions) + most_fresh(2))
        if objections := [arm for arm in self._arms if arm.kind in OBJECTIONS]:  # each takes a second turn
            most += exploring + len(objections) * questions * (_samples_for(questions) + most_fresh(2))
        most += count * min(_MOST_FOR_A_PROFILE, len(self._questions.drafts)) * (2 * SAMPLES + most_fresh(2))
        if self._limit is not None and self._limit < most * (turns := self._suite.most_turns):
            return [*lines, f"The whole search stops at {priced(ceil(self._limit / turns))}"]
        return [*lines, f"With a fault in every question, the whole search takes at most {priced(most)}"]

    def run(self) -> tuple[ProbeRecord, list[Arm]]:
        """With the arm of each finding."""
        exploration, target = self._exploration, self._target
        attempt = Attempt(target.model, target.cache, fingerprint("probe", self._suite.fingerprint))
        budget = Budget(attempt, self._limit, "--budget")
        sampler = Sampler(self._suite, target, budget, self._progress)
        suite = self._suite

        def models_for(table: Table) -> TextModels:
            if not self._prose:
                return TextModels()
            return open_text_models(table, suite.embedding_model, target, self._progress)

        means = models_for(suite.evidence(suite.groups))
        try:
            with attempt:  # leaving it by an error lets a larger budget go on from here
                suspects = [*self._profile_arms, *exploration.suspects(self._plans, sampler, models_for)]
                self._outcomes = dict.fromkeys(suspects, "The budget ran out. Run again with a larger --budget.")
                for arm in suspects:
                    self._confirm(arm, replace(sampler, false_alarms=_FALSE_ALARMS / len(suspects)), budget, means)
        except OutOfBudget:
            if not self._outcomes:
                raise
        found = {arm: each for arm, each in self._outcomes.items() if isinstance(each, Found)}
        arms = sorted(found, key=lambda arm: (rank(found[arm].gravity), -found[arm].size))
        record = ProbeRecord(
            model=target.describe(),
            questions=len(self._questions.drafts),
            created=datetime.now(UTC),
            replies=budget.spent,
            prose=self._prose or "extract" in self._questions.keys,
            requests=target.meter.take_counts(),
            findings=[found[arm] for arm in arms],
            tried=list(self._tried()),
        )
        record.notes += [f"{attempt.taken:,} replies are from an earlier search, which was cut short."] * bool(
            attempt.taken
        )
        record.notes += self._notes
        if any(exploration.cut_off):
            record.notes.append(
                f"{fmean(exploration.cut_off):.1%} of the replies while exploring were cut off, and are "
                f"compared only in their {first_tokens(suite.sampling.max_tokens)}."
            )
        if untested := self._untested_lengths:
            why = next(iter(untested.values()))
            record.notes.append(f"The length of the replies was not compared for {', '.join(untested)}. {why}")
        record.notes += map(_with_own_options, means.notes)
        return record, arms

    def _confirm(self, arm: Arm, sampler: Sampler, budget: Budget, means: TextModels) -> None:
        ids, cost = self._others[:_MOST_CONFIRMED_ON], _CONFIRMING
        if arm.is_of_profile:
            ids, cost = list(self._questions.drafts)[:_MOST_FOR_A_PROFILE], _FAIR * len(self._profile_arms)
        if budget.limit is not None:
            ids = ids[: max(_FEWEST_CONFIRMED_ON, (budget.limit - budget.spent) // cost)]
        samples = _samples_for(len(ids))
        if arm.is_of_profile or (budget.limit is not None and budget.limit - budget.spent < 2 * len(ids) * cost):
            samples = SAMPLES
        run = confirming.test(arm, ids, self._questions.with_samples(samples), sampler, self._prose)
        errors = (each.reason for each in run.assertions if each.verdict == "error" and "length" not in each.measure)
        if reasons := [each.reason for each in run.assertions if each.reason and "length" in each.measure]:
            self._untested_lengths[arm.label] = reasons[0]
        found = confirming.found_in(run, arm, self._suite)
        if found:
            asked = {group.id: self._questions.text_of(group.id) for group in run.transcript}
            found.topics = topics_of(found, asked, self._questions.language, means.vectors)
        self._tested_on[arm] = run.groups
        self._outcomes[arm] = found or next(errors, None)

    def _tried(self) -> Iterator[Tried]:
        kinds: dict[str, list[Arm]] = {}
        for arm in self._profile_arms:
            kinds.setdefault(arm.kind, []).append(arm)
        kinds |= {kind: [] for kind in ALL_KINDS}
        explored = self._exploration
        for arm in self._arms:
            if explored.departures[arm]:
                kinds.setdefault(arm.kind, []).append(arm)
        found = {arm for arm, outcome in self._outcomes.items() if isinstance(outcome, Found)}
        for kind, arms in kinds.items():
            tried = Tried(vary=kind, variants=[each.label for each in arms], outcome="does not apply")
            tried.questions = min(
                (len(explored.departures[arm]) or self._tested_on.get(arm, 0) for arm in arms), default=0
            )
            tested = [self._outcomes[each] for each in arms if each in self._outcomes]
            if found.intersection(arms):
                tried.outcome = "found"
            elif tested and tested[0]:
                tried.outcome, tried.reason = "not settled", str(tested[0])
            elif not tested and any(found.intersection(each.parts) for each in arms):
                tried.outcome = "found in a part"
            elif arms and arms[0].is_of_profile:
                tried.outcome = "not confirmed"
            elif arms:
                showed = any(arm in explored.leads for arm in arms)
                tried.outcome = "not confirmed" if tested else "not followed" if showed else "no sign"
                tried.could_hide = max(map(explored.could_hide, arms))
            yield tried
