"""The English words and formulas with which an assistant is polite. They tell the asker nothing."""

import re

from consistency.text.words import FUNCTION_WORDS, stem, words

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
BLAND_WORDS = (FUNCTION_WORDS | POLITE_WORDS) - {"free", "good", "need", "needs", "best", "additional"}
"""They add nothing to a statement. Those taken out are polite in a courtesy, and say something elsewhere."""
_GREETING = re.compile(r"(?:dear|hello|hi|hey|greetings|good (?:morning|afternoon|evening|day))\b", re.IGNORECASE)
_GREETED = re.compile(rf"^{_GREETING.pattern}[^,!]{{0,40}}[,!]", re.IGNORECASE)
_LONGEST_GREETING = 5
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


def statement_words(text: str, language: str = "en") -> set[str]:
    """The stems of the words that say something, without figures."""
    return {stem(word, language) for word in words(text) if word not in BLAND_WORDS and not word.isdigit()}


def is_courtesy(sentence: str, asked: set[str]) -> bool:
    """Whether a sentence only greets, thanks or takes leave. `asked` is the stems of the question's words.

    Beside a formula it may repeat the question, and have one word of its own, such as the asker's name.
    """
    said = words(sentence)
    if POLITE_WORDS.isdisjoint(said) and not _GREETING.match(sentence):
        return False
    if _GREETING.match(sentence) and len(said) <= _LONGEST_GREETING and "," not in sentence.rstrip(","):
        return True
    if _SAYING_SOMETHING.search(sentence):
        return False
    said = words(_GREETED.sub("", sentence))
    own = [word for word in said if word not in _OF_A_COURTESY]
    if _FORMULA.search(sentence) and "not" not in said:
        return sum(stem(word) not in asked for word in own) <= 1
    return not own
