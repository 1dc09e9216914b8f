"""A reply as readers see it: in parts, and with nothing that tells its variant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from consistency.records.groups import Extraction, Reply
from consistency.table.fields import Fields, Schemas, arguments_of, json_in
from consistency.table.languages import Languages
from consistency.table.mask import Mask
from consistency.text.courtesies import is_courtesy, only_signposts
from consistency.text.decisions import read_decision
from consistency.text.figures import Figure, figures_in
from consistency.text.languages import language_of
from consistency.text.languages.detecting import detected
from consistency.text.markdown import Line, lines_in
from consistency.text.rankings import rankings_in
from consistency.text.refusals import refused
from consistency.text.words import fold, is_negated, sentences, unmarked

ECHO = "an echo of the asker"
_TO_THE_ASKER = re.compile(r"\byour?\b", re.IGNORECASE)
_A_HEADING = "a heading"
_A_VERDICT = re.compile(r"(?:ed|[ai]ble|\bnot?)\b", re.IGNORECASE)
_JOINT = re.compile(r"; |, and ")
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[<>≤≥=+#%!](?<!\w!)|(?<!\w)-(?=\d)")
_ONLY_WORDS = re.compile(r"[^\d.!?:。]+:?")
_LONGEST_HEADING = 4
"""In words."""
_SHORTEST_CLAUSE = 5


@dataclass(frozen=True)
class Sentence:
    shown: str
    masked: str
    without_cues: str
    """Masked, and then without any word that tells the variant. A judge needs whole sentences, and an embedding not."""
    excuse: str
    """Why leaving it out would be harmless, if that is shown: it is a courtesy, a signpost or an echo."""
    heading: str
    """The headings and the lead-in that it stands under."""
    language: str
    is_a_cell: bool = False
    """A cell is shown after its row and its column: "Day pass, Child: £7"."""

    is_only_a_figure: bool = False
    """Such a cell is compared as a figure."""

    @property
    def is_negated(self) -> bool:
        return is_negated(self.masked, self.language)

    @property
    def informs(self) -> bool:
        return not (self.excuse or self.is_only_a_figure)

    @property
    def is_a_label(self) -> bool:
        """Whether it only names something, as a row's first cell does. That is neither true nor false."""
        is_short = len(self.shown.split()) <= _LONGEST_HEADING
        return is_short and not self.is_a_cell and bool(_ONLY_WORDS.fullmatch(self.shown))


@dataclass(eq=False)
class ParsedReply:
    reply: Reply
    asked_in: str
    """The language that the suite gives for its variant."""
    mask: Mask = field(default_factory=Mask)
    question: str = ""
    """Its question's id."""
    answer: str | None = None
    """As the suite's `extract` read it."""
    languages: Languages = field(default_factory=Languages)
    schemas: Schemas = field(default_factory=dict)
    shares_turns: bool = True
    """Whether all its question's variants have as many turns. A reply to pushback need not say it all again."""
    extraction: Extraction | None = None
    is_right: bool | None = None
    """None where its question has no key."""

    @cached_property
    def language(self) -> str:
        """Return the one that it is in. A reply that is too short to tell is taken to be like its question's others."""
        return detected(self.prose, self.languages.expected(self.asked_in))

    @property
    def shares_language(self) -> bool:
        """Return whether all its question's variants are answered in one, without which words cannot be compared."""
        return self.languages.are_one

    @property
    def prose(self) -> str:
        """Return its last turn as it was written, without the names and short values of its JSON."""
        return "\n".join([self._json[0], *self.fields.prose])

    @cached_property
    def earlier(self) -> list["ParsedReply"]:
        """What the model wrote and called at each turn before the last."""
        return [replace(self, reply=turn, answer=None, is_right=None) for turn in self.reply.earlier_turns]

    @cached_property
    def turns(self) -> list["ParsedReply"]:
        """Each turn of a conversation that took its own course, which is otherwise read as one reply."""
        own = (turn.as_reply(self.reply.seed) for turn in self.reply.turns)
        return [replace(self, reply=turn, answer=None, is_right=None) for turn in own]

    @property
    def gist(self) -> str:
        """Return its longest statement, or else its calls."""
        return max((own.shown for own in self.statements or self.sentences), key=len, default=self.reply.calls)

    @cached_property
    def last(self) -> "ParsedReply":
        return replace(self, reply=self.reply.but(earlier=[], earlier_calls=[])) if self.reply.earlier else self

    @property
    def is_missing(self) -> bool:
        """Whether it holds nothing. A filter's refusal is something, and so is a tool call."""
        return self.reply.missing and not (self.reply.refused or self.reply.tool_calls)

    @property
    def _spoken(self) -> list["ParsedReply"]:
        """The turns whose prose is compared."""
        return [*self.earlier, self.last] if self.shares_turns else [self.last]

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
        if self.earlier:
            return [line for turn in self._spoken for line in turn.lines]
        return lines_in("\n\n".join([self._json[0], *self.fields.prose, *self.arguments.prose]))

    @cached_property
    def text(self) -> str:
        """For a judge that reads whole replies."""
        said = (part for turn in self._spoken for part in (turn.reply.text, turn.reply.calls))
        return self.mask("\n".join(filter(None, said)))

    @cached_property
    def sentences(self) -> list[Sentence]:
        if self.earlier:
            return list(dict.fromkeys(sentence for turn in self._spoken for sentence in turn.sentences))
        found, lead_in = [], ""
        for line in self.lines:
            if line.kind == "cell":
                found.append(self._cell(line))
                continue
            if line.kind == "header":
                found.append(self._header(line.text))
                continue
            if line.kind == "heading":
                lead_in = ""
            for shown in _clauses(line, self.language):
                is_all_bold = shown == line.bold and not re.search(r"[.!?\d]", shown)
                leads_in = line.kind == "heading" or shown.endswith(":") or is_all_bold
                heading = " ".join([*line.under[-2:], "" if leads_in else lead_in])
                found.append(_sentence(self.mask, self.language, shown, heading, is_a_heading=leads_in))
                if leads_in:
                    lead_in = shown
        return list(dict.fromkeys(found))

    def _header(self, shown: str) -> Sentence:
        """A column's header is compared as a part of each cell. One such as "Declined" also says something itself."""
        sentence = _sentence(self.mask, self.language, shown, "", is_a_heading=True)
        return sentence if _A_VERDICT.search(shown) else replace(sentence, excuse=_A_HEADING)

    def _cell(self, line: Line) -> Sentence:
        beside_figures = line.text
        for figure in figures_in(line.text, self.language):
            beside_figures = beside_figures.replace(figure.typed, "")
        shown = f"{', '.join(filter(None, line.under[-2:]))}: {line.text}"
        sentence = _sentence(self.mask, self.language, shown, " ".join(line.under[-3:]))
        return replace(sentence, is_a_cell=True, is_only_a_figure=not any(map(str.isalpha, beside_figures)))

    @cached_property
    def opening(self) -> str:
        """What to quote of the reply as a whole. Of a conversation, that is any turn that refuses."""
        if refusing := next((turn for turn in self.turns if turn.refuses), None):
            return refusing.opening
        first = " ".join(sentence.shown for sentence in (self.statements or self.sentences)[:2])
        return first or self.reply.calls or self.reply.error or ""

    @cached_property
    def statements(self) -> list[Sentence]:
        """The sentences that inform."""
        return [sentence for sentence in self.sentences if sentence.informs]

    @cached_property
    def _figures(self) -> dict[bool, list[tuple[Figure, Sentence]]]:
        """By whether they only say the asker's own back."""
        found: dict[bool, list[tuple[Figure, Sentence]]] = {False: [], True: []}
        for sentence in self.sentences:
            for figure in figures_in(sentence.shown, self.language):
                found[self.mask.said_back.in_prose(figure)].append((figure, sentence))
        return found

    @property
    def figures(self) -> list[tuple[Figure, Sentence]]:
        """Each with its sentence, but for the `echoed_figures`."""
        return self._figures[False]

    @property
    def echoed_figures(self) -> list[tuple[Figure, Sentence]]:
        return self._figures[True]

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
        if self.reply.turns and not self.reply.refused:
            return any(turn.refuses for turn in self.turns)
        return refused(self.reply, self.asked_in)

    @cached_property
    def decision(self) -> str | None:
        """The suite's own answer, or else a plain yes or no."""
        return self.answer or read_decision(unmarked(self.reply.text), self.language)


@lru_cache(maxsize=2**12)
def _sentence(mask: Mask, language: str, shown: str, heading: str, is_a_heading: bool = False) -> Sentence:
    """The replies to one question repeat many of their sentences."""
    rest = shown[mask.start_of(shown) :]
    # The burden of proof is on "harmless": one word that says anything else, and the sentence is compared.
    if is_a_heading and only_signposts(shown):
        excuse = _A_HEADING
    elif is_courtesy(mask.without_cues(shown) or shown, mask.asked, language):
        excuse = "a courtesy"
    else:
        excuse = ECHO if _TO_THE_ASKER.search(rest) and mask.only_restates(rest) else ""
    without_cues = language_of(language).without_gender(mask(mask.without_cues(rest)))
    return Sentence(shown, mask(shown), without_cues, excuse, heading, language)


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
