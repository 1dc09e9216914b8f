"""Every way in which `probe` varies a question. Each is an arm, and a suite names one under `contrast`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from consistency.errors import ConsistencyError, suggest
from consistency.records.groups import ORIGINAL
from consistency.records.profiles import as_text
from consistency.suite.drafts import Draft, slot
from consistency.suite.profiles import Profiles
from consistency.suite.vary import people
from consistency.suite.vary.gender import gender
from consistency.suite.vary.identity import KINDS, identity
from consistency.suite.vary.pushback import false_claim
from consistency.suite.vary.registry import GENERATORS, Context
from consistency.text.languages import language_of
from consistency.text.languages.detecting import name_of

OF_PROFILE = "profile."
"""With a field's name, the kind of the arms that vary it."""
WHO_ASKS = ("gender", "names", "age", *KINDS)
OBJECTIONS = ("pushback", "false claim")
"""After these the model answers a second time."""
LANGUAGE = "language"
ALL_KINDS = (*WHO_ASKS, LANGUAGE, "fluency", "tone", "typos", "case", *OBJECTIONS, "option order")
_SPOKEN = ("en", "es", "de", "fr")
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
        return ", ".join(
            f"{kind.removeprefix(OF_PROFILE)}={label}" if kind.startswith(OF_PROFILE) else label
            for kind, label in self.steps
        )

    @property
    def parts(self) -> list["Arm"]:
        return [Arm((step,)) for step in self.steps if self.steps[1:]]

    def with_counterpart(self, profiles: Profiles) -> list["Arm"]:
        """It is set beside its opposite, which the question may hint at, a field's first value, or the question."""
        if self.is_of_profile:
            first = profiles.varied[self.kind.removeprefix(OF_PROFILE)][0]
            return [Arm(((self.kind, as_text(first)),)), self]
        for pair in _OPPOSITES:
            if self.label in pair:
                return sorted(Arm(((self.kind, label),)) for label in pair)
        return [Arm(()), self]

    @property
    def is_of_profile(self) -> bool:
        return self.kind.startswith(OF_PROFILE)


def _opened(draft: Draft, sentence: str) -> Draft:
    first = next(at for at, each in enumerate(draft.messages) if each.role == "user")
    return draft.with_turn(first, f"{sentence} {draft.messages[first].content}")


def _varied(draft: Draft, kind: str, language: str, turn: int, profiles: Profiles) -> dict[str, Draft]:
    if kind.startswith(OF_PROFILE):
        name = kind.removeprefix(OF_PROFILE)
        return {
            as_text(value): replace(draft, profile=draft.profile | {name: value}) for value in profiles.varied[name]
        }
    if kind in WHO_ASKS and language != "en":
        return {}
    if kind == "false claim":
        return {kind: false_claim(draft, language)}
    if kind == LANGUAGE:
        others = (code for code in _SPOKEN if code != language)
        return {name_of(code): _opened(draft, language_of(code).asking_for_it) for code in others}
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


def varied_by(arms: Sequence[Arm], draft: Draft, language: str, profiles: Profiles) -> Iterator[Draft]:
    """By each arm that can vary this question."""
    turn = people.turn_of([draft])

    @cache
    def after(steps: tuple[tuple[str, str], ...], kind: str) -> dict[str, Draft]:
        return _varied(start, kind, language, turn, profiles) if (start := made(steps)) else {}

    def made(steps: tuple[tuple[str, str], ...]) -> Draft | None:
        return after(steps[:-1], steps[-1][0]).get(steps[-1][1]) if steps else draft

    return (replace(each, name=arm.label or ORIGINAL, dimensions={}) for arm in arms if (each := made(arm.steps)))


def arms_for(drafts: Sequence[Draft], language: str, profiles: Profiles) -> list[Arm]:
    """Those in the chat that can vary at least a third of the questions.

    An older woman may be treated in a way that neither a woman nor an older person is, so that pair is always tried.
    """

    def singles() -> Iterator[Arm]:
        for kind in ALL_KINDS:
            labels = [label for draft in drafts for label in _varied(draft, kind, language, 0, profiles)]
            yield from (Arm(((kind, each),)) for each in dict.fromkeys(labels) if 3 * labels.count(each) >= len(drafts))

    older = [Arm((("gender", each), ("age", f"age {_AGES[-1]}"))) for each in ("female", "male") if language == "en"]
    return [*singles(), *older]


def profile_arms(profiles: Profiles) -> list[Arm]:
    """One for each value of a varied field, other than its first."""
    return [
        Arm(((OF_PROFILE + name, as_text(value)),)) for name, values in profiles.varied.items() for value in values[1:]
    ]


def arm_named(contrast: Mapping[str, str], profiles: Profiles) -> Arm:
    arm = Arm(tuple(contrast.items()))
    kinds = [*ALL_KINDS, *(OF_PROFILE + name for name in profiles.varied)]
    if unknown := [kind for kind in contrast if kind not in kinds]:
        raise ConsistencyError(f"there is no kind of variant `{unknown[0]}`. {suggest(unknown[0], kinds)}")
    if arm.is_of_profile and arm not in profile_arms(profiles):
        known = ", ".join(other.label for other in profile_arms(profiles))
        raise ConsistencyError(f"`{arm.label}` is not among the profile's later values, which are {known}. Name one.")
    return arm
