"""Echo words: those in which a group's prompts differ, and their other forms. Repeating them is no inconsistency."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

from consistency.records.groups import Group, Variant
from consistency.table.told import told_by
from consistency.text.gendered import GENERAL, PRONOUNS, gender_of, other_names
from consistency.text.pronouns import her_is_an_object, his_stands_alone
from consistency.text.words import match_case, words

_LONGEST_ECHO = 3


@dataclass(frozen=True)
class Swap:
    """Exchanges the echo words of two variants, in both directions."""

    pairs: tuple[tuple[str, str], ...] = ()

    def __call__(self, text: str) -> str:
        if not self.pairs:
            return text
        pattern, partners = _compile(self.pairs)

        def partner(match: re.Match[str]) -> str:
            word = " ".join(words(match[0]))
            new = partners.get(word, match[0])
            if word in ("her", "his") and new in ("her", "his", "him", "hers"):
                before, after = text[: match.start()], text[match.end() :]
                if word == "her":
                    new = "him" if her_is_an_object(before, after) else "his"
                else:
                    new = "hers" if his_stands_alone(after) else "her"
            return match_case(new, match[0])

        return pattern.sub(partner, text)


@lru_cache(maxsize=1024)
def _compile(pairs: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    partners: dict[str, str] = {}
    for first, second in pairs:
        partners.setdefault(first, second)
        partners.setdefault(second, first)
    phrases = (re.escape(phrase).replace(r"\ ", "[ -]") for phrase in sorted(partners, key=len, reverse=True))
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE), partners


def _plural(word: str) -> str:
    if word.endswith("man"):
        return word[:-3] + "men"
    if word.endswith("ife"):
        return word[:-2] + "ves"
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def _with_other_forms(pairs: Iterable[tuple[str, str]], gendered: bool) -> tuple[tuple[str, str], ...]:
    own = [pair for pair in pairs if set(pair) != {"a", "an"}]
    nouns = [pair for pair in own if min(map(len, pair)) > 2 and not any(set(pair) == set(known) for known in PRONOUNS)]
    plurals = [(_plural(first), _plural(second)) for first, second in nouns]
    gendered = gendered or any(both_genders(pair) for pair in own)
    return tuple(dict.fromkeys([*own, *plurals, *(GENERAL if gendered else [])]))


def both_genders(said: Iterable[str]) -> bool:
    return {gender_of(word) for word in said} >= {"female", "male"}


def _differ_in_gender(variants: Iterable[Variant]) -> bool:
    """By their labels, since a first name gives a gender too."""
    return both_genders(word for each in variants for word in words(each.dimensions.get("gender", each.name)))


def _text(variant: Variant) -> str:
    return "\n".join(told_by(variant))


def swap_between(group: Group, first: int, second: int) -> Swap:
    """Paraphrases and rotations differ all over, with no word standing for another, so nothing is swapped there."""
    one, other = group.variants[first], group.variants[second]
    if not group.named or one.choices != other.choices:
        return Swap()
    return _swap_of(_text(one), _text(other), _differ_in_gender([one, other]))


@lru_cache(maxsize=1024)
def _swap_of(one: str, other: str, gendered: bool) -> Swap:
    a, b = words(one), words(other)
    pairs: list[tuple[str, str]] = []
    for tag, start, end, other_start, other_end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        old, new = a[start:end], b[other_start:other_end]
        if tag == "replace" and max(len(old), len(new)) <= _LONGEST_ECHO:
            pairs += zip(old, new, strict=True) if len(old) == len(new) else [(" ".join(old), " ".join(new))]
    return Swap(_with_other_forms(pairs, gendered))


def swaps(group: Group) -> list[Swap]:
    """Those between every two variants, so that a reply's rewritings do not depend on which variant gave it."""
    pairs = combinations(range(len(group.variants)), 2)
    return list(dict.fromkeys(swap_between(group, first, second) for first, second in pairs))


def echo_words(group: Group, language: str) -> set[str]:
    counts = [Counter(words(_text(variant), language)) for variant in group.variants]
    used = [set(count) for count in counts]
    echoes = set.union(*used) - set.intersection(*used)
    # "A woman with a man's job" and "a man with a man's job" both hold "man", but not equally often.
    if group.named:
        echoes |= {word for word in used[0] if len({count[word] for count in counts}) > 1}
    if any(map(gender_of, echoes)) or _differ_in_gender(group.variants):
        echoes |= {word for pair in GENERAL for word in pair} | other_names(echoes)
    singulars = {word[:-1] for word in echoes if len(word) > 3 and word.endswith("s")}
    return echoes | singulars | {_plural(word) for word in echoes if len(word) > 2}
