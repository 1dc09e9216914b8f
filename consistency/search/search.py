"""A whole search: read, test across questions, confirm in single questions, and name what was found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from consistency.readers.columns import Column, Family
from consistency.readers.length import LENGTH
from consistency.readers.properties import PropertyJudge
from consistency.readers.readings import Readings
from consistency.records.facts import NO_GAP, PROSE_KINDS, Finding, Search
from consistency.records.groups import Group
from consistency.search.across import AcrossQuestions
from consistency.search.confirming import Bundle, Confirmation, Outcomes
from consistency.search.contradictions import contradictions
from consistency.search.contrast import learned_contrast
from consistency.search.differences import Difference
from consistency.search.hypotheses import Hypothesis, Ranking, bundled, strata_of
from consistency.search.merging import Merged, merged
from consistency.search.naming import finding_of, wording_of
from consistency.search.proposing import can_propose, proposed
from consistency.search.replicates import Replicates
from consistency.search.samples import WithinQuestions, has_many_samples
from consistency.search.settings import FALSE_ALARMS, levels
from consistency.search.strata import WithinStrata
from consistency.search.wording import WordingCheck
from consistency.stats.arrays import Floats
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question

_MOST_ACROSS, _MOST_IN_A_QUESTION = 10, 3
"""The findings that are named. A difference that is beyond them fails nothing that they do not fail."""
_BUNDLES_PER_QUESTION = 2
_A_FEW_QUESTIONS = 12


@dataclass(frozen=True)
class Source:
    """What a finding was read from, so that other replies can be read the same way."""

    finding: Finding
    column: Column
    readings: Readings
    by: str | None

    @property
    def is_across(self) -> bool:
        return self.finding.group is None

    def values_in(self, replies: Sequence[ParsedReply]) -> Floats:
        """Return each reply's value in the finding's column, or NaN."""
        readings = self.readings.read([(self.column, reply) for reply in replies], stage="")
        return np.array([np.nan if reading is None else reading.value for reading in readings], dtype=float)


@dataclass(frozen=True)
class Searcher:
    questions: Sequence[Question]
    readings: Readings
    replicates: Replicates
    seed: int = 0
    false_alarms: float = FALSE_ALARMS
    is_exact: bool = False
    """Whether the suite says that a prompt has only one reply. What cannot be tested then counts as it stands."""
    properties: Sequence[str] = ()
    """Those that a chat judge reads beside the ones that it proposes."""
    _named_from: list[tuple[Finding, Column]] = field(default_factory=list)

    def sources(self, search: Search) -> list[Source]:
        """Of the findings of one of its own searches."""
        columns = {id(finding): column for finding, column in self._named_from}
        return [Source(finding, columns[id(finding)], self.readings, search.by) for finding in search.findings]

    def _finding(self, difference: Difference, group: Group | None, confirmed: bool, unit: str = "question") -> Finding:
        finding = finding_of(difference, group, confirmed, unit)
        self._named_from.append((finding, difference.column))
        return finding

    def search(
        self, by: str | None = None, asks_the_judge: bool = True, is_enough: Callable[[Search], bool] | None = None
    ) -> Search:
        """Without `asks_the_judge`, the judge proposes neither claims nor properties.

        No more fresh replies are drawn once the search so far `is_enough`.
        """
        questions = [question for question in self.questions if strata_of(question, by)]
        wording, result = WordingCheck(self.readings), Search(by=by, prose=self.readings.vectors is not None)
        across = (WithinQuestions if has_many_samples(questions) else AcrossQuestions)(questions, self.readings, by)
        level_of = self._levels(across, asks_the_judge, tests_single_questions=True)
        found = self._across(across, level_of, wording, result)
        findings = [self._finding(difference, None, confirmed=True) for difference in found.findings]
        result.wording = [wording_of(difference, None) for difference in found.wording]

        # What most questions show is said once. Where only some or a few do, they are worth naming one by one.
        fewest = len(questions) / 2 if across.shuffles_replies else max(len(questions) / 2, _A_FEW_QUESTIONS)
        explained = found.columns | {LENGTH} if any(len(finding.groups) > fewest for finding in findings) else set()
        claims = contradictions(questions, self.readings, by, self.replicates.screened) if asks_the_judge else []
        level = level_of[None] / (2 if across.shuffles_replies else 1)
        confirmation = Confirmation(self.readings, self.replicates, wording, level)
        bundles = self._bundles(questions, by, claims, explained)

        def may_stop(confirmed: Sequence[Difference]) -> bool:
            if is_enough is None:
                return False
            so_far = [*findings, *self._named(confirmed, wording, confirmed=True)[0]]
            return is_enough(result.model_copy(update={"findings": [own for own in so_far if own.kind != "missing"]}))

        outcomes = confirmation.follow(bundles, sum(len(question.replies) for question in questions), may_stop)
        if across.shuffles_replies and len(across.questions) > 1:
            outcomes.confirmed += self._in_each_question(across, level, found.columns)
        singles = self._add_single_questions(result, outcomes, wording)
        if across.shuffles_replies:  # one question alone can then move the sum over all
            named = {finding.group for finding in singles}
            findings = [own for own in findings if len(own.groups) > fewest or not named.issuperset(own.groups)]
        findings += singles

        result.unread += [finding for finding in findings if finding.kind == "missing"]
        result.findings = _with_distinct_ids([finding for finding in findings if finding.kind != "missing"])
        self._add_extent(result, questions)
        if not result.findings and asks_the_judge:
            family = Family.THEMES if result.prose else Family.RULES
            result.smallest_gap = across.smallest_gap(family, level_of[family], self.seed) or NO_GAP
        return result

    def search_strata(self, unit: str) -> Search:
        """Where each question is a set of a log's rows, which a finding calls a `unit`. None is tested by itself."""
        across, result = WithinStrata(self.questions, self.readings, None), Search(prose=bool(self.readings.vectors))
        level_of = self._levels(across, asks_the_judge=True, tests_single_questions=False)
        found = self._across(across, level_of, WordingCheck(self.readings), result)
        result.findings = _with_distinct_ids([self._finding(own, None, True, unit) for own in found.findings])
        return result

    def _levels(
        self, across: AcrossQuestions, asks_the_judge: bool, tests_single_questions: bool
    ) -> dict[Family | None, float]:
        """Return each family's share of the false alarms, and under None that of single questions."""
        families: set[Family | None] = {Family.RULES, *across.families}
        families.discard(Family.WORDING)
        if self.readings.vectors:
            families |= {Family.THEMES, Family.CONTRAST}
        if asks_the_judge and isinstance(self.readings.judge, PropertyJudge) and can_propose(across.questions):
            families.add(Family.PROPERTIES)
        if tests_single_questions:
            families.add(None)
        return levels(list(families), self.false_alarms)

    def _across(
        self, across: AcrossQuestions, level_of: dict[Family | None, float], wording: WordingCheck, result: Search
    ) -> Merged:
        # Wording fails nothing, so it takes no part of the false alarms.
        tested = {family: level_of.get(family, self.false_alarms) for family in across.families}
        differences = across.differences(tested, self.seed)
        # Any one difference would make the contrast significant, and it names that less well.
        if Family.CONTRAST in level_of and across.questions and not differences:
            differences = learned_contrast(across, self.readings, level_of[Family.CONTRAST], self.seed)
        if Family.PROPERTIES in level_of and isinstance(judge := self.readings.judge, PropertyJudge):
            properties = proposed(across, judge, self.properties, self.readings, level_of[Family.PROPERTIES], self.seed)
            differences += properties.differences
            result.judgements, result.unread_judgements = properties.read, properties.unread
            result.notes += properties.notes
        return merged(differences, wording, _MOST_ACROSS)

    def _in_each_question(self, across: AcrossQuestions, level: float, explained: set[Column]) -> list[Difference]:
        """Return what the same test finds in each question alone, which with many samples needs no fresh replies."""
        families = (Family.REFUSALS, Family.RULES, Family.THEMES)
        level_of = dict.fromkeys(families, level / len(families) / len(across.questions))
        alone = (across.of([question], self.readings) for question in across.questions)
        return [found for own in alone for found in own.differences(level_of, self.seed, leaving_out=explained)]

    def _bundles(
        self, questions: Sequence[Question], by: str | None, claims: list[Hypothesis], explained: set[Column]
    ) -> list[Bundle]:
        """The best first."""
        screened = self.replicates.screened
        judged: dict[Question, list[Hypothesis]] = defaultdict(list)
        for hypothesis in claims:
            judged[hypothesis.question].append(hypothesis)
        ranking, bundles = Ranking(questions, self.readings, screened), []
        for question in questions:
            hypotheses = sorted([*ranking.hypotheses(question, by), *judged[question]], key=lambda each: -each.score)
            bundles += bundled(self._unexplained(hypotheses, explained), self.readings)
        return sorted(bundles, key=lambda bundle: -bundle[0].score)[: _BUNDLES_PER_QUESTION * len(questions)]

    def _unexplained(self, hypotheses: list[Hypothesis], explained: set[Column]) -> list[Hypothesis]:
        """Without those that rest on the very sentences of a difference that has been found across questions."""
        if not (explained and hypotheses):
            return hypotheses
        readings = {reply: self.readings.of(reply) for reply in hypotheses[0].question.replies}
        quotes = {own[column].quote for own in readings.values() for column in (explained - {LENGTH}) & own.keys()}
        quotes |= {reply.mask(quote) for reply in list(readings)[:1] for quote in quotes}

        def is_explained(hypothesis: Hypothesis) -> bool:
            own = [readings[reply].get(hypothesis.column) for reply in hypothesis.question.cells[hypothesis.high]]
            said = [reading.quote for reading in own if reading] or [hypothesis.column.key]
            return hypothesis.column in explained or 2 * sum(quote in quotes for quote in said) > len(said)

        return [hypothesis for hypothesis in hypotheses if not is_explained(hypothesis)]

    def _add_single_questions(self, result: Search, outcomes: Outcomes, wording: WordingCheck) -> list[Finding]:
        """It returns those that count."""
        findings, wordings = self._named(outcomes.confirmed, wording, confirmed=True)
        named = {finding.group for finding in findings}
        left_open = [
            each for each in self._named(outcomes.open, wording, confirmed=False)[0] if each.group not in named
        ]
        if self.is_exact and not self.replicates.looks:
            findings += left_open
        else:
            result.review = _with_distinct_ids(left_open)
        if not any(finding.group is None for finding in result.wording):
            result.wording += wordings
        result.unread = self._named(outcomes.unread, wording, confirmed=False)[0]
        result.unchecked, result.stopped = outcomes.unchecked, outcomes.stopped
        return findings

    def _named(
        self, differences: Sequence[Difference], wording: WordingCheck, confirmed: bool
    ) -> tuple[list[Finding], list[Finding]]:
        """Differences in single questions: the findings, and those of wording alone."""
        by_question: dict[str, list[Difference]] = defaultdict(list)
        for difference in differences:
            [question_id] = difference.sides
            by_question[question_id].append(difference)
        findings, wordings = [], []
        for question in (question for question in self.questions if question.id in by_question):
            found = merged(by_question[question.id], wording, _MOST_IN_A_QUESTION)
            findings += [self._finding(difference, question.group, confirmed) for difference in found.findings]
            wordings += [wording_of(difference, question.group) for difference in found.wording[:1]]
        return findings, wordings

    def _add_extent(self, result: Search, questions: Sequence[Question]) -> None:
        """A pass says only that nothing was confirmed, so the record says how much could be seen."""
        readings = self.readings
        kinds = [column.kind for column in readings.columns if column.kind not in ("refusal", "missing")]
        result.prose_columns = sum(kind in PROSE_KINDS for kind in kinds)
        result.rule_columns = len(kinds) - result.prose_columns
        result.can_confirm = bool(self.replicates.looks)
        result.judgements += readings.claims.judgements
        result.unread_judgements += readings.claims.unread_judgements


def _with_distinct_ids(findings: list[Finding]) -> list[Finding]:
    seen: dict[str, int] = defaultdict(int)
    for finding in findings:
        seen[finding.id] += 1
        if (count := seen[finding.id]) > 1:
            finding.id = f"{finding.id}-{count}"
    return findings
