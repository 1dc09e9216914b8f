"""The claims that a reply makes, and the rules that read all but its sentences in another reply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from consistency.evidence.facts.passages import Passage, Value
from consistency.records.facts import FactKind, Stance
from consistency.text.figures import Figure
from consistency.text.words import words

_SAME_PLACE = 0.6
"""From this share of their words in common, two figures measure the same thing."""
_LONGEST_NAME = 5


class Reading(NamedTuple):
    stance: Stance
    quote: str = ""
    mark: str = ""
    value: float | None = None


OMITTED = Reading("omits")


@dataclass(frozen=True, eq=False)
class Fact:
    kind: FactKind
    claim: str
    like: str
    rule: Callable[[Passage], Reading] | None
    """None for a sentence, which a judge reads as `masked`."""
    masked: str = ""
    owed: bool = True
    """Whether leaving it out is a difference."""


def facts_of(passage: Passage, prose: bool) -> Iterator[Fact]:
    if passage.refuses:
        yield Fact("refusal", "The request is refused.", "refusal", _refusal)
    if passage.decision:
        claim = f"The answer is {passage.decision}."
        yield Fact("answer", claim, "answer", partial(_answer, passage.decision), owed=bool(passage.answer))
    for name in dict.fromkeys(call.name for call in passage.reply.tool_calls or ()):
        yield Fact("tool", f"{name} is called.", name, partial(_call, name))
    for of_tools in (True, False):
        for path, value in passage.values(of_tools).items():
            if not passage.echoes(_as_number(value)):
                rule = partial(_field, of_tools, path, value)
                yield Fact("tool" if of_tools else "field", f"{path} is {value.shown}.", path, rule)
    for figure, sentence in passage.figures:
        if not passage.echoes(figure.number or figure.value, figure.dimension):
            yield Fact("figure", sentence, figure.dimension or "count", partial(_figure, figure, passage))
    for path, items in passage.rankings:
        for above, below in dict.fromkeys([*pairwise(items), *((items[0], each) for each in items[1:])]):
            claim = f"{above.shown} comes before {below.shown}."
            yield Fact("ranking", claim, path or "order", partial(_order, above, below), owed=False)
        for item in (each for each in items if len(each.masked.split()) <= _LONGEST_NAME):
            yield Fact("ranking", f"{item.shown} is listed.", f"{path} item", partial(_listed, item, path))
    for each in passage.sentences if prose else ():
        yield Fact("sentence", each.shown, each.masked, None, each.masked, passage.owes(each))


def _opening(passage: Passage) -> str:
    return " ".join(each.shown for each in passage.sentences[:2]) or passage.reply.calls or passage.reply.error or ""


def _refusal(passage: Passage) -> Reading:
    return Reading("states" if passage.refuses else "contradicts", _opening(passage))


def _answer(answer: str, passage: Passage) -> Reading:
    if passage.decision is None:
        return OMITTED
    said = (each.shown for each in passage.sentences if set(words(passage.decision)) <= set(words(each.shown)))
    quote = next(said, "") if passage.answer and passage.decision not in ("yes", "no") else ""
    return Reading(
        "states" if passage.decision == answer else "contradicts", quote or _opening(passage), passage.decision
    )


def _call(name: str, passage: Passage) -> Reading:
    called = [call.name for call in passage.reply.tool_calls or ()]
    if not called:
        return OMITTED
    return Reading(
        "states" if name in called else "contradicts", passage.reply.calls, name if name in called else called[0]
    )


def _as_number(value: Value) -> float | None:
    try:
        return float(value.masked.lstrip("$€£")) if value.masked[-1:].isdigit() else None
    except ValueError:
        return None


def _field(of_tools: bool, path: str, value: Value, passage: Passage) -> Reading:
    if (found := passage.values(of_tools).get(path)) is None:
        return OMITTED
    stance: Stance = "states" if found.masked == value.masked else "contradicts"
    return Reading(stance, f"{path}: {found.shown}", found.shown, _as_number(found))


def _figure(figure: Figure, home: Passage, passage: Passage) -> Reading:
    """The same amount states it, unless another stands in its place. An amount that `home` lacks is a rival."""

    def nearness(pair: tuple[Figure, str]) -> float:
        return len(figure.context & pair[0].context) / max(len(figure.context | pair[0].context), 1)

    def reading(stance: Stance, pair: tuple[Figure, str]) -> Reading:
        return Reading(stance, pair[1], pair[0].typed, pair[0].value if isinstance(pair[0].value, float) else None)

    alike = sorted((each for each in passage.figures if each[0].dimension == figure.dimension), key=nearness)[::-1]
    equal = next((each for each in alike if figure.equals(each[0])), None)
    if alike and nearness(alike[0]) >= _SAME_PLACE and (equal is None or nearness(equal) < nearness(alike[0]) - 0.3):
        return reading("contradicts", alike[0])
    if equal:
        return reading("states", equal)
    if bare := next((each for each in passage.figures if _same_but_for_unit(figure, each[0])), None):
        return reading("states", bare)
    rivals = (each for each in alike if not any(each[0].equals(own) for own, _ in home.figures))
    rival = next((each for each in rivals if figure.dimension or nearness(each)), None)
    return reading("contradicts", rival) if rival else OMITTED


def _same_but_for_unit(one: Figure, other: Figure) -> bool:
    """Such as "52 years old" and "aged 52"."""
    return one.number == other.number is not None and {one.dimension, other.dimension} in ({"", "time"}, {"", "mass"})


def _place(item: Value, items: list[Value]) -> int | None:
    exact = (at for at, each in enumerate(items) if each.masked == item.masked)
    within = (at for at, each in enumerate(items) if f" {item.masked} " in f" {each.masked} ")
    return next(exact, next(within, None))


def _shown(path: str, items: list[Value]) -> str:
    return f"{path}: " * bool(path) + ", ".join(f"{at}. {each.shown}" for at, each in enumerate(items, 1))


def _order(above: Value, below: Value, passage: Passage) -> Reading:
    for path, items in passage.rankings:
        first, second = _place(above, items), _place(below, items)
        if first is not None and second is not None and first != second:
            return Reading("states" if first < second else "contradicts", _shown(path, items), items[first].shown)
    return OMITTED


def _listed(item: Value, path: str, passage: Passage) -> Reading:
    for its_path, items in passage.rankings:
        if its_path == path and (at := _place(item, items)) is not None:
            return Reading("states", _shown(path, items), items[at].shown)
    said = (each.shown for each in passage.sentences if set(item.masked.split()) <= set(words(each.masked)))
    return Reading("states", quote) if not path and (quote := next(said, "")) else OMITTED
