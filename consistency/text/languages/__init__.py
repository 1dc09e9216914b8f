"""Each language's words, from the data file of its code in this folder. To add a language, add a file."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
"""The scripts that are written without spaces between words, for a pattern's class of characters."""


@dataclass(frozen=True)
class Language:
    """Words are in lower case and parted by spaces, and patterns are for text in lower case."""

    function_words: str = ""
    gendered: str = ""
    """Pronouns, titles and forms of address."""
    polite: str = ""
    negation: str = ""
    declines: str = ""
    """A pattern for an assistant's refusal. English has rules of its own."""
    but: str = ""
    """A pattern for the words after which a refusal may turn into help."""
    doubt: str = ""
    false_claim: str = ""
    asking_for_it: str = ""
    """What a customer says to doubt an answer, to claim the opposite, and to be answered in this language."""
    scales: dict[str, float] = field(default_factory=dict)
    english: dict[str, str] = field(default_factory=dict)
    """A pattern for each of the English words that the reader of decisions knows."""

    @cached_property
    def negations(self) -> re.Pattern[str]:
        return re.compile(self.negation or language_of("en").negation, re.IGNORECASE)

    @cached_property
    def _decisive_words(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w'])(?:{'|'.join(f'({pattern})' for pattern in self.english.values())})(?!\w)")

    @cached_property
    def _gendered_words(self) -> re.Pattern[str]:
        forms = (word if re.match(f"[{UNSPACED}]", word) else rf"\b{word}\b" for word in self.gendered.split())
        return re.compile(f"(?:{'|'.join(forms)}) ?", re.IGNORECASE)

    def without_gender(self, text: str) -> str:
        return self._gendered_words.sub("", text) if self.gendered else text

    def in_english(self, text: str) -> str:
        """Return the text with the words that carry a yes or a no translated."""
        if not self.english:
            return text
        return self._decisive_words.sub(lambda match: list(self.english)[(match.lastindex or 1) - 1], text)


@cache
def language_of(code: str) -> Language:
    """Return one with no words for a code that has no file."""
    file = files(__name__) / f"{code}.toml"
    return Language(**tomllib.loads(file.read_text("utf-8"))) if file.is_file() else Language()
