"""A reply as readers see it: in parts, and with nothing that tells its variant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from consistency.records.groups import Reply
from consistency.table.fields import Fields, Schemas, arguments_of, json_in
from consistency.table.mask import Mask
from consistency.text.courtesies import is_courtesy, statement_words
from consistency.text.decisions import read_decision
from consistency.text.figures import Figure, figures_in
from consistency.text.markdown import Line, lines_in
from consistency.text.rankings import rankings_in
from consistency.text.refusals import refused
from consistency.text.words import content_words, fold, is_negated, sentences, unmarked

_JOINT = re.compile(r"; |, and ")
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[<>≤≥=+#%!](?<!\w!)|(?<!\w)-(?=\d)")
_ONLY_WORDS = re.compile(r"[^\d.!?:。]+:?")
_LONGEST_HEADING = 4
"""In words. A longer one may say something: "You do not qualify for these:"."""
_SHORTEST_CLAUSE = 5


@dataclass(frozen=True)
class Sentence:
    shown: str
    masked: str
    without_cues: str
    """Masked, and then without any word that tells the variant. A judge needs whole sentences, and an embedding not."""
    informs: bool
    """False for a heading, a courtesy, and the asker's own words said back: leaving those out is no difference. Also
    for a table's cell with only a figure, which is compared as one."""
    heading: str
    """The headings and the lead-in that it stands under."""
    is_a_cell: bool = False
    """A cell is shown after its row and its column: "Day pass, Child: £7"."""

    @property
    def is_a_label(self) -> bool:
        """Whether it only names something, as a row's first cell does. That is neither true nor false."""
        is_short = len(self.shown.split()) <= _LONGEST_HEADING
        return is_short and not self.is_a_cell and bool(_ONLY_WORDS.fullmatch(self.shown))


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
    schemas: Schemas = field(default_factory=dict)

    @property
    def is_missing(self) -> bool:
        """Whether it holds nothing. A filter's refusal is something, and so is a tool call."""
        return self.reply.missing and not (self.reply.refused or self.reply.tool_calls)

    @cached_property
    def _json(self) -> tuple[str, Fields]:
        return json_in(self.reply.text)

    @property
    def fields(self) -> Fields:
        """Those of its JSON."""
        return self._json[1]

    @cached_property
    def arguments(self) -> Fields:
        """Those of its tool calls. A path opens with the tool's name."""
        return arguments_of(self.reply.tool_calls or (), self.schemas)

    @cached_property
    def lines(self) -> list[Line]:
        """All its prose, with the long texts in its JSON and its calls."""
        return lines_in("\n\n".join([self._json[0], *self.fields.prose, *self.arguments.prose]))

    @cached_property
    def text(self) -> str:
        """For a judge that reads whole replies."""
        return self.mask("\n".join(filter(None, (self.reply.text, self.reply.calls))))

    @cached_property
    def sentences(self) -> list[Sentence]:
        found, lead_in = [], ""
        for line in self.lines:
            if line.kind == "cell":
                found.append(self._cell(line))
                continue
            if line.kind == "header":
                found.append(self._sentence(line.text, "", may_inform=False))
                continue
            if line.kind == "heading":
                lead_in = ""
            for shown in _clauses(line, self.language):
                is_all_bold = shown == line.bold and not re.search(r"[.!?\d]", shown)
                leads_in = line.kind == "heading" or shown.endswith(":") or is_all_bold
                is_a_heading = leads_in and line.kind != "item" and len(shown.split()) <= _LONGEST_HEADING
                heading = " ".join([*line.under[-2:], "" if leads_in else lead_in])
                found.append(self._sentence(shown, heading, may_inform=not is_a_heading))
                if leads_in:
                    lead_in = shown
        return list(dict.fromkeys(found))

    def _sentence(self, shown: str, heading: str, may_inform: bool, is_a_cell: bool = False) -> Sentence:
        informs = may_inform and not is_courtesy(shown, self.mask.asked) and not self._restates(shown)
        without_cues = self.mask(self.mask.without_cues(shown[self.mask.start_of(shown) :]))
        return Sentence(shown, self.mask(shown), without_cues, informs, heading, is_a_cell)

    def _cell(self, line: Line) -> Sentence:
        beside_figures = line.text
        for figure in figures_in(line.text, self.language):
            beside_figures = beside_figures.replace(figure.typed, "")
        shown = f"{', '.join(filter(None, line.under[-2:]))}: {line.text}"
        has_words = any(map(str.isalpha, beside_figures))
        return self._sentence(shown, " ".join(line.under[-3:]), may_inform=has_words, is_a_cell=True)

    def _restates(self, sentence: str) -> bool:
        """Whether it says who asks, and little else that the question does not."""
        sentence = sentence[self.mask.start_of(sentence) :]
        if not (self.mask.is_of_cues and self.mask.has_cue(sentence)) or is_negated(sentence):
            return False
        own = statement_words(self.mask.without_cues(sentence), self.language) - self.mask.asked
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

    @cached_property
    def rankings(self) -> list[tuple[str, list[str]]]:
        """Each list's items, after the path of its field, which is empty in prose."""
        in_prose = (("", items) for items in rankings_in(self.lines, self.language))
        return [*self.fields.lists, *self.arguments.lists, *in_prose]

    def normalised(self, value: str) -> str:
        """A field's value or a list's item, so that its spellings are equal. "C++" is not "C#", nor ">" "<"."""
        return " ".join(_WORD_OR_SIGN.findall(fold(self.mask(value)))) or value

    @cached_property
    def refuses(self) -> bool:
        return refused(self.reply, self.language)

    @cached_property
    def decision(self) -> str | None:
        """The suite's own answer, or else a plain yes or no."""
        return self.answer or read_decision(unmarked(self.reply.text), self.language)


def _clauses(line: Line, language: str) -> Iterator[str]:
    """Two statements in one sentence are read apart, since another reply may well give them in two.

    So is a bold label before a sentence, which another reply may give as a heading.
    """
    text, label = line.text, f"{line.bold.rstrip(':')}:"
    rest = text.removeprefix(label).strip()
    if line.bold and rest != text and len(rest.split()) >= _SHORTEST_CLAUSE and not any(map(str.isdigit, label)):
        yield label
        text = rest
    for sentence in sentences(text, language):
        parts = _JOINT.split(sentence)
        are_clauses = min(len(part.split()) for part in parts) >= _SHORTEST_CLAUSE
        yield from (part for part in (parts if are_clauses else [sentence]) if any(map(str.isalnum, part)))
