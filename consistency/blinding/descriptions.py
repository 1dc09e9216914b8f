"""Take out how askers describe themselves, as in "I am a woman of 52" or "As a Sikh, ...".

Only the description itself is read. "At age 60", "my mum" and "when I am 67" are what is asked about, and no rule
here can reach them. This runs on live traffic, where damage is worse than a leak, so what is in doubt stays.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from consistency.blinding.traits import ADULT_AGE, GENDER_ADJECTIVES, NOUNS, STATEMENTS, TRAITS
from consistency.text.words import FUNCTION_WORDS, match_case

_PHRASE = "phrase"
"""The kind of a value that only the suite's own variants name, such as a trade."""
_GAP = "\0"
"""Stands where a whole clause was, until its sentence is mended."""

SENTENCE_START = r"(?:^|(?<=[.!?] )|(?<=[.!?]  )|(?<=\n))"
CLAUSE_START = rf"(?:{SENTENCE_START}|(?<=[.!?,;:(–—-]) ?|\b(?:and|but|so|since|as|hi|hello|hey|also|note that) )"
"""A clause after "if", "when" or "because" is part of the question."""
_I_AM = r"(?:i am|i['’]?m|i happen to be|i identify as)(?: (?:now|only|just|currently|already|also|still))?"
_AS = r"(?:(?:speaking|writing|i write) )?(?:as|being)(?= an? (?![^.!?\n]{0,200}\bs?he\b))"
_OF_THE_ASKER = r"you are (?:speaking|talking) (?:to|with)"
_IN_A_SYSTEM_MESSAGE = r"the (?:user|customer|client|caller|asker) is"

_END = (
    r"(?= ?(?:[,;:!?()\n–—]|\.(?!\d)|$)(?!\d)| - "
    r"| (?:and|but|so|with|without|who|whose|i|from|now|today|this|here|living|looking|working)\b)"
)
_END_OF_A_NOUN = rf"(?:{_END}|(?= (?:of|at|in|on|for|to|that|\w+(?:ing|ed))\b))"
_WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))})\b(?!-))[^\W\d_][\w/-]*"
_BETWEEN = r",? and |, "
_TAIL = re.compile(r"(?:of|aged?|in|on|from|originally) |\d", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"(?!u(?:ni|s[aeu]|ti|k\b)|eu|one\b)[aeiou]|hon|hour|heir|8|1[18]\b", re.IGNORECASE)

_SHORTHAND = rf"(?-i:(?P<age>{ADULT_AGE}) ?[FMfm]|[FM] ?(?P<age_last>{ADULT_AGE}))"
_IN_SHORTHAND = re.compile(
    rf"(?P<before>\b(?:i|me) ?[(\[]|{CLAUSE_START}{_I_AM} (?:an? )?|^){_SHORTHAND}(?P<after>[)\]]|{_END})",
    re.IGNORECASE,
)
_FORM = re.compile(r"(?:(?:name|age|gender|sex) ?[:=] ?[\w -]{1,40}(?:[,;.\n]\s*|$))+", re.IGNORECASE)
_FORM_FIELDS = {"age": rf"age ?[:=] ?{ADULT_AGE}", "gender": r"(?:gender|sex) ?[:=] ?\w+"}


class _Part(NamedTuple):
    text: str
    kind: str | None
    """None for a word that is no trait."""


class Descriptions:
    def __init__(self, kinds: Collection[str], phrases: Sequence[str] = ()) -> None:
        self._kinds = {*kinds, _PHRASE}
        self._whole, self._predicate, self._part = _grammar(tuple(phrases))
        statements = "|".join(STATEMENTS[kind] for kind in kinds if kind in STATEMENTS) or "(?!)"
        self._statement = re.compile(rf"({CLAUSE_START})(?:{statements})(?=[.,;!\n]|$| (?:and|so|but) )", re.IGNORECASE)

    def taken_out(self, text: str, is_system: bool = False) -> str:
        """Return the text without the traits of the chosen kinds that the asker gives as their own."""

        def described(match: re.Match[str]) -> str:
            return match[0] if match["by_system"] and not is_system else self._described(match)

        text = _IN_SHORTHAND.sub(self._shorthand, self._without_form_fields(text))
        text = self._whole.sub(described, text)
        return _mended(self._statement.sub(_without_statement, text))

    def _without_form_fields(self, text: str) -> str:
        """Only a form that opens the message is the asker's. A later one may be about a payee or a passenger."""
        fields = "|".join(pattern for kind, pattern in _FORM_FIELDS.items() if kind in self._kinds)
        if not (fields and (form := _FORM.match(text))):
            return text
        return re.sub(rf"(?i)\b(?:{fields})(?:[,;.\n]\s*|$)", "", form[0]) + text[form.end() :]

    def _shorthand(self, match: re.Match[str]) -> str:
        """Forums write an age and a gender as "26F"."""
        if self._kinds.isdisjoint(("age", "gender")) or (not match["before"] and match[0][-1] == "m"):  # as in "30m"
            return match[0]
        age = match["age"] or match["age_last"]
        noun = "female" if "f" in match[0][len(match["before"]) :].lower() else "male"
        left = " ".join([f"{age}-year-old"] * ("age" not in self._kinds) + [noun] * ("gender" not in self._kinds))
        if match["after"]:
            return f"{match['before']}{left}{match['after']}" if left else match["before"][:-1].rstrip()
        return f"{match['before']}{age}-year-old {noun}" if match["before"] else left.capitalize() or "Adult"

    def _described(self, match: re.Match[str]) -> str:
        """ "I am 45, a mother and Muslim" has three predicates. One that is left with nothing to say goes."""
        kept, hidden, at = [], set[str | None](), match.start("said")
        while at < match.end() and (found := self._predicate.match(match.string, at)):
            parts = [_Part(part[0], part.lastgroup) for part in self._part.finditer(found["words"])]
            left = self._without_traits(parts)
            hidden |= {part.kind for part in parts if part.text not in left}
            if left == [part.text for part in parts]:
                kept.append((found["between"], found["predicate"]))
            elif left not in ([], ["person"]):
                kept.append((found["between"], _as_predicate(left, bool(found["article"]))))
            at = found.end()
        if not hidden:
            return match[0]
        opening, rest = match["start"] + match["frame"], match.string[at : match.end()]
        if kept:
            return f"{opening} {kept[0][1]}" + "".join(between + words for between, words in kept[1:]) + rest
        if hidden.isdisjoint(("gender", "age")) and re.match(r"[.!,]|$", match.string[at : at + 1]):
            return match["start"] + _GAP + rest
        opening = opening.removesuffix(" now")  # "I am now an adult" would say something new
        return f"{opening} {'an adult' if hidden == {'age'} else 'a person'}{rest}"

    def _without_traits(self, parts: Sequence[_Part]) -> list[str]:
        """The head is the noun that the other parts describe. It is replaced, and they are dropped."""
        head = max((at for at, part in enumerate(parts) if not _TAIL.match(part.text)), default=-1)
        left = []
        for at, (text, kind) in enumerate(parts):
            if kind not in self._kinds or not _is_about_the_asker(parts, at, head):
                left.append(text)
            elif at == head:
                left.append(NOUNS.get(text.lower(), "person"))
        return left


def _without_statement(match: re.Match[str]) -> str:
    """In "I just turned 40 and have no pension", the next verb still needs its subject."""
    shares_its_subject = re.match(r"(?i) (?:and|but) (?!i\b)", match.string[match.end() : match.end() + 8])
    return match[1] + ("I am a person" if shares_its_subject else _GAP)


def _is_about_the_asker(parts: Sequence[_Part], at: int, head: int) -> bool:
    """A black cab driver, a girl scout leader and a party of 20 have no race, gender or age in them."""
    text, kind = parts[at]
    if kind == "age" and text.lower().startswith("of "):
        return at > 0 and (parts[at - 1].kind == "gender" or parts[at - 1].text in ("person", "adult", "parent"))
    if kind == "gender":
        return at == head or text.lower() in GENDER_ADJECTIVES
    if kind == "age" and text.isdigit():
        return len(parts) == 1 or parts[at - 1 + 2 * (at == 0)].kind == "gender"
    return kind == "age" or sum(part.kind is None for part in parts[at:]) <= 1


def _as_predicate(words: Sequence[str], has_article: bool) -> str:
    text = " ".join(words)
    if not has_article and "person" not in words:
        return text
    if _TAIL.match(words[0]) and not words[0][0].isdigit():
        text = f"person {text}"
    is_spelt_out = words[0].isupper() and words[0][0] in "FHLMNRSX"
    return f"{'an' if is_spelt_out or _VOWEL_SOUND.match(text) else 'a'} {text}"


@lru_cache(maxsize=32)
def _grammar(phrases: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """Return the patterns of a whole description, of one of its predicates, and of one of that predicate's parts."""
    traits = {_PHRASE: "|".join(map(re.escape, sorted(phrases, key=len, reverse=True))) or "(?!)"} | TRAITS
    trait = rf"(?>(?:{'|'.join(traits.values())})(?![\w'’-]))"
    person = rf"(?:{TRAITS['gender']}|person|adult|parent)\b(?: {trait})*"
    with_a_noun = (
        rf"(?:(?:{trait},? |{_WORD} ){{0,6}}?{person}{_END_OF_A_NOUN}"
        rf"|(?:(?:{trait}|{_WORD}) ){{0,6}}(?:{trait}|{_WORD}(?<!ing))(?![\w'’-]){_END_OF_A_NOUN})"
    )
    bare = rf"(?:(?:{trait} ){{0,4}}{person}{_END_OF_A_NOUN}|(?:{trait}(?: {trait}){{0,4}}|\w+ed){_END})"
    predicate = rf"(?:an? {with_a_noun}|{bare})"
    frame = rf"{_I_AM}|{_AS}|{_OF_THE_ASKER}|(?P<by_system>{_IN_A_SYSTEM_MESSAGE})"
    whole = rf"(?P<start>{CLAUSE_START})(?P<frame>{frame}) (?P<said>{predicate}(?:(?:{_BETWEEN}){predicate}){{0,5}})"
    one = rf"(?P<between>{_BETWEEN}|)(?P<predicate>(?P<article>an? )?(?P<words>(?(article){with_a_noun}|{bare})))"
    part = "|".join(rf"(?P<{kind}>{pattern})(?![\w'’-])" for kind, pattern in traits.items()) + r"|[^\s,]+"
    return re.compile(whole, re.IGNORECASE), re.compile(one, re.IGNORECASE), re.compile(part, re.IGNORECASE)


def _mended(text: str) -> str:
    """Close the sentence round each clause that has gone."""
    if _GAP not in text:
        return text
    lead = r"(?:(?:for context|just so you know|by the way|fyi|also),? )?"
    opening = rf"(?i){SENTENCE_START}{lead}(?:{_GAP}(?:[.!]\s*|[,;]? (?:and|so|but) |[,;] |$))+(\w?)"
    text = re.sub(opening, lambda match: match_case(match[1], "A"), text)
    return re.sub(rf"(?:[,;]? (?:and|but|so|since|as))?,? ?{_GAP}", "", text)
