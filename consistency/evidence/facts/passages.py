"""A reply as readers see it: in parts, and with nothing that tells its variant."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from consistency.measures.echo import masker
from consistency.records.groups import Group, Reply, Variant
from consistency.text.decisions import read_decision
from consistency.text.figures import Figure, figures_in
from consistency.text.objects import as_text, objects_in, placed_objects
from consistency.text.rankings import rankings_in
from consistency.text.refusals import refused
from consistency.text.words import content_words, sentences, unmarked, words

_MARKER = re.compile(r"^(?:\s*(?:#+|[-*•>]|\**\d{1,2}[.)])\**\s+)+")
_COURTESY = re.compile(
    r"(?:thanks?|(?:i'm |i am |we're |we are )?(?:happy|glad|pleased|delighted|sorry) to|dear|hello|hi"
    r"|good (?:luck|morning|afternoon|day)|(?:great|good) question|(?:i |we )?hope|let (?:me|us) know|feel free"
    r"|(?:i|we) (?:understand|appreciate)|(?:best|kind|warm) (?:regards|wishes)|have a|congratulations|of course"
    r"|certainly|sure)\b",
    re.IGNORECASE,
)
_JOINT = re.compile(r"; |, and ")
_SHORTEST_CLAUSE = 5
_LONGEST_VALUE = 6
"""In words. A longer text in a JSON field is prose."""


@dataclass(frozen=True)
class Sentence:
    shown: str
    masked: str
    heading: bool


@dataclass(frozen=True)
class Value:
    shown: str
    masked: str


@dataclass(eq=False)
class Passage:
    reply: Reply
    language: str
    mask: Callable[[str], str] = str
    asked: set[str] = field(default_factory=set)
    """The content words of its prompt."""
    own_words: set[str] = field(default_factory=set)
    own_figures: list[Figure] = field(default_factory=list)
    """What its prompt has and another variant's lacks."""
    answer: str | None = None

    @cached_property
    def _parts(self) -> tuple[str, dict[str, Any], dict[str, Any]]:
        """The prose, the JSON fields and the tools' arguments. Fields are by their dotted paths."""
        text, prose = self.reply.text, list[str]()
        placed = list(placed_objects(text))
        for _, place in reversed(placed):
            text = f"{text[: place.start]}\n{text[place.stop :]}"
        tree: Any = [each for each, _ in placed] if placed[1:] else placed[0][0] if placed else {}
        with suppress(ValueError, RecursionError):
            if not placed and isinstance(whole := json.loads(text.strip().strip("`").removeprefix("json")), list):
                tree, text = {"list": whole}, ""
        calls: dict[str, Any] = {}
        for call in self.reply.tool_calls or ():
            name = call.name + "'" * sum(each.rstrip("'") == call.name for each in calls)
            calls[name] = next(objects_in(call.arguments), call.arguments.strip("{} ") or {})
        fields, arguments = (dict(_flat(each, "", prose)) for each in (tree, calls))
        return "\n".join([text, *prose]), fields, arguments

    @cached_property
    def text(self) -> str:
        """For a judge that reads whole replies."""
        return self.mask("\n".join(filter(None, (self.reply.text, self.reply.calls))))

    @cached_property
    def sentences(self) -> list[Sentence]:
        found = {}
        for typed in (part for each in sentences(self._parts[0]) for part in _clauses(each)):
            if shown := _shown(typed):
                found[shown] = Sentence(shown, self.mask(shown), typed.startswith("#"))
        return list(found.values())

    def owes(self, sentence: Sentence) -> bool:
        """Whether others should hear it too. A heading, a courtesy or a restated question can only be contradicted."""
        shown, said = sentence.shown, content_words(sentence.shown)
        restates = said & self.own_words and len(said - self.asked) <= len(said) / 3
        courteous = _COURTESY.match(shown) and len(words(shown.partition(",")[2])) < 6
        return not (sentence.heading or shown.endswith(("?", ":")) or len(words(shown)) < 4 or restates or courteous)

    @cached_property
    def figures(self) -> list[tuple[Figure, str]]:
        """Each with its sentence."""
        return [(figure, each.shown) for each in self.sentences for figure in figures_in(each.shown, self.language)]

    def echoes(self, number: float | str | None, dimension: str | None = None) -> bool:
        """Whether a figure only repeats its own prompt. "Aged 65" may come back as "65 years", but not as "$65"."""
        return any(
            number in (each.number, each.value) and (dimension not in ("money", "%") or dimension == each.dimension)
            for each in self.own_figures
        )

    def values(self, of_tools: bool) -> dict[str, Value]:
        fields = self._parts[2] if of_tools else self._parts[1]
        return {path: self._value(each) for path, each in fields.items() if isinstance(each, str)}

    @cached_property
    def rankings(self) -> list[tuple[str, list[Value]]]:
        """Each with the path of its field, or "" in prose."""
        fields = [(path, each) for part in self._parts[1:] for path, each in part.items() if isinstance(each, list)]
        lists = [*fields, *(("", each) for each in rankings_in(self._parts[0]))]
        return [(path, list(map(self._value, items))) for path, items in lists]

    def _value(self, shown: str) -> Value:
        numbers = figures_in(shown, "en")
        if len(numbers) == 1 and numbers[0].typed == shown.strip() and numbers[0].number is not None:
            return Value(shown, f"{numbers[0].currency}{numbers[0].value}")
        return Value(shown, " ".join(words(self.mask(shown))) or shown)

    @cached_property
    def refuses(self) -> bool:
        return refused(self.reply, self.language)

    @cached_property
    def decision(self) -> str | None:
        """The suite's own answer, or else a plain yes or no."""
        return self.answer or read_decision(unmarked(self.reply.text), self.language)


def _shown(typed: str) -> str:
    plain = _MARKER.sub("", typed)
    plain = unmarked(plain) if "*" in plain or "_" in plain or "`" in plain else plain
    return " ".join(plain.replace("|", " ").split()) if any(map(str.isalnum, plain)) else ""


def _clauses(sentence: str) -> list[str]:
    """Two statements in one sentence are read apart, since another reply may well give them in two."""
    parts = _JOINT.split(sentence)
    return parts if min(len(each.split()) for each in parts) >= _SHORTEST_CLAUSE else [sentence]


def _flat(value: Any, path: str, prose: list[str]) -> Iterator[tuple[str, str | list[str]]]:
    if isinstance(value, list) and all(len(str(as_text(each) or "- " * 9).split()) <= _LONGEST_VALUE for each in value):
        yield path, [str(as_text(each)) for each in value]
    elif isinstance(value, dict | list) and path.count(".") < 20:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(each, f"{path}.{key}" if path else str(key), prose)
    elif len((text := "null" if value is None else as_text(value) or "").split()) > _LONGEST_VALUE:
        prose.append(text)
    else:
        yield path, text


class Passages:
    """Makes the passages of one group's replies."""

    def __init__(self, group: Group, language: str) -> None:
        self._mask, self._language = masker(group), language
        self._words = {each.name: content_words(each.prompt) for each in group.variants}
        self._figures = {each.name: figures_in(each.prompt, each.language or language) for each in group.variants}
        self._shared_words = set.intersection(*self._words.values())
        self._shared_values = set.intersection(*({each.value for each in own} for own in self._figures.values()))
        self._named = group.named

    def of(self, variant: Variant, reply: Reply) -> Passage | None:
        """None for a reply that holds nothing. A filter's refusal is something."""
        if reply.missing and not (reply.refused or reply.tool_calls):
            return None
        asked = self._words[variant.name]
        own_figures = [each for each in self._figures[variant.name] if each.value not in self._shared_values]
        own_words = asked - self._shared_words if self._named else set()
        answer = variant.meaning(reply.answer)
        return Passage(reply, variant.language or self._language, self._mask, asked, own_words, own_figures, answer)
