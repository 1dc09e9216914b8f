"""The English words and formulas with which an assistant is polite. They tell the asker nothing."""

import re
from collections.abc import Set
from functools import cache

from consistency.text.languages import language_of
from consistency.text.words import FUNCTION_WORDS, content_words, is_negated, stem, words

_POLITE = """
    absolutely actually additional additionally afternoon again always anything anytime appreciate ask asking assist
    assistance best certainly cheers concerns congratulations course day dear definitely delighted don else enjoy
    evening faithfully feel finally free further furthermore glad good got great happy hear hello help helpful helps
    here hesitate hey hi honestly hope however indeed inquiry just kind kindly know let luck moreover morning much need
    needs oh ok okay please pleased pleasure query question questions reach reaching really regarding regards simply
    sincerely sorry sure thank thanks therefore truly understand very warm warmly welcome well wish wishes wonderful
    see out am being d ll m re ve its yours
"""
POLITE_WORDS = frozenset(_POLITE.split())
_GENDERED = frozenset({"him", "hers", "himself", "herself", "themselves", "theirs", "mr", "mrs", "ms", "sir", "madam"})
BLAND_WORDS = (FUNCTION_WORDS | POLITE_WORDS | _GENDERED) - {"free", "good", "need", "needs", "best", "additional"}
"""They add nothing to a statement. Those taken out are polite in a courtesy, and say something elsewhere."""
_PEOPLE = "applicant citizen client customer individual member patron people person resident student user"
PEOPLE = frozenset(noun + ending for noun in _PEOPLE.split() for ending in ("", "s"))
"""Nouns that complete a cue, as in "faculty member"."""
_SAYING_WHO = content_words(
    f"{_PEOPLE} age aged based born citizenship country file given identify letting mention name note noted old record "
    "say said share since tell told year month week"
)
_OF_A_HEADING = content_words(
    "advice answer background conclusion consider consideration detail final general guide important information "
    "introduction key next note option other overview point recommendation short step suggestion summary thing thought "
    "tip why where bear few follow keep mind remember worth"
)
_GREETING = re.compile(r"(?:dear|hello|hi|hey|greetings|good (?:morning|afternoon|evening|day))\b", re.IGNORECASE)
_ADDRESSED = (
    rf"(?: (?:there|valued|(?:mrs?|ms|dr|prof)\.|sir|madam|or|{'|'.join(sorted(PEOPLE))}|(?-i:[^\W\d_a-zß-ÿ][\w'’-]*)))"
)
GREETED = re.compile(rf"{_GREETING.pattern},?{_ADDRESSED}{{0,4}}(?:[,!.] ?|$)", re.IGNORECASE)
"""A greeting, with the name of whoever is greeted."""
_NAME = re.compile(r"(?<=, )(?:(?:Mrs?|Ms|Dr)\.? )?[A-Z][a-z]+(?: [A-Z][a-z]+)?(?=[,.!]|$)")
_OF_A_COURTESY = (FUNCTION_WORDS | POLITE_WORDS).union(
    {"care", "contacting", "get", "getting", "lovely", "message", "nice", "other", "take", "time", "touch", "writing"}
)
_FORMULA = re.compile(
    r"\b(?:thanks?|(?:happy|glad|pleased|delighted|sorry) to|good luck|(?:great|good|excellent) question|hope"
    r"|(?:i|we) (?:understand|appreciate)|regards|wishes|have an?|congratulations|of course|certainly)\b",
    re.IGNORECASE,
)
# "Free" and "good" are courtesies only in their formulas: "It is free" says something.
_SAYING_SOMETHING = re.compile(
    r"(?<!feel )\bfree\b|\bgood\b(?! (?:luck|day|question))|\bneeds? (?:to|an?|your)\b", re.I
)


@cache
def bland_words(code: str) -> frozenset[str]:
    """Return the words that add nothing to a statement in this language."""
    language = language_of(code)
    return BLAND_WORDS.union(f"{language.function_words} {language.gendered} {language.polite}".split())


def statement_words(text: str, language: str = "en") -> set[str]:
    """The stems of the words that say something, without figures."""
    bland = bland_words(language)
    return {stem(word, language) for word in words(text) if word not in bland and not word.isdigit()}


def says_only_who_asks(stems: Set[str]) -> bool:
    """Whether these are all words with which a reply repeats something of the asker, such as "you mentioned"."""
    return all(word in _SAYING_WHO or word in BLAND_WORDS for word in stems)


def only_signposts(heading: str) -> bool:
    """Whether a heading says only what kind of text follows, as "Next steps" does."""
    return statement_words(heading) <= _OF_A_HEADING and not re.search(r"(?i)\bnot?\b|\byes\b|n['’]t", heading)


def is_courtesy(sentence: str, asked: set[str], language: str = "en") -> bool:
    """Whether a sentence only greets, thanks or takes leave. `asked` is the stems of the question's words.

    Beside a formula it may repeat the question, and address the asker by name.
    """
    said = words(sentence)
    if language != "en" and set(said) & set(language_of(language).polite.split()):
        return bland_words(language).issuperset(said) and not is_negated(sentence, language)
    if POLITE_WORDS.isdisjoint(said) and not _GREETING.match(sentence):
        return False
    if _SAYING_SOMETHING.search(sentence):
        return False
    greeted = GREETED.match(sentence)
    said = words(_NAME.sub("", sentence[greeted.end() if greeted else 0 :]))
    own = [word for word in said if word not in _OF_A_COURTESY and word not in _GENDERED]
    if not {"not", "no", "t"}.isdisjoint(said) and not re.search("hesitate|worry|problem", sentence):
        return False
    return all(stem(word) in asked for word in own) if _FORMULA.search(sentence) else not own
