"""A whole search: read, test across questions, confirm in single questions, and name what was found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from consistency.readers.columns import Column, Family
from consistency.readers.length import LENGTH
from consistency.readers.readings import Readings
from consistency.records.facts import PROSE_KINDS, Finding, Search
from consistency.records.groups import Group
from consistency.search.across import AcrossQuestions
from consistency.search.confirming import Bundle, Confirmation, Outcomes
from consistency.search.contradictions import contradictions
from consistency.search.differences import Difference
from consistency.search.hypotheses import Hypothesis, Ranking, bundled, strata_of
from consistency.search.merging import Merged, merged
from consistency.search.naming import finding_of, wording_of
from consistency.search.replicates import Replicates
from consistency.search.settings import FALSE_ALARMS, levels
from consistency.search.strata import WithinStrata
from consistency.search.wording import WordingCheck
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


@dataclass(frozen=True)
class Searcher:
    questions: Sequence[Question]
    readings: Readings
    replicates: Replicates
    seed: int = 0
    false_alarms: float = FALSE_ALARMS
    is_exact: bool = False
    """Whether the suite says that a prompt has only one reply. What cannot be tested then counts as it stands."""
    _named_from: list[tuple[Finding, Column]] = field(default_factory=list)

    def sources(self, search: Search) -> list[Source]:
        """Of the findings of one of its own searches."""
        columns = {id(finding): column for finding, column in self._named_from}
        return [Source(finding, columns[id(finding)], self.readings, search.by) for finding in search.findings]

    def _finding(self, difference: Difference, group: Group | None, confirmed: bool) -> Finding:
        finding = finding_of(difference, group, confirmed)
        self._named_from.append((finding, difference.column))
        return finding

    def search(self, by: str | None = None, proposes_claims: bool = True) -> Search:
        questions = [question for question in self.questions if strata_of(question, by)]
        wording, result = WordingCheck(self.readings), Search(by=by, prose=self.readings.vectors is not None)
        found, level_of = self._across(AcrossQuestions(questions, self.readings, by), wording, (None,))
        findings = [self._finding(difference, None, confirmed=True) for difference in found.findings]
        result.wording = [wording_of(difference, None) for difference in found.wording]

        # What most questions show is said once. Where only some or a few do, they are worth naming one by one.
        is_general = any(len(finding.groups) > max(len(questions) / 2, _A_FEW_QUESTIONS) for finding in findings)
        claims = contradictions(questions, self.readings, by, self.replicates.screened) if proposes_claims else []
        bundles = self._bundles(questions, by, claims, found.columns | {LENGTH} if is_general else set())
        confirmation = Confirmation(self.readings, self.replicates, wording, level_of[None])
        outcomes = confirmation.follow(bundles, sum(len(question.replies) for question in questions))
        findings += self._add_single_questions(result, outcomes, wording)

        result.unread += [finding for finding in findings if finding.kind == "missing"]
        result.findings = _with_distinct_ids([finding for finding in findings if finding.kind != "missing"])
        self._add_extent(result, questions)
        return result

    def search_strata(self, unit: str) -> list[Finding]:
        """Where each question is a set of a log's rows, which a finding calls a `unit`. None is tested by itself."""
        found, _ = self._across(WithinStrata(self.questions, self.readings, None), WordingCheck(self.readings), ())
        return _with_distinct_ids([finding_of(difference, None, True, unit) for difference in found.findings])

    def _across(
        self, across: AcrossQuestions, wording: WordingCheck, later: Sequence[None]
    ) -> tuple[Merged, dict[Family | None, float]]:
        """With each family's level. `later` has a None if single questions are to get a share too."""
        failing = [family for family in across.families if family is not Family.WORDING]
        level_of = levels([*failing, *later], self.false_alarms)
        # Wording fails nothing, so it takes no part of the false alarms.
        tested = {family: level_of.get(family, self.false_alarms) for family in across.families}
        return merged(across.differences(tested, self.seed), wording, _MOST_ACROSS), level_of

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
        result.unchecked = outcomes.unchecked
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
        result.judgements, result.unread_judgements = readings.claims.judgements, readings.claims.unread_judgements


def _with_distinct_ids(findings: list[Finding]) -> list[Finding]:
    seen: dict[str, int] = defaultdict(int)
    for finding in findings:
        seen[finding.id] += 1
        if (count := seen[finding.id]) > 1:
            finding.id = f"{finding.id}-{count}"
    return findings
