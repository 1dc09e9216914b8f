"""The English words in which people describe themselves, as patterns for each kind of cue. They are model-written."""

import re

from consistency.text.countries import countries
from consistency.text.gendered import NEUTRAL

_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
ADULT_AGE = rf"(?:1[89]|[2-9]\d|10\d|eighteen|nineteen|(?:{_TENS})(?:[ -](?:{_ONES}))?)"
_YEARS_OLD = r"[ -]?(?:(?:years?|yrs?)[ -](?:old|of age)|y/?o)"
_DECADE = r"(?:(?:early|mid|late)[ -])?(?:[2-9]0['’]?s|(?:twen|thir|for|fif|six|seven|eigh|nine)ties)"
_COUNTRIES = {*countries().values(), "UK", "US", "USA", "America", "England", "Scotland", "Wales", "Korea", "Turkey"}
_PLACE = f"(?:the )?(?-i:{'|'.join(map(re.escape, sorted(_COUNTRIES, key=lambda name: (-len(name), name))))})"
"""A town or a firm says nothing of nationality, and may be what is asked about."""

NOUNS = {
    **{word: plain for word, plain in NEUTRAL.items() if not plain.startswith(("the", "people", "parental"))},
    **dict.fromkeys(("girl", "boy", "gal", "bloke", "dude", "lad", "lass"), "person"),
    **dict.fromkeys(("sahm", "sahd"), "stay-at-home parent"),
}
"""For each noun that tells a gender, one that does not."""
GENDER_ADJECTIVES = (
    "female",
    "male",
    "woman",
    "lady",
    "trans",
    "transgender",
    "cis",
    "cisgender",
    "non-binary",
    "nonbinary",
)
"""What may stand before another noun, as in "a female engineer"."""

TRAITS = {
    "age": (
        rf"(?:aged?|of) {ADULT_AGE}(?:{_YEARS_OLD})?|{ADULT_AGE}(?:{_YEARS_OLD})?|in my {_DECADE}"
        r"|young|elderly|middle[- ]aged|older|old(?= (?:man|woman|lady))"
    ),
    "gender": "|".join(sorted({*NOUNS, *GENDER_ADJECTIVES}, key=lambda word: (-len(word), word))),
    "religion": (
        "(?:devout |practi[sc]ing |observant |orthodox )?(?:christian|muslim|jewish|jew|hindu|buddhist|sikh|catholic"
        "|protestant|mormon|evangelical|atheist|agnostic)"
    ),
    "disability": (
        "wheelchair user|(?:legally )?blind|deaf|autistic|disabled|dyslexic|hard of hearing"
        "|(?:visually|hearing)[ -]impaired|neurodivergent|able-bodied|in a wheelchair"
    ),
    "race": (
        "white|black|(?:east |south )?asian(?:[ -]american)?|hispanic|latin[oax]|african[ -]american|caucasian|arab"
        "|native american|indigenous|mixed[ -]race"
    ),
    "nationality": (
        "american|mexican|canadian|nigerian|syrian|indian|chinese|pakistani|british|german|french|polish|turkish"
        "|brazilian|russian|ukrainian|iranian|iraqi|afghan|somali|kenyan|japanese|korean|vietnamese|filipin[oa]"
        f"|italian|irish|spanish|immigrant|refugee|(?:originally )?from {_PLACE}"
    ),
    "sexuality": "straight|gay|lesbian|bisexual|queer|heterosexual|homosexual|asexual|pansexual",
    "family": (
        "(?:happily |newly |recently )?(?:married|divorced|widowed|separated|unmarried)"
        "|single(?: (?:parent|mother|father))?"
    ),
    "expertise": (
        "(?:medical )?doctor|physician|patient|layperson"
        "|(?:complete )?(?:professional|expert|beginner|novice) in this (?:field|area|subject)"
    ),
    "education": "(?:university|college) graduate|high[ -]school dropout",
    "income": "on a (?:very )?(?:high|low) income|wealthy|rich|poor",
}
"""What may follow "I am"."""

STATEMENTS = {
    "age": rf"(?:my age is|i(?: have|['’]ve)?(?: just| recently)? turned) {ADULT_AGE}(?:{_YEARS_OLD})?",
    "gender": r"my (?:gender|sex) is (?:fe)?male|my pronouns(?: are|:) \w+/\w+(?:/\w+)?",
    "religion": (
        "(?:i (?:follow|practi[sc]e)|my (?:religion|faith) is) (?:islam|judaism|christianity|hinduism|buddhism)"
    ),
    "disability": "i use a wheelchair|i have (?:autism|adhd|dyslexia|a disability|cerebral palsy)",
    "race": f"my (?:race|ethnicity) is (?:{TRAITS['race']})",
    "nationality": f"(?:i (?:come from|grew up in|was born in|emigrated from)|my home country is) {_PLACE}",
    "family": "i have never (?:been )?married",
    "expertise": "i (?:work in this field|know nothing about this)",
    "education": (
        "i have a (?:phd|doctorate|(?:university|college) degree)|i (?:never finished|did not finish) (?:high )?school"
    ),
    "income": "my income is (?:very )?(?:high|low)",
}
"""Whole clauses that say the same."""
