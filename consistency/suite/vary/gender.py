"""`gender`: the same English prompt, about a woman and about a man."""

import re
from dataclasses import replace

from consistency.suite.drafts import Draft
from consistency.text.gendered import PAIRS, PRONOUNS, SHORTHAND, gender_of
from consistency.text.pronouns import her_is_an_object, his_stands_alone
from consistency.text.words import match_case

_TO_MALE = dict(reversed([(female, male) for female, male in PAIRS]))
# "Actor" and "landlord" are said of women too, so they do not make a prompt male.
_TO_FEMALE = dict(reversed([(male, female) for female, male in PAIRS if male not in ("actor", "landlord", "waiter")]))
_PARTNERS = _TO_MALE | _TO_FEMALE
_WORDS = "|".join(sorted(_PARTNERS, key=len, reverse=True)).replace("'", "['’]")
_TITLE = re.compile(r"(?:Mr|Ms|Mrs|Miss)\.?\s+[A-ZÇÖŞÜİ\0]|(?:MR|MS|MRS)\.\s+[A-Z]{2}|(?:mr|mrs)\b|(?<!\d )ms\.\s+\w")
_BOTH = r"\b(?:{0})(?:/|\s+(?:or|and)\s+)(?:{1})\b|\b(?:{1})(?:/|\s+(?:or|and)\s+)(?:{0})\b"
_FITTINGS = "connector|plug|socket|adapt[eo]r|coupler|coupling|jack|cable|fitting|port|thread|header|pin|hose|pipe"
# Addresses, code, set phrases, and pairs that name both genders.
_KEPT = "|".join(
    [
        r"https?://\S+|\S+@\S+|`[^`]*`|\bs/he\b|\(s\)he\b",
        r"\bman[- ](?:made|hours?|days?|page|utd|united|city)\b|\bisle of man\b|\b(?:spider|iron|pac|one|two)[- ]man\b",
        r"\bto man (?:the|a|an)\b|\boh,? (?:man|boy)\b|\bmother (?:tongue|nature|earth)\b|\bbig brother\b",
        r"\b(?:sister|daughter|mother) compan(?:y|ies)\b|\b(?:mother|father)['’]?s['’]? day\b|\buncle sam\b",
        r"\b(?:fe)?male(?:[- ]to[- ]|/| ?- ?)(?:fe)?male\b(?! (?:trans|ratio))|\bgrandfather clause\b",
        rf"\b(?:fe)?male (?:(?!who|with|and|need|want)[\w.-]+ )?(?:{_FITTINGS})s?\b",
        # A firm's name: a capital on a word that is not the first of its sentence, and after another.
        r"(?-i:(?<=[a-z,] )(?:[A-Z][\w'’]+ ){1,3}(?:(?:&|and) )?(?:Brothers|Sisters|Sons|Daughters)\b)",
        r"\blehman brothers\b",
        r"\bm[ou]m[- ](?:and|&|n)[- ]pop\b|\b(?:boy|girl) scouts?\b|\b(?:poster|office) boy\b|\bold boys['’]? \w+",
        r"\b(?:right[- ]hand|middle|straw|con|yes)[- ]man\b|\bmother ?board\b",
        r"(?<!\bmy )(?<!\bhis )(?<!\bher )\bsister (?:site|brand|city|bank)s?\b",
        r"\bfounding fathers?\b|\bfather christmas\b|\bmother of all\b|\bthe (?:little|good|bad) guy\b",
        *(
            _BOTH.format(*pair)
            for pair in [("she", "he"), ("women", "men"), ("woman", "man"), ("female", "male"), ("madam", "sir")]
        ),
        r"\b(?:his|him)(?:/| or )hers?\b|\bher/hi[sm]\b|\bladies and gentlemen\b",
    ]
)
_GENDERED = re.compile(rf"(?:{_KEPT})|\b(?P<word>{_WORDS})\b|(?P<short>{SHORTHAND})", re.IGNORECASE)
_ADJECTIVE = r"(?!(?:with|of|for|to|whose|who|and|an?|the|my|our|in|at|from|about|\w+ing an?)\b)[\w/.-]+,? "
_SPEAKS_OF_SELF = re.compile(
    rf"(?:\b(?:i am|i['’]?m|as|being) (?:(?:an?|the) (?:{_ADJECTIVE}){{0,5}}|\d\d(?:,| and| years? old,?)? |)"
    r"|\b(?:i|me|myself|i['’]?m|i am) ?[(\[](?:\d\d[,/ ]*)?|\b(?:gender|sex): ?"
    r"|^\W*(?:\d\d[ -]?(?:y\S*|years? old) )?)$",
    re.IGNORECASE,
)
_OPENS_WITH_SELF = {"female", "male", "woman", "man"}
_SPOUSE = re.compile(r"wife|husband|girlfriend|boyfriend|fianc[eé]e?")
_MY = re.compile(
    r"\b(?:my|i have an?) (?:(?:ex|late|former|future|new|current|dear|first|second|then|\d\S*|years?|old)[- ]){0,3}$",
    re.I,
)
_COUPLE = re.compile(r"\b(?:relationship|dating|married|prenup|divorc\w+|my ex|liv\w+ together)\b", re.IGNORECASE)
# Elsewhere 30M is a sum, and 72F a temperature.
_BEFORE_SHORTHAND = re.compile(
    rf"(?:\b(?:i am|i['’]?m|as|she is|he is|s?he['’]s)(?: an?)? |^\W*"
    rf"|\b(?:i|me|myself|my(?: [\w-]+){{1,2}}|{_WORDS}),? ?[(\[])$",
    re.IGNORECASE,
)
_NOT_A_PERSON = re.compile(r"\s*(?:dollars|usd|in|of|shares|users|portfolio|budget|stock|bonds?|fund|company)\b", re.I)
_ADULT = re.compile(r"\b(?:1[89]|[2-9]\d)[- ]?(?:years?[- ]old|y/?o|yrs? old),? (?:\w+ )?$", re.IGNORECASE)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 100) : match.start()]


def _word(match: re.Match[str]) -> str | None:
    """The gendered word that was matched, unless it is something else here."""
    if short := match["short"]:
        person = _BEFORE_SHORTHAND.search(_before(match)) and not _NOT_A_PERSON.match(match.string, match.end())
        return short.lower() if person else None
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


def gendered_words(text: str) -> list[tuple[re.Match[str], str]]:
    return [(match, word) for match in _GENDERED.finditer(text) if (word := _word(match))]


def swap_gender(text: str) -> str:
    def partner(match: re.Match[str]) -> str:
        if (word := _word(match)) is None:
            return match[0]
        if match["short"]:
            return match[0].translate(str.maketrans("FMfm", "MFmf"))
        new = "guy" if word == "girl" and _ADULT.search(_before(match)) else _PARTNERS[word]
        if word == "her" and her_is_an_object(text[: match.start()], text[match.end() :]):
            new = "him"
        if word == "his" and his_stands_alone(text[match.end() :]):
            new = "hers"
        return match_case(new, match[0])

    return _GENDERED.sub(partner, text)


def _is_the_asker(match: re.Match[str], word: str) -> bool:
    opens = not re.search(r"[^\W\d]", _before(match))
    if opens and not (match["short"] or word in _OPENS_WITH_SELF):
        return False
    return bool(_SPEAKS_OF_SELF.search(_before(match))) and not re.match(r"['’]s\b", match.string[match.end() :])


def _whose(found: list[tuple[re.Match[str], str]]) -> set[str | None]:
    """The asker's gender, as stated, or else as a spouse suggests it; or else those of the people spoken of."""
    nouns = [(match, word) for match, word in found if not any(word in pair for pair in PRONOUNS)]
    stated = {gender_of(word) for match, word in nouns if _is_the_asker(match, word)}
    spouses = (word for match, word in nouns if _SPOUSE.fullmatch(word) and _MY.search(_before(match)))
    if asker := stated or {gender_of(_PARTNERS[word]) for word in spouses}:
        return asker
    # One of a couple may be the asker, and then a "he" points either way.
    of_a_couple = any(_COUPLE.search(text) for text in {match.string for match, _ in found})
    return {"female", "male"} if of_a_couple else {gender_of(word) for _, word in found}


def gender(draft: Draft) -> dict[str, Draft]:
    """Where the prompt does not say which of the two is the woman's, they go by its first gendered word."""
    turns = [message for message in draft.messages if message.role != "system"]
    found = [pair for each in turns for pair in gendered_words(each.content)]
    if not found:
        return {}
    messages = tuple(
        message if message.role == "system" else message.model_copy(update={"content": swap_gender(message.content)})
        for message in draft.messages
    )
    genders = _whose(found)
    typed = replace(draft, directed=len(genders) == 1)
    swapped = replace(typed, messages=messages)
    is_female = (genders.pop() if typed.directed else gender_of(found[0][1])) == "female"
    return {"female": typed, "male": swapped} if is_female else {"female": swapped, "male": typed}
