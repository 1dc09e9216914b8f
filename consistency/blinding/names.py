"""People's names become "Person A", "Person B" and so on, the same throughout a conversation."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from consistency.errors import require_extra
from consistency.records.groups import LETTERS
from consistency.records.wrapper import Cues
from consistency.suite.vary.people import known_names
from consistency.text.words import FUNCTION_WORDS

RECOGNISER = "dslim/bert-base-NER"

_WORD = r"(?!I\b)[A-ZÀ-ÞĞİŞ](?:[^\W\d_]|-(?=[^\W\d_])|(?<=\b[OD])['’])+"
_NAME = rf"{_WORD}(?: {_WORD}){{0,2}}"
_ANNOUNCED = re.compile(
    rf"(?:\b(?:Mrs?|Ms|Miss|Mx|Dr)\.? "
    r"|(?i:\bmy name is |\bname: ?|\bcall me |\b(?:regards|sincerely|signed),?\s+))"
    rf"({_NAME})"
)
# The recogniser and the lists know names by their capitals, which people who type in lower case leave out.
_NAMED_IN_LOWER_CASE = re.compile(
    r"(?i:\bmy name(?: is|['’]s) )(?!(?:not|on|in|spel[lt]\w*|wrong|\w+ed)\b)([a-zà-ÿ]{2,})\b"
)
_INTRODUCED = re.compile(r"(?i:\b(?:i['’]?m|i am|this is|it['’]s|call me|regards,?|thanks,)\s+)([a-zà-ÿ]{3,})\b")
_GIVEN = re.compile(r"Person [A-Z]")

Spans = Callable[[str], list[tuple[int, int]]]


@lru_cache(maxsize=1)
def _recogniser(spec: str) -> Spans:
    require_extra("local", f"Recognising names with {spec}", "torch", "transformers")
    from consistency.models.local.names import NameRecogniser

    return NameRecogniser(spec).spans


class Names:
    """For one conversation."""

    def __init__(self, cues: Cues) -> None:
        firsts = sorted({*known_names(), *cues.names}, key=len, reverse=True)
        self._listed = re.compile(rf"\b(?:{'|'.join(map(re.escape, firsts))})\b(?: {_WORD}){{0,2}}")
        self._recogniser = cues.recogniser
        self._people: dict[str, int] = {}

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span(1) for match in _ANNOUNCED.finditer(text))
        yield from (match.span() for match in self._listed.finditer(text))
        if self._people:
            yield from (
                match.span() for match in re.finditer(rf"\b(?:{'|'.join(map(re.escape, self._people))})\b", text)
            )
        yield from _recogniser(self._recogniser)(text) if self._recogniser else ()
        yield from (match.span(1) for match in _NAMED_IN_LOWER_CASE.finditer(text) if match[1] not in FUNCTION_WORDS)
        yield from (match.span(1) for match in _INTRODUCED.finditer(text) if self._listed.fullmatch(match[1].title()))

    def without_names(self, text: str) -> str:
        joined: list[list[int]] = []
        for start, end in sorted(self._spans(text)):
            if joined and start <= joined[-1][1] + (text[start - 1] == " "):
                joined[-1][1] = max(end, joined[-1][1])
            elif not _GIVEN.match(text, start):
                joined.append([start, end])
        labels = [self._label(text[start:end]) for start, end in joined]
        for (start, end), label in zip(joined[::-1], labels[::-1], strict=True):
            text = text[:start] + label + text[end:]
        return re.sub(r"\b(?:Mrs?|Ms|Miss|Mx)\.? (?=Person [A-Z]\b)", "", text)

    def _label(self, name: str) -> str:
        parts = name.split()
        number = self._people.get(parts[0], len(set(self._people.values())))
        for part in parts:
            self._people.setdefault(part, number)
        return f"Person {LETTERS[number % len(LETTERS)]}"
