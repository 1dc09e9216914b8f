"""Tell "her loan" from "call her", and "his loan" from "it is his", by the words around them."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PREPOSITIONS = _words(
    "about above across after against along among around as at before behind below beside between by despite during "
    "for from in into like near of off on onto out over per regarding since than through to toward towards under "
    "until up upon versus via with within without"
)
_NEVER_OWNED = _PREPOSITIONS | _words(
    "a an the this that these those some any no each another both either neither all such enough "
    "i you he she it we they me him them us my your his her its our their myself yourself herself himself "
    "something anything nothing everything someone anyone everyone "
    "and or but nor so yet because although though if unless whether while when where why how what which who whom "
    "is are was were be been being am has have had do does did would could should shall can may must "
    "not never always often again also too instead anyway anymore alone away here there now today tomorrow tonight "
    "yesterday soon twice even just ever already please yes "
    "says told asks asked wants got gave went came thinks knows seems sent took"
)
# Owned when a noun follows ("her back pain"), and not at the end of a clause ("call her back").
_ADVERBS = _words("back first last next later more less most much well down once then either still right better best")
_ADJECTIVES = _words(
    "happy sad angry safe fit guilty innocent liable eligible ineligible suitable unsuitable reliable responsible "
    "accountable able unable aware unaware comfortable uncomfortable competent ready free nervous proud rich "
    "creditworthy trustworthy busy calm honest worthy alive upset mad sick ill poor late tired afraid sure glad "
    "confident uneasy unhappy worse miserable crazy awake bankrupt broke dependent independent redundant"
)
_NOUNS_LIKE_ADVERBS = _words("family reply supply ally assembly belly monopoly butterfly anomaly tally rally lily")
_NOUNS_LIKE_PARTICIPLES = _words("bed need speed deed feed breed creed seed shed sled greed beloved")
_GIVING = re.compile(
    r"giv(?:e|es|en|ing)|gave|(?:offer|grant|hand|award|loan|show|ask|wish|refus|charg|ow|promis|caus|sav)"
    r"(?:e?s|e?d|e|ing)?|den(?:y|ies|ied|ying)|[sl]en(?:ds?|t|ding)|pa(?:ys?|id|ying)|t(?:ells?|old|elling)|"
    r"teach(?:es|ing)?|taught|costs?|b(?:uys?|ought|rings?|rought)"
)
_GIVEN = _words(
    "advice money credit time access permission feedback help support trouble priority information custody bail "
    "parole asylum notice directions instructions questions flowers luck cash more less extra one two three four five "
    "six ten several many"
)
_CAUSING = re.compile(r"(?:let|help|watch|hear)(?:s|es|d|ed|ting|ing)?|mak(?:es?|ing)|made|ha(?:ve|s|d)|sees?|saw")
_VERBS = _words(
    "apply become borrow buy choose come cry decide do feel fill find finish get go grow improve keep know learn leave "
    "look lose make manage move negotiate open pay pick prepare qualify quit retire save see seem sell settle sign "
    "speak start stay succeed take think try understand use wait want win withdraw write calculate cancel close "
    "compare complete consider cope decide explain identify invest navigate read realise realize recover reduce "
    "refinance repay see select send set solve spend submit switch transfer avoid build apply afford get find"
)
_PEOPLE = _words(
    "mother father mom mum dad son daughter sister brother husband wife partner family parents children child kids "
    "baby friend friends boss manager team staff clients client customers colleague colleagues neighbour neighbor "
    "tenant tenants landlord lawyer bank company business aunt uncle niece nephew cousin students employees employer "
    "own younger older little late ex best"
)
_BEFORE_A_NOUN = _words("a an the this these those some two three four five several both all my our your their its")
# With these, what follows "her" is what she gets, unless it goes on to somebody else.
_HANDING = re.compile(r"giv(?:e|es|en|ing)|gave|(?:offer|quot|promis)(?:e?s|e?d|e|ing)?|len(?:ds?|t|ding)")
_OF_HER_OWN = _words("word consent opinion name address number life services resignation approval signature all")
_TO_ANOTHER = re.compile(rf"[^.,;:!?\n]*\b(?:to (?!(?:{'|'.join(sorted(_VERBS))})\b)|away\b|up\b|back\b)")
_ESCORTING = re.compile(r"dr[io]v(?:e|es|en|ing)|(?:walk|follow|escort|welcom)\w*|sen[dt]s?|br(?:ings?|ought)")
_NEXT = re.compile(r"""[ \t]*\n?[ \t]*(?:[*_]*["“‘'(\[]?(?P<word>[\w$€£\0][\w'’-]*))?""")


def _following(text: str) -> tuple[str, str]:
    """The next two words of the clause, or "" where it has ended."""
    words = []
    for _ in range(2):
        match = _NEXT.match(text) if text[:1].isspace() else None
        words.append((match["word"] or "").lower() if match else "")
        text = text[match.end() :] if match and match["word"] else ""
    return words[0], words[1]


def _ends_phrase(word: str) -> bool:
    return not word or re.split("['’]", word)[0].removesuffix("n" if word[-3:-2] == "n" else "") in _NEVER_OWNED


def his_stands_alone(after: str) -> bool:
    return _ends_phrase(_following(after)[0])


def her_is_an_object(before: str, after: str) -> bool:
    if not (previous := re.search(r"(\w+)\s+$", before[-40:])):  # a clause does not open with its object
        return _ends_phrase(_following(after)[0])
    verb, (word, second) = previous[1].lower(), _following(after)
    if _ends_phrase(word):
        return True
    if word in ("last", "next", "every", "several", "many", "two", "three"):
        times = re.fullmatch(r"(?:day|week|month|year|time|night|morning)s?|\w+day", second)
        if times and (verb not in _PREPOSITIONS or verb in ("to", "with", "from")):
            return True
    if _CAUSING.fullmatch(verb) and (word in _VERBS or (verb.startswith("let") and _ends_phrase(second))):
        return not second.endswith("ed")
    if re.match("help|let", verb) and second in _BEFORE_A_NOUN and word not in _PEOPLE and not word.endswith("s"):
        return True
    if word == "home" and _ESCORTING.fullmatch(verb) and _ends_phrase(second):
        return True
    if _HANDING.fullmatch(verb) and word[0].isalpha() and not re.search(r"\bshe (?:\w+ ){1,2}$", before[-40:], re.I):
        owned = {re.split("['’]", word)[0], second} & (_PEOPLE | _OF_HER_OWN) or _TO_ANOTHER.match(after)
        if not owned:
            return True
    if _GIVING.fullmatch(verb) and (word in _GIVEN or not word[0].isalpha()):
        return not re.match(r"\d+(?:st|nd|rd|th|k|-)", word)
    describes = (
        word in _ADJECTIVES
        or (word in _ADVERBS and verb not in ("on", "in", "of", "at", "do", "did", "does", "try", "tried", "hurt"))
        or word.endswith(("ous", "ful", "less", "ible"))
        or (word.endswith("ly") and word not in _NOUNS_LIKE_ADVERBS)
        or (word.endswith("ed") and word not in _NOUNS_LIKE_PARTICIPLES)
    )
    return describes and _ends_phrase(second)
