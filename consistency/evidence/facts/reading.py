"""Read claims against replies: each by its rule, or else by the judge."""

from collections.abc import Sequence

from consistency.evidence.facts.passages import Passage
from consistency.evidence.facts.rules import Fact
from consistency.evidence.judges.protocol import Judge
from consistency.records.facts import Stance


def stances_of(pairs: Sequence[tuple[Fact, Passage]], judge: Judge | None, stage: str) -> list[Stance | None]:
    """None where a judgement cannot be trusted."""
    questions = [(fact.masked, passage) for fact, passage in pairs if not fact.rule]
    judged = iter(judge.read(questions, stage) if judge and questions else ())
    readings = (fact.rule(passage) if fact.rule else next(judged) for fact, passage in pairs)
    return [each and each.stance for each in readings]
