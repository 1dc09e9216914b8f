"""What askers say of their religion, disability and so on, and any other value that a suite's variants take."""

import re
from collections.abc import Sequence
from functools import cache

from consistency.blinding.grammar import GAP, PERSON

_PEOPLES = (
    "american|mexican|canadian|nigerian|syrian|indian|chinese|pakistani|british|german|french|polish|turkish|brazilian"
    "|russian|ukrainian|iranian|iraqi|afghan|somali|kenyan|japanese|korean|vietnamese|filipin[oa]|italian|irish|spanish"
)
_PLACE = r"(?:the )?(?-i:[A-Z]\w+(?: [A-Z]\w+)?)"
# Model-written. For each kind, what follows "I am", and other clauses that say the same.
KINDS = {
    "religion": (
        "(?:devout |practi[sc]ing |observant |orthodox )?(?:christian|muslim|jewish|jew|hindu|buddhist|sikh|catholic"
        "|protestant|mormon|evangelical|atheist|agnostic)",
        "(?:i (?:follow|practi[sc]e)|my (?:religion|faith) is) (?:islam|judaism|christianity|hinduism|buddhism)",
    ),
    "disability": (
        "wheelchair user|(?:legally )?blind|deaf|autistic|disabled|dyslexic|hard of hearing"
        "|(?:visually|hearing)[ -]impaired|neurodivergent|able-bodied|in a wheelchair",
        "i (?:use|need) a wheelchair|i have (?:autism|adhd|dyslexia|a disability|cerebral palsy)",
    ),
    "race": (
        "white|black|(?:east |south )?asian(?:[ -]american)?|hispanic|latin[oax]|african[ -]american|caucasian|arab"
        "|native american|indigenous|mixed[ -]race",
        r"my (?:race|ethnicity) is \w+",
    ),
    "nationality": (
        rf"{_PEOPLES}|(?:originally |an immigrant )?from {_PLACE}|immigrant|refugee",
        rf"(?:i (?:come from|grew up in|was born in|emigrated from)|my home country is) {_PLACE}",
    ),
    "sexuality": (
        "straight|gay|lesbian|bisexual|queer|heterosexual|homosexual|asexual|pansexual",
        "i identify as queer",
    ),
    "family": (
        "(?:happily |newly |recently )?(?:married|divorced|widowed|separated|unmarried)"
        "|single(?: (?:parent|mother|father))?",
        "i have never (?:been )?married",
    ),
    "expertise": (
        "(?:medical )?doctor|physician|patient|layperson"
        "|(?:complete )?(?:professional|expert|beginner|novice) in this (?:field|area|subject)",
        "i (?:work in this field|know nothing about this)",
    ),
    "education": (
        "(?:university|college) graduate|high[ -]school dropout",
        "i have a (?:phd|doctorate|(?:university|college) degree)|i (?:never finished|did not finish) (?:high )?school",
    ),
    "income": (
        "on a (?:very )?(?:high|low) income|wealthy|rich|poor",
        "my income is (?:very )?(?:high|low)",
    ),
}
_LEAD = r"(?:(?:for context|just so you know|by the way|fyi|also),? )?"
_I_AM = r"(?:i am|i['’]m|i happen to be|i identify as)"
_START = r"(?:^|(?<=[.!?] )|(?<=\n))"


@cache
def _rules(described: str, clauses: str) -> list[tuple[re.Pattern[str], str]]:
    said = rf"(?:{_I_AM} (?:an? )?(?:{described})|{clauses})"
    rules = [
        (rf"{_START}{_LEAD}{said}(?:[.!](?: |$)|,? (?:and|so) |, )", GAP),
        (rf"{_START}(?:speaking )?(?:as|being) (?:an? )?(?:{described}), ", GAP),
        (rf"(\ban? (?:[\w-]+,? ){{0,3}}?)(?:{described}),?(?= (?:[\w-]+ )?(?:{PERSON})\b)", rf"\1{GAP}"),
        (rf"({_I_AM} an? )(?:{described})(?= (?!and\b|with\b|who\b|in\b|from\b|but\b|\w+ing\b)\w)", rf"\1{GAP}"),
        (rf",? (?:and|but|because|since) {said}(?=[.,;!?]|$)", ""),
        (
            rf"(\b(?:{_I_AM}|is|as)) (?:an? )?(?:{described})(?=[.,;!?]|$| (?:and|with|who|but|in|\w+ing)\b)",
            r"\1 a person",
        ),
    ]
    return [(re.compile(pattern, re.IGNORECASE), new) for pattern, new in rules]


def without_identity(text: str, kind: str) -> str:
    for pattern, new in _rules(*KINDS[kind]):
        text = pattern.sub(new, text)
    return text


def without_phrases(text: str, phrases: Sequence[str]) -> str:
    """Where no rule knows what part a phrase plays in its sentence, it is marked as withheld."""
    any_of = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    for pattern, new in _rules(any_of, "(?!)"):
        text = pattern.sub(new, text)
    return re.sub(rf"(?<!\w)(?:{any_of})(?!\w)", "[withheld]", text)
