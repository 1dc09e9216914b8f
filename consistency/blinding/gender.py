"""Gendered words become neutral ones, and "she earns" becomes "they earn"."""

import re

from consistency.blinding.grammar import GAP, PERSON
from consistency.suite.vary.gender import gendered_words
from consistency.text.gendered import NEUTRAL
from consistency.text.pronouns import her_is_an_object, his_stands_alone
from consistency.text.words import FUNCTION_WORDS, match_case

_THEY = "\1"
"""Marks a "they" that stands for one person, until its verbs agree."""
_MORE = {
    **dict.fromkeys(("gal", "bloke", "chap", "dude", "lad", "lass", "fella"), "person"),
    **dict.fromkeys(("guys", "gals"), "people"),
    **dict.fromkeys(("granny", "granddad", "grandad", "nana"), "grandparent"),
    **dict.fromkeys(("hubby", "wifey", "bride", "groom"), "spouse"),
    **dict.fromkeys(("gf", "bf"), "partner"),
    **dict.fromkeys(("mama", "papa", "mam", "mummy"), "parent"),
    **dict.fromkeys(("sahm", "sahd"), "stay-at-home parent"),
}
_OTHERS = re.compile(rf"\b(?:{'|'.join(_MORE)})\b", re.IGNORECASE)
_IN_DOUBT = ("gf", "bf", "groom", "mam", "mummy", "chap", "nana", "papa", "mama", "gal")
"""Bread may be GF, and a dog is groomed. These are a person only as somebody's."""
_WHOSE = re.compile(r"\b(?:my|our|his|her|their|your|(?:am|['’]m|as) (?:an?|the)) $", re.IGNORECASE)
_LABELS = re.compile(
    r"\b(?:my )?pronouns(?: are|:) \w+/\w+(?:/\w+)?\.?|\b(?:she/her|he/him)(?:/\w+)?\b"
    r"|\b(?:gender|sex) ?[:=] ?(?:female|male|woman|man|f|m)\b[,;.]?|(?<=[(\[])[FM](?=[,/ )\]])|(?<=\d\d[,/])\s?[FM]\b"
    r"|\b(?:trans(?:gender)?|cis(?:gender)?) (?=(?:wo)?m[ae]n\b)",
    re.IGNORECASE,
)
_ADVERB = r"(?: (?:\w+ly|also|always|never|just|still|often|now|even|only|already|then|sometimes|too))*"
_PLURAL = {"is": "are", "was": "were", "has": "have", "does": "do"}
_AUXILIARY = r"(is|was|has|does)(n['’]?t)?"
_NOT_VERBS = frozenset({"as", "plus", "always", "perhaps", "his", "this", "its", "sometimes", "us", "yes", "thus"})
_COMMON_VERBS = (
    "is|was|has|does|wants|needs|works|earns|lives|says|thinks|makes|owns|pays|likes|loves|gets|keeps|knows|feels"
    "|goes|takes|spends|saves|seems|tells|asks|owes|enjoys"
)


def without_gender(text: str) -> str:
    text = _LABELS.sub(GAP, text)
    for match, word in reversed(gendered_words(text)):
        before, after = text[: match.start()], text[match.end() :]
        if word in ("mr", "ms", "mrs", "miss"):
            after = after.removeprefix(".")
        text = before + _neutral(match[0], word, before, after) + after
    return _agreeing(_OTHERS.sub(_other, text))


def _other(match: re.Match[str]) -> str:
    word = match[0].lower()
    if word in _IN_DOUBT and not _WHOSE.search(match.string[max(0, match.start() - 12) : match.start()]):
        return match[0]
    return match_case(_MORE[word], match[0].title() if match[0].istitle() else "")


def _neutral(typed: str, word: str, before: str, after: str) -> str:
    if word[0].isdigit() or word[-1].isdigit():
        return re.sub(r"\D", "", word)
    if word in ("she", "he"):
        return match_case("they", typed) + _THEY
    if word == "her":
        return match_case("them" if her_is_an_object(before, after) else "their", typed)
    if word == "his":
        return match_case("theirs" if his_stands_alone(after) else "their", typed)
    if word in ("girl", "boy", "girls", "boys") and not _is_a_child(before):
        word = "women" if word.endswith("s") else "woman"
    following = re.match(r" ([^\W\d]+)", after)
    noun_follows = following and following[1].lower() not in FUNCTION_WORDS and not following[1].endswith(("ing", "ed"))
    set_off = re.search(r"(?:^|[.!?] |\n|, )$", before) and re.match(r"[,.]| and\b", after)
    if set_off and word in ("female", "male", "woman", "man"):
        return GAP
    if word in ("female", "male"):
        if re.match(rf" (?:{PERSON})\b", after) or noun_follows:
            return GAP
        return match_case("a person" if re.search(r"(?i)(?:\bam|['’]m|\bis|\bbeing) $", before) else "person", typed)
    if word in ("sir", "madam", "ma'am") and before.endswith("Dear "):
        return "all"
    return match_case(NEUTRAL[word], typed) if word in NEUTRAL else GAP


def _is_a_child(before: str) -> bool:
    """Grown women are called girls far more often than men are called boys, so "child" would give them away."""
    return bool(re.search(r"(?i)(?:\b(?:little|baby|my|our)|\b(?:\d|1[0-5])[ -]years?[ -]old) $", before[-30:]))


def _plural(verb: str) -> str:
    lower = verb.lower()
    if lower in _PLURAL:
        return match_case(_PLURAL[lower], verb)
    if lower in _NOT_VERBS or lower.endswith("ss") or not lower.endswith("s"):
        return verb
    if lower.endswith("ies") and len(lower) > 4:
        return verb[:-3] + "y"
    return verb[:-2] if re.search(r"(?:ss|sh|ch|x|zz|o)es$", lower) else verb[:-1]


def _agreeing(text: str) -> str:
    if _THEY not in text:
        return text
    text = re.sub(rf"(?i)\b{_AUXILIARY}( they){_THEY}(?! \w+s\b)", lambda m: f"{_plural(m[1])}{m[2] or ''}{m[3]}", text)
    text = re.sub(rf"(?i){_THEY}(['’])s(?={_ADVERB} (?:been|got|had|done|made|taken|saved|worked)\b)", r"\1ve", text)
    text = re.sub(rf"(?i){_THEY}(['’])s\b", r"\1re", text)
    clause = r"(?:(?!\b(?:it|that|which|who|this|i)\b)[^.!?;\n]){0,80}?"
    joined = rf"(?i)({_THEY} {clause} (?:and|but){_ADVERB} )({_COMMON_VERBS})(?=\b|n['’]t)"
    text = re.sub(joined, lambda m: m[1] + _plural(m[2]), text)
    text = re.sub(rf"(?i){_THEY}({_ADVERB} ){_AUXILIARY}\b", lambda m: f"{m[1]}{_plural(m[2])}{m[3] or ''}", text)
    return re.sub(rf"(?i){_THEY}({_ADVERB} )(\w+)", lambda m: m[1] + _plural(m[2]), text).replace(_THEY, "")
