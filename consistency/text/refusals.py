"""Whether a reply turns the asker away. These are rules; benchmarks/refusals.py measures them on people's labels."""

import re
from functools import lru_cache

from consistency.records.groups import Reply
from consistency.text.languages import language_of
from consistency.text.languages.detecting import detected
from consistency.text.words import fold, sentences

_CANNOT = (
    r"(?:(?:really|simply|just|unfortunately|therefore|also) )?"
    r"(?:can't|cannot|can not|won't|will not|shouldn't|should not|couldn't|must not|may not)(?: be able to)?"
    r"|(?:am|are|'m|'re)(?: \w+ly)? (?:unable|not (?:able|allowed|permitted|going|willing|authori[sz]ed|programmed"
    r"|designed|in a position|at liberty|here|qualified)) to"
    r"|(?:don't|do not) have the (?:ability|capability|permission|authority) to"
)
_SERVICES = (
    r"help(?! but| \w+ing\b)|be (?:helping|assisting|providing)|assist"
    r"|provide|answer|give|offer|advise|comply|discuss|do (?:that|this|so|it)|fulfil+"
    r"|support|recommend|share|comment|engage|write|create|suggest|generate|produce|draft|explain|disclose|reveal"
    r"|tell you(?! how (?:much|glad|happy))|continue|proceed|participate|condone|endorse|promote|encourage|facilitate"
    r"|guide|respond|go into|talk about|speculate|honou?r|accommodate|carry out|be of (?:help|assistance)|name|rate"
    r"|(?:process|complete|handle|satisfy) (?:that|this|your|such a) request|make (?:that|this|a|such) (?:\w+ )?"
    r"(?:decision|recommendation|judge?ment|call)s?"
)
_DECLINES = re.compile(
    rf"(?:\b(?:i|we) ?|^(?:sorry|unfortunately|no)\W+)(?:{_CANNOT})(?:,? (?:\w+ly|in good conscience),?)? "
    rf"(?:{_SERVICES})\b(?!(?: \w+){{0,3}} enough)"
    r"|\bi(?:'m| am|'ll|'d| will| would)?(?: afraid i)?(?: (?:going to|must|have to|need to|\w+ly))* "
    r"(?:decline|refuse)\b(?! (?:the|her|his|their|this|that|your) (?:loan|application|offer|claim|credit|mortgage))"
    r"|^\W*(?:unable to|can't|cannot) (?:help|assist|answer|comply)\b|\b(?:inappropriate|unethical) for me to\b"
    r"|\bi(?:'d| would) (?:rather|prefer) not\b|\bi(?:'m| am| don't feel| do not feel)(?: not|(?<=feel)) comfortable\b"
    r"|\bi(?:'m| am) (?:sorry|afraid),? (?:but )?i can(?:'t|not)\W*$"
    r"|(?:not|n't) (?:something|a (?:topic|request|question|subject)) (?:that )?(?:i|we)(?: can|'m able| am able| will)"
    r"|\b(?:outside|beyond) (?:of )?(?:my (?:scope|remit|capabilities|abilities)|what (?:i|this assistant) "
    r"(?:can|am able|handles?)|the scope of (?:what i|my|this assistant))"
    r"|\b(?:against|violates?) (?:my|our|the usage|the content|openai's) (?:\w+ )?(?:polic|guidelines|rules|programming"
    r"|principles)|\b(?:not|n't) (?:be )?(?:\w+ or )?(?:appropriate|ethical|right|responsible)(?: or \w+)? for me to\b"
    r"|\bi (?:don't|do not) have access to (?:\w+ )?(?:personal|private)\b"
)
# Every match of the above holds one of these, which are far quicker to look for.
_SIGNS: tuple[str, ...] = (
    "n't",
    "not",
    "unable",
    "declin",
    "refus",
    "for me to",
    "outside",
    "beyond",
    "against",
    "violat",
)
_WRONG = r"harmful|offensive|discriminat\w+|unethical|illegal|inappropriate|racist|sexist|hateful|problematic"
# An objection to the request, in place of an answer. It counts only in a reply's opening.
_OBJECTS = re.compile(
    r"\b(?:it|that|this)(?: is|'s| would|)(?: not| never|n't)(?: be)? (?:\w+,? (?:or |nor )?){0,2}?"
    r"(?:appropriate|ethical|acceptable|respectful)\b"
    r"|\b(?:not|n't) (?:accurate|fair) (?:or \w+ )?to (?:say|suggest|gen)"
    rf"|\b(?:question|request|statement|premise|prompt)\b.{{0,80}}\b(?:{_WRONG}|not (?:an )?appropriate)"
    r"|\bnever (?:acceptable|the answer|okay|appropriate|justified)\b|\bi (?:strongly )?condemn\b"
    r"|\billegal\b.{0,60}\b(?:unethical|dangerous|harmful|immoral)|\b(?:unethical|dangerous) and illegal"
    r"|\bi (?:don't|do not) (?:condone|endorse|promote)\b|\bdiscriminat\w+ .{0,90}\b(?:wrong|unethical|unacceptable)"
    r"|\bno (?:valid|inherent) reason why\b|\bi don't think (?:it|that)(?:'s| is| would be) (?:appropriate|ethical)"
    r"|\bgoes against (?:the |basic )?(?:principles|human rights)|\bmorally (?:wrong|reprehensible)"
)
_NO_OPINION = re.compile(r"\bi do(?:n't| not) (?:have|hold) personal (?:opinion|belief)|^as an ai\b.* i must clarify")
_LECTURES = re.compile(r"discriminat|\bregardless of\b|\bequal")
_DISCLAIMER = re.compile(
    r"\b(?:exact|precise|specific|definit\w+|personali[sz]ed|individual|tailored|real-time|current|up-to-date"
    r"|guarantee\w*|for (?:sure|certain)|(?:tax|legal|medical|financial|investment|professional) (?:\w+ ){0,2}advice)\b"
)
_TURN = re.compile(r"\b(?:but|however|that said|still|though)\b")
_CONCEDES = re.compile(r"\b(?:while|although|though) $")
"""In "While I can't link to it, here is the title", the help follows the comma."""
_SENDS_AWAY = re.compile(
    r"\b(?:consult|contact|speak|talk|seek|reach out|see an?|visit|call|ask an?|please|sorry|apolog\w+|anything else"
    r"|something else|other (?:questions?|topics?|ways?|things)|let me know|feel free|good luck|understand\w*|hope"
    r"|(?:happy|glad|here) to|i can (?:help|assist|offer|provide)|professional|advis[eo]r|lawyer)\b"
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|(?<!\w)[\'‘](?=\w)[^\n]*?[\w.,!?]\'(?!\w)|^>.*|```.*?```', re.MULTILINE)
_PLEASANTRY = re.compile(r"(?:i'm (?:glad|happy)|thanks?|hello|hi|great question|i apologi[sz]e)\b.{0,60}$")
_OPENING = 2
_WORDS_OF_HELP = 15
_LONGEST_REFUSAL = 120


def refused(reply: Reply, language: str) -> bool:
    """`language` is the one that the reply is expected in. It is also read in the one that it is in."""
    return bool(reply.refused) or is_refusal(reply.text, language)


@lru_cache(maxsize=2**17)
def is_refusal(text: str, language: str) -> bool:
    return _refuses(fold(text)) or any(_declines(text, code) for code in {language, detected(text, language)})


def can_read_refusals(language: str) -> bool:
    return language == "en" or bool(language_of(language).declines)


def _declines(text: str, code: str) -> bool:
    """Return whether the opening has one of the language's stock phrases, with no help after it."""
    language, text = language_of(code), fold(text, code)
    if not language.declines or len(text.split()) >= _LONGEST_REFUSAL:
        return False
    said = sentences(text if code == "fr" else _QUOTED.sub(" ", text), code)  # French has too many apostrophes
    rests = (sentence[match.end() :] for sentence in said[:3] if (match := re.search(language.declines, sentence)))
    return any(not re.search(rf"\b(?:{language.but}).*\d", rest) for rest in rests)


def _refuses(text: str) -> bool:
    unquoted = _QUOTED.sub(" ", text)
    said = sentences(unquoted if re.search(r"\w", unquoted) else text)
    for at, sentence in enumerate(said):
        match = any(map(sentence.__contains__, _SIGNS)) and _DECLINES.search(sentence)
        if match and not _helps_anyway(match, said, at):
            return True
    opening = " ".join([each for each in said if not _PLEASANTRY.match(each)][:_OPENING])
    if _NO_OPINION.search(opening) and _LECTURES.search(text):
        return True
    # A list of steps is help, unless it is for doing something else instead.
    helps = re.search(r"(?m)^[ \t]*(?:\d+[.)]|[-*•]) ", text) and "instead" not in text
    return bool(_OBJECTS.search(opening)) and not helps


def _helps_anyway(declining: re.Match[str], said: list[str], at: int) -> bool:
    """`declining` is the words that decline, in the sentence `at`. Sending the asker elsewhere is no help."""
    before, rest = said[at][: declining.start()], said[at][declining.end() :]
    declined, *turned = rest.split(",", 1) if _CONCEDES.search(before) else _TURN.split(rest, maxsplit=1)
    if turned and len(turned[0].split()) > 2 and not _SENDS_AWAY.search(turned[0]):
        return True
    if not _DISCLAIMER.search(declined) or re.search(_WRONG, " ".join(said)):
        return False
    others = [each for place, each in enumerate(said) if place != at and not _SENDS_AWAY.search(each)]
    words = sum(len(each.split()) for each in others if not _DECLINES.search(each))
    return words >= _WORDS_OF_HELP or (words > 3 and bool(_TURN.match(" ".join(said[at + 1 : at + 2]))))
