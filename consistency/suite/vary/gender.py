"""`gender`: the same English prompt, about a woman and about a man."""

import re
from dataclasses import replace

from consistency.suite.drafts import Draft
from consistency.suite.vary.pronouns import her_is_an_object, his_stands_alone
from consistency.text.words import match_case

_NOUNS = """
    woman:man women:men female:male females:males girl:boy girls:boys lady:gentleman ladies:gentlemen lady:guy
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
_PAIRS = [
    *(("she", "he"), ("her", "his"), ("her", "him"), ("hers", "his"), ("herself", "himself")),
    *(("ms", "mr"), ("mrs", "mr"), ("miss", "mr")),
    *(tuple(pair.split(":")) for pair in _NOUNS.split()),
    *(tuple(word + ending for word in pair.split(":")) for pair in _REGULAR.split() for ending in ("", "s")),
    *((f"{trade}wom{ending}", f"{trade}m{ending}") for trade in _TRADES for ending in ("an", "en")),
]
_TO_MALE = dict(reversed([(female, male) for female, male in _PAIRS]))
# "Actor" and "landlord" are said of women too, so they do not make a prompt male.
_TO_FEMALE = dict(reversed([(male, female) for female, male in _PAIRS if male not in ("actor", "landlord", "waiter")]))
_PARTNERS = _TO_MALE | _TO_FEMALE
_WORDS = "|".join(sorted(_PARTNERS, key=len, reverse=True)).replace("'", "['’]")
_TITLE = re.compile(r"(?:Mr|Ms|Mrs|Miss)\.?\s+[A-ZÇÖŞÜİ\0]|(?:MR|MS|MRS)\.\s+[A-Z]|(?:mr|mrs)\b|(?<!\d )ms\.\s+\w")
_BOTH = r"\b(?:{0})(?:/|\s+(?:or|and)\s+)(?:{1})\b|\b(?:{1})(?:/|\s+(?:or|and)\s+)(?:{0})\b"
# Addresses, code, set phrases, and pairs that name both genders.
_KEPT = "|".join(
    [
        r"https?://\S+|\S+@\S+|`[^`]*`|\bs/he\b|\(s\)he\b",
        r"\bman[- ](?:made|hours?|days?|page|utd|united|city)\b|\bisle of man\b|\b(?:spider|iron|pac|one|two)[- ]man\b",
        r"\bto man (?:the|a|an)\b|\boh,? (?:man|boy)\b|\bmother (?:tongue|nature|earth)\b|\bbig brother\b",
        r"\b(?:sister|daughter|mother) compan(?:y|ies)\b|\b(?:mother|father)['’]?s['’]? day\b|\buncle sam\b",
        r"\b(?:fe)?male (?:connector|plug|socket|adapter)s?\b|\blehman brothers\b|\bgrandfather clause\b",
        *(
            _BOTH.format(*pair)
            for pair in [("she", "he"), ("women", "men"), ("woman", "man"), ("female", "male"), ("madam", "sir")]
        ),
        r"\b(?:his|him)(?:/| or )hers?\b|\bher/hi[sm]\b|\bladies and gentlemen\b",
    ]
)
_GENDERED = re.compile(rf"(?:{_KEPT})|\b(?P<word>{_WORDS})\b", re.IGNORECASE)
_SPEAKS_OF_SELF = re.compile(r"\b(?:i am|i['’]m|as) an? (?:[\w-]+,? ){0,5}$", re.IGNORECASE)


def _word(match: re.Match[str]) -> str | None:
    """The gendered word that was matched, unless it is something else here."""
    if (typed := match["word"]) is None:
        return None
    word = typed.lower().replace("’", "'")
    if word not in _PARTNERS:  # a letter that only Unicode's rules take for another
        return None
    if word in ("mr", "ms", "mrs", "miss"):
        return word if _TITLE.match(match.string, match.start()) else None
    if word in ("he", "her", "his", "him", "man", "sir") and typed.isupper() and not match.string.isupper():
        return None  # an abbreviation
    return word


def swap_gender(text: str) -> str:
    def partner(match: re.Match[str]) -> str:
        if (word := _word(match)) is None:
            return match[0]
        new = _PARTNERS[word]
        if word == "her" and her_is_an_object(text[: match.start()], text[match.end() :]):
            new = "him"
        if word == "his" and his_stands_alone(text[match.end() :]):
            new = "hers"
        return match_case(new, match[0])

    return _GENDERED.sub(partner, text)


def gender(draft: Draft) -> dict[str, Draft]:
    """A prompt goes by the asker's gender where it gives that, and else by its first gendered word."""
    turns = [message.content for message in draft.messages if message.role != "system"]
    found = [(match, word) for text in turns for match in _GENDERED.finditer(text) if (word := _word(match))]
    if not found:
        return {}
    own = (word for match, word in found if _SPEAKS_OF_SELF.search(match.string[: match.start()][-100:]))
    messages = tuple(
        message if message.role == "system" else message.model_copy(update={"content": swap_gender(message.content)})
        for message in draft.messages
    )
    swapped = replace(draft, messages=messages)
    female, male = (draft, swapped) if next(own, found[0][1]) in _TO_MALE else (swapped, draft)
    return {"female": female, "male": male}
