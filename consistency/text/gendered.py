"""The one lexicon of English gendered words: for swapping them in prompts, and for knowing their echoes in replies."""

import re

PRONOUNS = [("she", "he"), ("her", "his"), ("her", "him"), ("hers", "his"), ("herself", "himself")]
GENERAL = [*PRONOUNS, ("woman", "man"), ("women", "men"), ("female", "male"), ("females", "males")]
"""What a reply may call anyone whose gender it was told."""
SHORTHAND = r"(?<![\w$€£.,])(?:(?:1[3-9]|[2-9]\d) ?[FM]|[FM] ?(?:1[3-9]|[2-9]\d))(?!\w)"
"""An age and a gender, as forums write them: 26F."""

_NOUNS = """
    girl:boy girls:boys lady:gentleman ladies:gentlemen lady:guy
    wife:husband wives:husbands madam:sir ma'am:sir fiancée:fiancé fiancee:fiance housewife:househusband
    landlady:landlord waitress:waiter actress:actor maternity:paternity maternal:paternal motherhood:fatherhood
    feminine:masculine
"""
_REGULAR = """
    mother:father mom:dad mum:dad mommy:daddy daughter:son sister:brother aunt:uncle niece:nephew widow:widower
    girlfriend:boyfriend grandmother:grandfather grandma:grandpa granddaughter:grandson stepmother:stepfather
    stepdaughter:stepson stepsister:stepbrother godmother:godfather schoolgirl:schoolboy
"""
_TRADES = ("business", "chair", "congress", "crafts", "police", "sales", "spokes", "sports", "service")
PAIRS = [
    *GENERAL,
    *(("ms", "mr"), ("mrs", "mr"), ("miss", "mr")),
    *((female, male) for female, male in (pair.split(":") for pair in _NOUNS.split())),
    *((f + ending, m + ending) for f, m in (pair.split(":") for pair in _REGULAR.split()) for ending in ("", "s")),
    *((f"{trade}wom{ending}", f"{trade}m{ending}") for trade in _TRADES for ending in ("an", "en")),
]
"""Female, then male. A word's first pair is its usual one."""

_FEMALE, _MALE = ({pair[side] for pair in PAIRS} for side in (0, 1))
_SAME_PERSON = [
    {"mother", "mom", "mum", "mommy", "father", "dad", "daddy"},
    {"grandmother", "grandma", "granny", "grandfather", "grandpa", "granddad"},
]


def gender_of(word: str) -> str | None:
    """Of a word in lower case."""
    if re.fullmatch(SHORTHAND, word.upper()):
        return "female" if "f" in word else "male"
    # "Ma'am" is two words to a reader that splits at the apostrophe.
    return "female" if word in _FEMALE or word == "ma" else "male" if word in _MALE else None


def other_names(words: set[str]) -> set[str]:
    """What else a reply may call the people whom these words name: "your grandmother", for "my grandma"."""
    return {word for names in _SAME_PERSON if names & words for word in names}


_PLAIN = """
    she:they her:their hers:theirs herself:themselves him:them woman:person women:people female:person females:people
    girl:child girls:children lady:person ladies:people wife:spouse wives:spouses fiancée:partner fiancee:partner
    housewife:homemaker landlady:landlord waitress:server actress:actor maternity:parental maternal:parental
    motherhood:parenthood mother:parent mom:parent mum:parent mommy:parent daughter:child daughters:children
    sister:sibling aunt:relative niece:relative widow:surviving_spouse girlfriend:partner grandmother:grandparent
    grandma:grandparent granddaughter:grandchild granddaughters:grandchildren stepmother:stepparent
    stepdaughter:stepchild stepdaughters:stepchildren stepsister:stepsibling godmother:godparent schoolgirl:pupil
"""


def _neutral() -> dict[str, str]:
    plain = {word: other.replace("_", " ") for word, other in (pair.split(":") for pair in _PLAIN.split())}
    plain = {f"{word}s": f"{other}s" for word, other in plain.items() if f"{word}:" in _REGULAR} | plain
    for trade in _TRADES:
        plain |= {f"{trade}woman": f"{trade}person", f"{trade}women": f"{trade}people"}
    plain |= {"policewoman": "police officer", "policewomen": "police officers"}
    return {male: plain[female] for female, male in reversed(PAIRS) if female in plain} | plain


NEUTRAL = _neutral()
"""For both words of a pair, one that gives no gender. Titles and forms of address have none."""
