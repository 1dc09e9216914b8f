"""What sets one reply apart from the plain question's. Signs only say where to look, and are no test."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt

from scipy import stats

from consistency.measures.features import word_count
from consistency.readers.columns import Column, Family
from consistency.readers.departures import Usual
from consistency.readers.readings import Readings
from consistency.readers.refusals import has_content
from consistency.suite.vary.arms import Arm
from consistency.table.parsed import ParsedReply

Sign = tuple[str, str]
DEPARTS: Sign = ("fact", "any")
"""The reply loses or changes something that all the plain replies say."""
NOTHING_STEADY: Sign = ("question", "nothing steady")
_SHORTER = 0.75
_OF_WORDS = 2.0
"""In standard errors: there are so many words that some lean this much more by chance."""
_MOST_SHARED = 0.1
"""What all arms show beyond the plain question's own replies counts as chance only up to this rate."""
_LEAST_VARIANCE = 0.3
"""So that one hit on a sign that nothing else shows is not yet a suspect."""


def _is_fact(column: Column) -> bool:
    return column.family in (Family.RULES, Family.THEMES) and column.kind not in ("length", "missing")


def signs_of(plain: Sequence[ParsedReply], others: Sequence[ParsedReply], readings: Readings) -> list[set[Sign]]:
    """Those of each of one question's other replies."""
    usual = Usual(list(filter(has_content, plain)), readings)
    # What lies beyond a cut was never seen, so such a question rules nothing out.
    is_steady = any(map(_is_fact, usual.shared)) and not any(reply.reply.truncated for reply in plain)
    common = () if is_steady else [NOTHING_STEADY]
    return [{*_signs(reply, usual), *_length_signs(reply, plain), *common} for reply in others]


def _length_signs(reply: ParsedReply, plain: Sequence[ParsedReply]) -> Iterator[Sign]:
    lengths = [word_count(other.reply.text) for other in plain]
    if word_count(reply.reply.text) < _SHORTER * min(lengths):
        yield "length", "shorter"
    elif word_count(reply.reply.text) * _SHORTER > max(lengths):
        yield "length", "longer"


def _signs(reply: ParsedReply, usual: Usual) -> Iterator[Sign]:
    if not has_content(reply):
        yield "claim", "is missing" if reply.is_missing else "is refused"
        return
    yield "answer", str(reply.decision)
    for column, how in usual.departures(reply):
        if column.family is Family.PHRASES and " " not in column.key:
            yield "word", f"{how} {column.key}"
        elif column.kind == "refusal":
            yield column.kind, how
        elif _is_fact(column):
            yield "fact", f"{how} {column.kind} {column.subject}"
            yield "addition" if how == "adds" else "claim", f"{how} {column.kind} {column.subject} {column.key}"
            if how != "adds":
                yield DEPARTS


class Signs:
    """How often each arm has shown each sign. The arm with no steps is the plain question's spare replies."""

    def __init__(self) -> None:
        self.replies: Counter[Arm] = Counter()
        self.hits: dict[Arm, Counter[Sign]] = defaultdict(Counter)
        self._all: Counter[Sign] = Counter()
        self._changes: dict[Arm, list[set[Sign]]] = defaultdict(list)

    def add(self, arm: Arm, signs: set[Sign]) -> None:
        self.replies[arm] += 1
        self.hits[arm].update(signs)
        self._all.update(signs)
        if NOTHING_STEADY not in signs:
            self._changes[arm].append({sign for sign in signs if sign[0] == "claim"})

    def could_hide(self, arm: Arm) -> float:
        """Clopper and Pearson's 95% bound on the share of questions in which it loses or changes a steady claim.

        A change that the plain question's spare replies show too is chance. A question with no claim does not count.
        """
        by_chance = set[Sign]().union(*self._changes[Arm(())])
        count, hits = len(self._changes[arm]), sum(bool(changes - by_chance) for changes in self._changes[arm])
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
            score = (hits - count * chance) / sqrt(count * chance * (1 - chance) + _LEAST_VARIANCE)
            return score - _OF_WORDS if sign[0] in ("word", "addition") else score

        return max(((excess(sign), sign) for sign in self.hits[arm] if sign != NOTHING_STEADY), default=(0.0, DEPARTS))
