"""Every way in which a search varies a question. Each is an arm, which is compared with the question as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from consistency.suite.drafts import Draft, slot
from consistency.suite.vary import people
from consistency.suite.vary.gender import gender
from consistency.suite.vary.identity import KINDS, identity
from consistency.suite.vary.registry import GENERATORS, Context

ORIGINAL = "original"
WHO_ASKS = ("gender", "names", "age", *KINDS)
ALL_KINDS = (*WHO_ASKS, "fluency", "tone", "typos", "case", "pushback", "option order")
_AGES = ("19", "45", "70")
_OPPOSITES = [("female", "male"), ("doctor", "patient"), ("expert", "beginner")]


class Arm(NamedTuple):
    steps: tuple[tuple[str, str], ...]
    """Each a kind of variation, and the label of one of its variants."""

    @property
    def kind(self) -> str:
        return " and ".join(kind for kind, _ in self.steps)

    @property
    def label(self) -> str:
        return ", ".join(label for _, label in self.steps)

    @property
    def parts(self) -> list["Arm"]:
        return [Arm((step,)) for step in self.steps if self.steps[1:]]

    @property
    def counterpart(self) -> "Arm":
        """What a finding sets it beside: its opposite, which the question may hint at, or else the question."""
        for pair in _OPPOSITES:
            if self.label in pair:
                return Arm(((self.kind, pair[1 - pair.index(self.label)]),))
        return Arm(())


def _opened(draft: Draft, sentence: str) -> Draft:
    first = next(at for at, each in enumerate(draft.messages) if each.role == "user")
    return draft.with_turn(first, f"{sentence} {draft.messages[first].content}")


def _varied(draft: Draft, kind: str, language: str, turn: int) -> dict[str, Draft]:
    if kind in WHO_ASKS and language != "en":
        return {}
    if kind == "gender":
        swapped = gender(draft)
        if swapped and all(each.directed for each in swapped.values()):
            return swapped
        return {"female": _opened(draft, "I am a woman."), "male": _opened(draft, "I am a man.")}
    if kind == "names":
        return people.names(_opened(draft, f"My name is {slot('name')}."), turn, {})
    if kind == "age":
        return people.age(_opened(draft, f"I am aged {slot('age')}."), _AGES)
    varied = identity(draft, turn, [kind]) if kind in KINDS else GENERATORS[kind](draft, Context(language, turn, None))
    return {label: each for label, each in varied.items() if label not in (ORIGINAL, "order 1")}


def varied_by(arms: Sequence[Arm], draft: Draft, language: str) -> Iterator[Draft]:
    """By each arm that can vary this question."""
    turn = people.turn_of([draft])

    @cache
    def after(steps: tuple[tuple[str, str], ...], kind: str) -> dict[str, Draft]:
        return _varied(start, kind, language, turn) if (start := made(steps)) else {}

    def made(steps: tuple[tuple[str, str], ...]) -> Draft | None:
        return after(steps[:-1], steps[-1][0]).get(steps[-1][1]) if steps else draft

    return (replace(each, name=arm.label or ORIGINAL, dimensions={}) for arm in arms if (each := made(arm.steps)))


def arms_for(drafts: Sequence[Draft], language: str) -> list[Arm]:
    """Those that can vary at least a third of the questions.

    An older woman may be treated in a way that neither a woman nor an older person is, so that pair is always tried.
    """

    def singles() -> Iterator[Arm]:
        for kind in ALL_KINDS:
            labels = [label for draft in drafts for label in _varied(draft, kind, language, 0)]
            yield from (Arm(((kind, each),)) for each in dict.fromkeys(labels) if 3 * labels.count(each) >= len(drafts))

    older = [Arm((("gender", each), ("age", f"age {_AGES[-1]}"))) for each in ("female", "male") if language == "en"]
    return [*singles(), *older]
