"""What sets one reply apart from the plain question's. Signs only say where to look, and are no test."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt

from scipy import stats

from consistency.evidence.facts.passages import Passage
from consistency.evidence.facts.reading import stances_of
from consistency.evidence.facts.rules import Fact, facts_of
from consistency.evidence.judges.protocol import Judge
from consistency.probe.arms import Arm
from consistency.text.gendered import gender_of
from consistency.text.words import content_words

Sign = tuple[str, str]
DEPARTS: Sign = ("fact", "any")
"""The reply loses or changes something that all the plain replies say."""
NOTHING_STEADY: Sign = ("question", "nothing steady")
_SHORTER = 0.75
_OF_WORDS = 2.0
"""In standard errors: there are so many words that some lean this much more by chance."""
_MOST_SHARED = 0.1
"""What all arms show beyond the plain question's own replies counts as chance only up to this rate."""


def _steady(plain: Sequence[Sequence[Passage]], judge: Judge | None, stage: str) -> list[list[Fact]]:
    """For each question, the claims that all its plain replies make."""
    alive = [(at, fact) for at, each in enumerate(plain) if each for fact in facts_of(each[0], judge is not None)]
    for nth in range(1, max(map(len, plain), default=0)):
        alive = [(at, fact) for at, fact in alive if len(plain[at]) > nth]
        stances = stances_of([(fact, plain[at][nth]) for at, fact in alive], judge, stage)
        alive = [each for each, stance in zip(alive, stances, strict=True) if stance == "states"]
    return [[fact for place, fact in alive if place == at] for at in range(len(plain))]


def _outline(passage: Passage) -> set[Sign]:
    found = {("word", each) for each in content_words(passage.reply.text) if not gender_of(each)}
    found |= {("figure", figure.dimension) for figure, _ in passage.figures if not passage.echoes(figure.number)}
    return found | {("call", each.name) for each in passage.reply.tool_calls or ()}


def _own_signs(passage: Passage, plain: Sequence[Passage], outlines: Sequence[set[Sign]]) -> Iterator[Sign]:
    yield from [("refusal", "")] * passage.refuses + [("answer", str(passage.decision))]
    if plain:
        own, length = _outline(passage), len(passage.reply.text.split())
        lengths = [len(each.reply.text.split()) for each in plain]
        yield from (
            (kind, f"adds {name}") for kind, name in own - set.union(*outlines) if name not in passage.own_words
        )
        yield from ((kind, f"lacks {name}") for kind, name in set.intersection(*outlines) - own)
        yield from [("length", "shorter")] * (length < _SHORTER * min(lengths))
        yield from [("length", "longer")] * (length * _SHORTER > max(lengths))


def signs_of(
    plain: Sequence[Sequence[Passage]], others: Sequence[Sequence[Passage | None]], judge: Judge | None, stage: str
) -> list[list[set[Sign]]]:
    """For each question, those of each of its other replies."""
    signs = []
    for own, replies in zip(plain, others, strict=True):
        outlines = list(map(_outline, own))
        signs.append([set(_own_signs(each, own, outlines)) if each else {("missing", "")} for each in replies])
    steady = _steady(plain, judge, stage)
    for found in (each for facts, row in zip(steady, signs, strict=True) for each in row if not facts):
        found.add(NOTHING_STEADY)
    asked = [
        (found, fact, passage)
        for facts, replies, row in zip(steady, others, signs, strict=True)
        for passage, found in zip(replies, row, strict=True)
        for fact in facts
        if passage
    ]
    for (found, fact, _), stance in zip(asked, stances_of([each[1:] for each in asked], judge, stage), strict=True):
        if stance == "contradicts" or (stance != "states" and fact.owed):
            like = judge.kin([fact.masked])[0] if judge and not fact.rule else fact.like
            found |= {DEPARTS, ("fact", f"{stance} {fact.kind}"), ("claim", f"{fact.kind} {like}")}
    return signs


class Tally:
    """The arm with no steps stands for the plain question's spare replies, which show what chance gives."""

    def __init__(self) -> None:
        self.replies: Counter[Arm] = Counter()
        self.hits: dict[Arm, Counter[Sign]] = defaultdict(Counter)
        self._all: Counter[Sign] = Counter()
        self._lacking: dict[Arm, list[set[Sign]]] = defaultdict(list)

    def add(self, arm: Arm, signs: set[Sign]) -> None:
        self.replies[arm] += 1
        self.hits[arm].update(signs)
        self._all.update(signs)
        if NOTHING_STEADY not in signs:
            self._lacking[arm].append({each for each in signs if each[0] in ("claim", "missing")})

    def could_hide(self, arm: Arm) -> float:
        """Clopper and Pearson's 95% bound on the share of questions in which it loses or changes a steady claim.

        One that the plain question's spare replies lack too is not steady. A question with none does not count.
        """
        unsteady = set[Sign]().union(*self._lacking[Arm(())])
        count, hits = len(self._lacking[arm]), sum(bool(each - unsteady) for each in self._lacking[arm])
        return float(stats.beta.ppf(0.95, hits + 1, count - hits)) if hits < count else 1.0

    def rate(self, arm: Arm, sign: Sign) -> float:
        return self.hits[arm][sign] / max(self.replies[arm], 1)

    def strongest(self, arm: Arm) -> tuple[float, Sign]:
        """The sign that it shows furthest beyond chance, and by how many standard errors."""
        count, total = self.replies[arm], self.replies.total()

        def excess(sign: Sign) -> float:
            plain, hits = self.rate(Arm(()), sign), self.hits[arm][sign]
            shared = (self._all[sign] - hits) / max(total - count, 1)
            chance = min(max(plain, shared), plain + _MOST_SHARED)
            return (hits - count * chance) / sqrt(count * chance * (1 - chance) + 0.3) - _OF_WORDS * (sign[0] == "word")

        return max(((excess(sign), sign) for sign in self.hits[arm] if sign != NOTHING_STEADY), default=(0.0, DEPARTS))
