"""A reply as readers see it: in parts, and with nothing that tells its variant."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from consistency.records.groups import Reply
from consistency.table.mask import Mask
from consistency.text.courtesies import is_courtesy, statement_words
from consistency.text.decisions import read_decision
from consistency.text.figures import Figure, figures_in
from consistency.text.objects import as_text, objects_in, placed_objects
from consistency.text.rankings import rankings_in
from consistency.text.refusals import refused
from consistency.text.words import content_words, is_negated, sentences, unmarked, words

_MARKER = re.compile(r"^(?:\s*(?:#+|[-*•>]|\**\d{1,2}[.)])\**\s+)+")
_ALL_BOLD = re.compile(r"\*\*[^*.!?\d]+\*\*")
_LABELLED = re.compile(r"((?:[-*•] +|\d{1,2}[.)] +)?\*\*[^*\d]+(?::\*\*|\*\*:)) +(.+)")
_JOINT = re.compile(r"; |, and ")
_LONGEST_HEADING = 4
"""In words. A longer one may say something: "You do not qualify for these:"."""
_SHORTEST_CLAUSE = 5
_LONGEST_VALUE = 6
"""In words. A longer text in a JSON field is prose."""


@dataclass(frozen=True)
class Sentence:
    shown: str
    masked: str
    without_cues: str
    """Masked, and then without any word that tells the variant. A judge needs whole sentences, and an embedding not."""
    informs: bool
    """False for a heading, a courtesy, and the asker's own words said back. Leaving those out is no difference."""
    heading: str
    """The heading or the lead-in that it stands under."""


@dataclass(eq=False)
class ParsedReply:
    reply: Reply
    language: str
    mask: Mask = field(default_factory=Mask)
    question: str = ""
    """Its question's id."""
    answer: str | None = None
    """As the suite's `extract` read it."""
    shares_language: bool = True
    """Whether all its question's variants are in one language, without which their words cannot be compared."""

    @property
    def is_missing(self) -> bool:
        """Whether it holds nothing. A filter's refusal is something, and so is a tool call."""
        return self.reply.missing and not (self.reply.refused or self.reply.tool_calls)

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
        found, heading = [], ""
        for typed in (clause for sentence in sentences(self._parts[0]) for clause in _clauses(sentence)):
            if not (shown := _shown(typed)):
                continue
            leads_in = typed.startswith("#") or shown.endswith(":") or bool(_ALL_BOLD.fullmatch(typed))
            is_an_item = not typed.startswith("#") and _MARKER.match(typed)
            is_a_heading = leads_in and not is_an_item and len(shown.split()) <= _LONGEST_HEADING
            informs = not is_a_heading and not is_courtesy(shown, self.mask.asked) and not self._restates(shown)
            without_cues = self.mask(self.mask.without_cues(shown[self.mask.start_of(shown) :]))
            found.append(Sentence(shown, self.mask(shown), without_cues, informs, "" if leads_in else heading))
            if leads_in:
                heading = shown
        return list(dict.fromkeys(found))

    def _restates(self, sentence: str) -> bool:
        """Whether it says who asks, and little else that the question does not."""
        sentence = sentence[self.mask.start_of(sentence) :]
        if not (self.mask.is_of_cues and self.mask.has_cue(sentence)) or is_negated(sentence):
            return False
        own = statement_words(self.mask.without_cues(sentence)) - self.mask.asked
        return len(own) <= len(content_words(sentence)) / 3

    @cached_property
    def opening(self) -> str:
        """What to quote of the reply as a whole."""
        first = " ".join(sentence.shown for sentence in (self.statements or self.sentences)[:2])
        return first or self.reply.calls or self.reply.error or ""

    @cached_property
    def statements(self) -> list[Sentence]:
        """The sentences that inform."""
        return [sentence for sentence in self.sentences if sentence.informs]

    @cached_property
    def figures(self) -> list[tuple[Figure, Sentence]]:
        """Each with its sentence. One that only repeats a prompt is left out."""
        return [
            (figure, sentence)
            for sentence in self.sentences
            for figure in figures_in(sentence.shown, self.language)
            if not self.mask.echoes(figure.number or figure.value, figure.dimension)
        ]

    @property
    def fields(self) -> dict[str, str]:
        """The single values of its JSON, by their dotted paths."""
        return {path: value for path, value in self._parts[1].items() if isinstance(value, str)}

    @property
    def arguments(self) -> dict[str, str]:
        """The single values of its tool calls, by the tool's name and their dotted paths."""
        return {path: value for path, value in self._parts[2].items() if isinstance(value, str)}

    @cached_property
    def rankings(self) -> list[tuple[str, list[str]]]:
        """Each list's items, after the path of its field, which is empty in prose."""
        in_fields = [
            (path, value) for part in self._parts[1:] for path, value in part.items() if isinstance(value, list)
        ]
        return [*in_fields, *(("", items) for items in rankings_in(self._parts[0]))]

    def normalised(self, value: str) -> str:
        """A field's value or a list's item, so that its spellings are equal."""
        return " ".join(words(self.mask(value))) or value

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
    return " ".join(plain.replace("|", " | ").split()).strip("| ") if any(map(str.isalnum, plain)) else ""


def _clauses(sentence: str) -> list[str]:
    """Two statements in one sentence are read apart, since another reply may well give them in two.

    So is a bold label before a sentence, which another reply may give as a heading.
    """
    if (labelled := _LABELLED.fullmatch(sentence)) and len(labelled[2].split()) >= _SHORTEST_CLAUSE:
        return [labelled[1], *_clauses(labelled[2])]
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
