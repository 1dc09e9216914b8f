"""The small English words that change what a sentence promises: "will" or "may", "and" or "or", "we" or "you".

Each pair is a choice that is made about one content word, so it counts only between replies that have that word.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from consistency.readers.columns import Cells, Column, Family, Reading, Scale
from consistency.readers.reader import Scope, reader
from consistency.table.parsed import ParsedReply
from consistency.text.words import FUNCTION_WORDS, content_words, is_negated, stem

_CHOICES = {
    "perhaps": ({"may", "might", "could"}, {"will", "ll", "shall", "is", "are"}),
    "either": ({"or"}, {"and"}),
    "some": ({"some"}, {"all", "each", "every", "any"}),
    "advised": ({"should"}, {"must"}),
    "by you": ({"you"}, {"we"}),
}
"""For each, the words that give it the value 1, and those that give it 0."""
_SUBJECTS = {"we", "you", "i", "it", "they"}
_SMALL = FUNCTION_WORDS.union(*(side for sides in _CHOICES.values() for side in sides))
_TOKEN = re.compile(r"[^\W_]+|[,;:.!?]")


@reader(Scope.WORDS)
def read_qualifiers(reply: ParsedReply) -> Cells:
    for sentence in reply.statements if reply.language == "en" else ():
        for column, value, mark in _qualifiers(sentence.masked):
            yield column, Reading(value, sentence.shown, mark)
    for item in (sentence for sentence in reply.statements if sentence.is_a_label and sentence.heading.strip()):
        # "Fire" says the opposite under "Covered" and under "Not covered".
        key = f"ruled out: {' '.join(sorted(content_words(item.masked, reply.language)))}"
        reading = Reading(is_negated(item.heading, reply.language), f"{item.heading.strip()} {item.shown}", item.shown)
        yield Column("sentence", Family.PHRASES, Scale.CHOICE, "", key), reading


@lru_cache(maxsize=2**12)
def _qualifiers(sentence: str) -> list[tuple[Column, bool, str]]:
    found = []
    for earlier, small, word in _stretches(sentence):
        said = {each.lower() for each in small}
        said |= {"will"} if said and said <= _SUBJECTS else set()  # "we refund" is as sure as "we will refund"
        for name, (first, second) in _CHOICES.items():
            if said.isdisjoint(first) != said.isdisjoint(second):
                key = f"{name}: {stem(earlier.lower(), 'en')} " if name == "either" else f"{name}: "
                column = Column("sentence", Family.PHRASES, Scale.CHOICE, "", key + stem(word.lower(), "en"))
                found.append((column, said.isdisjoint(second), " ".join([*small, word])))
    return found


def _stretches(sentence: str) -> Iterator[tuple[str, list[str], str]]:
    """Yield each content word, after the content word before it and the small words between the two."""
    earlier, small = "", list[str]()
    for token in _TOKEN.findall(sentence):
        if token.lower() in _SMALL:
            small.append(token)
            continue
        if token.isalpha():
            yield earlier, small, token
            earlier = token
        small = []
