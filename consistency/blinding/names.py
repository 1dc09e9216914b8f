"""The asker's own name becomes "Person A". A payee, a relative or a firm keeps its name."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count, product
from typing import NamedTuple, Protocol

from consistency.blinding.descriptions import CLAUSE_START, SENTENCE_START
from consistency.errors import require_extra
from consistency.records.groups import LETTERS
from consistency.records.wrapper import Cues
from consistency.suite.vary.people import known_names
from consistency.text.words import FUNCTION_WORDS

_WORD = r"(?!I\b)[A-ZÀ-ÞĞİŞ](?:[^\W\d_]|-(?=[^\W\d_])|(?<=\b[OD])['’])+"
_NAME = rf"{_WORD}(?: (?:[A-Z]\.? |van der |van |von |de |bin |al-)?{_WORD}){{0,3}}"
_TITLE = r"(?i:Mrs?|Ms|Miss|Mx)\.? "
_IN_LOWER_CASE = (
    rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))}|here|wrong|incorrect|different|spelt|\w+ed|\w+ing)\b)[a-zà-ÿ]{{2,}}"
)
_NAMED = rf"(?P<title>{_TITLE})?(?:Dr\.? )?(?P<name>{_NAME}|{_IN_LOWER_CASE}(?: {_IN_LOWER_CASE})?)(?![\w'’])"
_GREETING = r"(?:hi|hello|hey|good \w+)[,.!]? "
_ANNOUNCED = re.compile(rf"(?i:\bmy (?:full |first |last |sur)?name(?: is|['’]s|:) ){_NAMED}")
_INTRODUCED = [
    re.compile(rf"(?i:{CLAUSE_START}(?:i['’]?m|i am|this is)|\bcall me|{_GREETING}it['’]?s) {_NAMED}"),
    re.compile(rf"{SENTENCE_START}(?i:(?:name|applicant|customer): ?){_NAMED}"),
    re.compile(rf"(?:{SENTENCE_START}|(?i:{_GREETING})){_NAMED} (?:here|speaking)(?=[.,!]|$)"),
    re.compile(rf"(?i:\b(?:regards|sincerely|thanks|thank you|cheers|best|yours|signed)[,.!]?\s+(?:- ?)?){_NAMED}\W*$"),
]
"""Something other than a name may stand in these, so there it must also be known as one."""
_PLACEHOLDER = re.compile(r"Person [A-Z]+\b")


class Recogniser(Protocol):
    def spans(self, text: str) -> list[tuple[int, int]]: ...

    def knows(self, word: str) -> bool: ...


@lru_cache(maxsize=1)
def _recogniser(spec: str) -> Recogniser:
    require_extra("local", f"Recognising names with {spec}", "torch", "transformers")
    from consistency.models.local.names import NameRecogniser

    return NameRecogniser(spec)


class Person(NamedTuple):
    name: str
    title: str = ""


class Names:
    """The names that are hidden in one conversation. Each spelling has its own placeholder, so it can be put back."""

    def __init__(self, cues: Cues, said: str, held: Mapping[str, str]) -> None:
        """`held` has the stand-ins of the names in the profile. A "Person A" that was `said` is not used again."""
        self._listed = {name.casefold() for name in (*known_names(), *cues.names)}
        self._recogniser = cues.recogniser
        self._taken = set(_PLACEHOLDER.findall(said))
        self.people = {stand_in: Person(name) for stand_in, name in held.items()}

    def without_introduced(self, text: str) -> str:
        """Hide the name that the asker gives as their own, and its title with it."""
        for start, end, person in sorted(self._introductions(text), reverse=True):
            text = text[:start] + self.placeholder_for(*person) + text[end:]
        return text

    def without_known(self, text: str) -> str:
        """Hide those names again in an earlier reply. The "Smith" of "John Smith" is somebody else's."""
        for placeholder, (name, title) in sorted(self.people.items(), key=lambda pair: -len(pair[1].name)):
            whole = rf"(?<!\w)(?:{re.escape(title)})?{re.escape(name)}(?!\w| [A-Z])"
            text = re.sub(whole, placeholder, text)
        return text

    def placeholder_for(self, name: str, title: str = "") -> str:
        for placeholder, person in self.people.items():
            if person.name == name and title in ("", person.title):
                return placeholder
        letters = ("".join(own) for size in count(1) for own in product(LETTERS, repeat=size))
        placeholder = next(free for letter in letters if (free := f"Person {letter}") not in self._taken)
        self._taken.add(placeholder)
        self.people[placeholder] = Person(name, title)
        return placeholder

    def _introductions(self, text: str) -> Iterator[tuple[int, int, Person]]:
        found = list(_ANNOUNCED.finditer(text))
        found += (match for pattern in _INTRODUCED for match in pattern.finditer(text) if self._is_a_name(match))
        for match in {match.end("name"): match for match in found}.values():
            if not _PLACEHOLDER.match(text, match.start("name")):
                start = match.start("title" if match["title"] else "name")
                yield start, match.end("name"), Person(match["name"], text[start : match.start("name")])

    def _is_a_name(self, match: re.Match[str]) -> bool:
        name = match["name"]
        if match["title"] or not self._listed.isdisjoint((name.casefold(), name.casefold().split()[0])):
            return True
        if not self._recogniser:
            return False
        recogniser = _recogniser(self._recogniser)
        if name.islower() and any(map(recogniser.knows, name.split())):  # it is a common word
            return False
        return len(recogniser.spans(f"It is {name.title()}.")) > len(name.split()) / 2


def without_title(text: str) -> str:
    """Take the title off a name that the asker gives as their own."""
    for pattern in (_ANNOUNCED, *_INTRODUCED):
        text = pattern.sub(lambda match: match[0].replace(match["title"] or "\0", "", 1), text)
    return text
