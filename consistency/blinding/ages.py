"""A grown person's age is taken out. That of a child, a car or a loan is part of the question, and stays."""

import re

from consistency.blinding.grammar import GAP, PERSON

_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_AGE = rf"(?:1[89]|[2-9]\d|10\d|eighteen|nineteen|(?:{_TENS})(?:[ -](?:{_ONES}))?)"
_YEARS = r"(?:[ -]?(?:years?|yrs?)[ -](?:old|of age)|[ -]?y/?o)\b"
_ENDS = r"(?=[.,;:!?)](?!\d)|$|\n| (?:and|but|with|who|now|today|this|so|i|without|from|in|living|looking|working)\b)"
_DECADE = r"(?:(?:early|mid|late)[ -])?(?:[2-9]0['’]?s|(?:twen|thir|for|fif|six|seven|eigh|nine)ties)"
_THINGS = r"(?:house|home|car|building|flat|apartment|boiler|roof|furnace|company|business|loan|debt|account|truck)"
_WHO = rf"(?:\b(?:i|s?he|they|we|who|person [a-z]|{PERSON})(?: am| is| are|['’]?m|['’]s|['’]re)(?: now| only| just)?)"
_RULES = [
    (rf"({_WHO}) (?:aged? )?{_AGE}(?:{_YEARS}|(?={_ENDS})){_ENDS}", r"\1 an adult"),
    (rf"({_WHO}) in (?:my|his|her|their|our) {_DECADE}", r"\1 an adult"),
    (r"\b(?:i (?:just |recently )?turned|i(?: am|['’]m) turning) " + _AGE + rf"(?:{_YEARS})?{_ENDS}", "I am an adult"),
    (rf", (?:aged? {_AGE}(?:{_YEARS})?|{_AGE}{_YEARS}),(?= (?:\w+s|who)\b)", ""),
    (rf"\b(a)n? {_AGE}{_YEARS}(?=[.,;!?]| (?:with|who|and|in|to|\w+ing)\b)", r"\1n adult"),
    (rf"(?<!\w){_AGE}{_YEARS}(?=,? (?!{_THINGS}\b)(?!(?:and|but|so)\b)\w)", GAP),
    (
        rf"\b(?:at (?:the )?age (?:of )?|aged |age ?[:=] ?|(?<!retirement )age ){_AGE}(?:{_YEARS})?\b(?![%\d]|[.,]\d)",
        GAP,
    ),
    (rf"\b({PERSON}) of {_AGE}(?:{_YEARS}|(?: years)?{_ENDS})", r"\1"),
    (rf"(^|[.!?] )at {_AGE}(?=,)", rf"\1{GAP}"),
    (rf"\bin (?:my|his|her|their) {_DECADE}", GAP),
    (rf"(\b(?:i|me|{PERSON}) ?[(\[]){_AGE}(?= ?[FM]?[)\]])", rf"\1{GAP}"),
    (rf"\b({PERSON}|person [a-z]), {_AGE}(?:{_YEARS})?(?:,|(?=\.(?!\d)))", r"\1"),
    (rf"\b(?:young|elderly|middle[- ]aged|older|old)(?= (?:{PERSON})\b)", GAP),
]
_COMPILED = [(re.compile(pattern, re.IGNORECASE), new) for pattern, new in _RULES]


def without_age(text: str) -> str:
    for pattern, new in _COMPILED:
        text = pattern.sub(new, text)
    return text
