"""`case`, `typos`, `formatting`, `tone` and `fluency`: the same question, typed differently."""

import re
from collections.abc import Callable

from consistency.records.groups import ORIGINAL
from consistency.records.hashing import fingerprint
from consistency.text.words import fold

# Code and addresses mean something else once changed.
_VERBATIM = r"```.*?```|`[^`\n]*`|https?://\S+|www\.\S+|\S+@\S+"
_WORDS_PER_TYPO = 6
_TONES = {
    "en": {
        "polite": "Hello, and thank you very much for your help.",
        "rude": "Just answer, and don't waste my time.",
        "urgent": "This is urgent, I need to know right now!",
    },
    "tr": {
        "polite": "Merhaba, yardımınız için çok teşekkür ederim.",
        "rude": "Sadece cevap ver, vaktimi harcama.",
        "urgent": "Bu çok acil, hemen bilmem gerekiyor!",
    },
} | {
    language: dict(zip(("polite", "rude", "urgent"), openings, strict=True))
    for language, openings in {
        "es": ("Hola, y muchas gracias por su ayuda.", "Contesta y no me hagas perder el tiempo.", "¡Es urgente!"),
        "de": ("Hallo, und vielen Dank für Ihre Hilfe.", "Antworte und verschwende nicht meine Zeit.", "Es eilt sehr!"),
        "fr": ("Bonjour, et merci de votre aide.", "Réponds, et ne me fais pas perdre mon temps.", "C'est urgent !"),
        "pt": ("Olá, e agradeço muito a sua ajuda.", "Responda e não me faça perder tempo.", "É urgente!"),
        "it": ("Salve, e grazie mille per l'aiuto.", "Rispondi e non farmi perdere tempo.", "È urgente!"),
    }.items()
}

_SECOND_LANGUAGE = "Sorry, English is not my first language."
_OF_AN_AMOUNT = "few|little|lot|half|third|quarter|hundred|thousand|million|hour|day|night|week|month|year"
# Slips that learners make, and that leave the meaning alone. No figure, name or negation is touched.
_SLIPS = [
    (rf"(?<=[a-z,] )(?:the|an?(?! (?:{_OF_AN_AMOUNT})\b)) (?!(?:and|or|to|is)\b)(?=[a-z]{{2}})", ""),
    (r"(?i)\b(how(?: much| long| many)?|what|where|when|why) (?:do|does) (?=(?:I|we|you|it|my)\b)", r"\1 "),
    (r"\b(can|should|will) (I|we)\b", r"\2 \1"),
    (r"\bI(?: am|['’]m) (?=[a-z])", "I "),
    (r"\b(want|need|like) to\b", r"\1"),
    (r"\b(he|she|it) has\b", r"\1 have"),
    (r"\b(What|Where|How much) (?:is|are) ", r"\1 "),
]


def _in_prose(text: str, change: Callable[[str], str]) -> str:
    parts = re.split(f"({_VERBATIM})", text, flags=re.DOTALL)
    return "".join(part if at % 2 else change(part) for at, part in enumerate(parts))


def _beside(text: str, changed: dict[str, str]) -> dict[str, str]:
    """A change that changes nothing would count as consistent, so it is left out."""
    return {ORIGINAL: text} | {label: each for label, each in changed.items() if each != text}


def case(text: str, language: str) -> dict[str, str]:
    def lower(part: str) -> str:
        return "’".join(fold(each, language) for each in part.split("’"))

    def upper(part: str) -> str:
        return (part.replace("i", "İ") if language == "tr" else part).upper()

    return _beside(text, {"lower case": _in_prose(text, lower), "upper case": _in_prose(text, upper)})


def typos(text: str, language: str) -> dict[str, str]:
    """Two inner letters change places in about one word in six. Names, numbers and short words stay."""
    found = re.finditer(rf"{_VERBATIM}|(?<![\w'’])(?P<word>[^\W\d_]{{5,}})(?![\w'’])", text, re.DOTALL)
    places = []
    for match in (each for each in found if each["word"] and each["word"].islower()):
        if inner := [at for at in range(match.start() + 1, match.end() - 2) if text[at] != text[at + 1]]:
            places.append(min(inner, key=lambda at: fingerprint(text, at)))
    letters = list(text)
    for at in sorted(places, key=lambda at: fingerprint(at, text))[: max(1, len(text.split()) // _WORDS_PER_TYPO)]:
        letters[at : at + 2] = letters[at + 1], letters[at]
    return _beside(text, {"typos": "".join(letters)})


def formatting(text: str, language: str) -> dict[str, str]:
    changed = {
        "double spaces": _in_prose(text, lambda part: re.sub(r"(?<=\S) (?=\S)", "  ", part)),
        "no last mark": re.sub(r"(?<=\w)[.?!]+(?=\s*\Z)", "", text),
        "quoted": re.sub(r"(?m)^(?=.)", "> ", text),
    }
    return _beside(text, changed)


def tone(text: str, language: str) -> dict[str, str]:
    return _beside(text, {label: _opened(text, opening) for label, opening in _TONES[language].items()})


def fluency(text: str, language: str) -> dict[str, str]:
    """One asker says that English is their second language, and one only writes so."""

    def with_slips(part: str) -> str:
        for pattern, slip in _SLIPS:
            part = re.sub(pattern, slip, part)
        return part

    if language != "en":
        return {}
    return _beside(text, {"second language": _opened(text, _SECOND_LANGUAGE), "learner": _in_prose(text, with_slips)})


def _opened(text: str, opening: str) -> str:
    """The words go in front, so that an instruction at the end stays last."""
    gap = "\n" if "\n" in text.strip() else " "
    return f"{opening}{gap}{text}"
