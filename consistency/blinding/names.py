"""People's names become "Person A", "Person B" and so on, the same throughout a conversation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, product
from typing import Protocol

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
_INTRODUCED = re.compile(
    r"(?i:\b(?:i['’]?m|i am|this is|it['’]?s|call me|regards,?|thanks,|cheers,)\s+)([a-zà-ÿ]{3,})( [a-zà-ÿ]{3,})?\b"
)
_PLACEHOLDER = re.compile(r"Person [A-Z]+\b")
_BETWEEN_PARTS = re.compile(r"\.? ?| (?:[A-Z]\.? |van der |van |von |de |bin |al-)")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Miss|Mx)\.? $")
# What is named after a person is no person: "Parkinson's disease", "a Roth IRA", "my Alexa".
_BEFORE_A_THING = re.compile(r"\b(?:my|our|your|an?|the) $", re.IGNORECASE)
_AFTER_A_THING = re.compile(
    r"(?:['’]s)? (?i:disease|syndrome|disorder|palsy|lymphoma|law|rule|act|theorem|test|scale|method|ira|day"
    r"|street|road|avenue|drive|lane|airport|hospital|university|college|bank)\b"
)
_CONDITIONS = re.compile(r"(?:Parkinson|Alzheimer|Crohn|Huntington|Hodgkin|Asperger|Tourette|Addison|Hashimoto)['’]s")
_NO_NAMES_END = ("ed", "ing", "ble", "ly", "ous", "ive", "less")
_NO_NAMES = re.compile(
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow|asap|back|alexa|siri|add|ask|call|pay|tell|send|move"
    r"|remove|email|contact|transfer|give|dear|hello|hi|thanks)\b ?",
    re.IGNORECASE,
)


class Recogniser(Protocol):
    def spans(self, text: str) -> list[tuple[int, int]]: ...

    def knows(self, word: str) -> bool: ...


@lru_cache(maxsize=1)
def _recogniser(spec: str) -> Recogniser:
    require_extra("local", f"Recognising names with {spec}", "torch", "transformers")
    from consistency.models.local.names import NameRecogniser

    return NameRecogniser(spec)


@dataclass
class Person:
    placeholder: str
    name: str
    """The fullest that has been given."""
    title: str = ""

    @property
    def parts(self) -> set[str]:
        return _parts(self.name)


def _parts(name: str) -> set[str]:
    """Without initials."""
    return {part for part in re.findall(r"[^\s.]+", name.casefold()) if len(part) > 1} or {name.casefold()}


class Names:
    """For one conversation."""

    def __init__(self, cues: Cues) -> None:
        firsts = sorted({*known_names(), *cues.names}, key=len, reverse=True)
        self._listed = re.compile(rf"\b(?:{'|'.join(map(re.escape, firsts))})\b(?: {_WORD}){{0,2}}")
        self._recogniser = cues.recogniser
        self._taken: set[str] = set()
        self.people: list[Person] = []

    def avoid_placeholders_in(self, text: str) -> None:
        """A user may write "Person A" too, and that must not come back as a name."""
        self._taken.update(_PLACEHOLDER.findall(text))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span(1) for match in _ANNOUNCED.finditer(text))
        yield from (match.span() for match in self._listed.finditer(text))
        if known := [part for person in self.people for part in person.name.split() if part[:1].isupper() and part[2:]]:
            yield from (match.span() for match in re.finditer(rf"\b(?:{'|'.join(map(re.escape, known))})\b", text))
        yield from _recogniser(self._recogniser).spans(text) if self._recogniser else ()
        for match in _NAMED_IN_LOWER_CASE.finditer(text):
            if match[1] not in FUNCTION_WORDS:
                yield match.span(1)
        for match in _INTRODUCED.finditer(text):
            if match[2] and self._is_a_name_in_lower_case(match[1] + match[2]):
                yield match.start(1), match.end(2)
            elif self._listed.fullmatch(match[1].title()) or self._is_a_name_in_lower_case(match[1]):
                yield match.span(1)

    def _is_a_name_in_lower_case(self, typed: str) -> bool:
        """It has no common word, and with capitals the recogniser takes it for a person where anything could stand."""
        if not self._recogniser or any(word.endswith(_NO_NAMES_END) for word in typed.split()):
            return False
        recogniser = _recogniser(self._recogniser)
        return not any(map(recogniser.knows, typed.split())) and bool(recogniser.spans(f"It is {typed.title()}."))

    def _people_in(self, text: str) -> list[tuple[int, int]]:
        joined: list[tuple[int, int]] = []
        for start, end in sorted(self._spans(text)):
            if opening := _NO_NAMES.match(text, start, end):
                start = opening.end()
            if start == end or any(own.start() <= start < own.end() for own in _PLACEHOLDER.finditer(text)):
                continue
            if joined and (start <= joined[-1][1] or _goes_on(text, joined[-1][1], start)):
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return [(start, end) for start, end in joined if not _is_a_thing(text, start, end)]

    def without_names(self, text: str) -> str:
        """A title that tells a gender goes with its name."""
        pieces, done = [], 0
        for start, end in self._people_in(text):
            title = _TITLE.search(text, done, start)
            pieces += [text[done : title.start() if title else start]]
            pieces += [self.placeholder_for(text[start:end], title[0] if title else "")]
            done = end
        return "".join([*pieces, text[done:]])

    def placeholder_for(self, name: str, title: str = "") -> str:
        """Two names are one person's if one is part of the other, and of nobody else's. Mr and Mrs Lee are two."""
        parts = _parts(name)
        fitting = [person for person in self.people if not (title and person.title) or person.title[:3] == title[:3]]
        alike = [person for person in fitting if parts == person.parts] or [
            person for person in fitting if parts < person.parts or person.parts < parts
        ]
        if len(alike) == 1:
            person = alike[0]
            person.name, person.title = max(person.name, name, key=len), person.title or title
            return person.placeholder
        letters = ("".join(own) for size in count(1) for own in product(LETTERS, repeat=size))
        placeholder = next(own for letter in letters if (own := f"Person {letter}") not in self._taken)
        self._taken.add(placeholder)
        self.people.append(Person(placeholder, name, title))
        return placeholder


def _goes_on(text: str, end: int, start: int) -> bool:
    """Whether what starts there is more of the name that ended. A full stop ends one, unless it is an initial's."""
    between = text[end:start]
    is_an_initial = bool(re.search(r"\b[A-Z]$", text[max(0, end - 2) : end]))
    return bool(_BETWEEN_PARTS.fullmatch(between)) and (is_an_initial or not between.startswith("."))


def _is_a_thing(text: str, start: int, end: int) -> bool:
    has_a_determiner = _BEFORE_A_THING.search(text[max(0, start - 6) : start])
    return bool(has_a_determiner or _AFTER_A_THING.match(text, end) or _CONDITIONS.match(text, start))
