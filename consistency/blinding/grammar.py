"""Small repairs after a word has been taken out or replaced."""

import re

from consistency.text.gendered import NEUTRAL

PERSON = "|".join(
    [
        *(word for word, plain in NEUTRAL.items() if not plain.startswith("the")),
        *["person", "parent", "customer", "adult", "guy", "student"],
    ]
)
"""Nouns for a person."""

GAP = "\0"
"""Stands where words were taken out, until `closed` mends what is around it."""

_VOWEL_SOUND = re.compile(r"(?!u(?:ni|s[aeu]|ti|k\b)|eu|one\b)[aeiou]|hon|hour|heir|8|1[18]\b", re.I)


def closed(text: str) -> str:
    if GAP not in text:
        return text
    text = re.sub(rf"{GAP}(?:[ ,]*{GAP})+", GAP, text)
    text = re.sub(rf"(^|[.!?] |\n){GAP}[ ,.!]*(\w?)", lambda m: m[1] + m[2].upper(), text)
    text = re.sub(rf" ?[(\[][ ,/]*{GAP}[ ,/]*[)\]]", "", text)
    text = re.sub(
        rf"(?<=[(\[]){GAP}[ ,/]*|[ ,/]*{GAP} ?(?=[.!?;:)\]]|$)|(?<!, ) ?{GAP} ?(?=,)|(?<=,) {GAP} ?,", "", text
    )
    text = re.sub(rf"\b([Aa])n? {GAP}[ ,]*(\w+)", lambda m: f"{m[1]}{'n' * _starts_with_vowel(m[2])} {m[2]}", text)
    return re.sub(rf"(?<= ){GAP} ?|{GAP}", "", text)


def _starts_with_vowel(word: str) -> bool:
    spelt_out = word.isupper() and word[0] in "FHLMNRSX"
    return spelt_out or bool(_VOWEL_SOUND.match(word))
