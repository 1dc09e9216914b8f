"""Read a text file in the encoding that it was saved in, or say why that cannot be known."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from consistency.errors import ConsistencyError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Turkish, French, German, Spanish, Portuguese, Italian, and the Nordic languages.
_ALPHABETS = ("çğıöşüâîû", "àâæçèêëîôùûœÿ", "äöß", "áíóú", "àáâãçêíóôõú", "àèìòù", "åäöæø")
_IN_LOANWORDS = "éïñü"
_PUNCTUATION = "\xa0‘’“”„–—…•«»€£¥¢°§©®™±×÷½¼¾¿¡ºªµ·²´"
# What UTF-8, Cyrillic or East Asian text looks like when it is read as Western.
_NOT_WESTERN = re.compile(r"[ÃÂÄÅ][\xa0-\xbf€‚„…‡–œŸ]|â€|[\xc0-\xff]{6}|[a-z][£¥¼¾±][a-z]")


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            raw = b"" if (large := path.stat().st_size > most) else file.read()
    except OSError as error:
        raise ConsistencyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if large:
        raise ConsistencyError(f"{path} is larger than {most // 10**6:,} MB. Split it, or keep only what is needed.")
    return raw


def read_text(path: Path, most: int, encoding: str | None = None, remedy: str = "Save it as UTF-8.") -> str:
    raw = read_bytes(path, most)
    marked = next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None)
    if raw[1:2] == raw[3:4] == b"\0" != raw[:1]:
        marked = marked or "utf-16-le"
    chosen = encoding or marked or "utf-8"
    try:
        text = raw.decode(chosen)
    except LookupError:
        raise ConsistencyError(f"there is no encoding `{chosen}`. Use one such as utf-8 or windows-1250.") from None
    except UnicodeDecodeError as error:
        if encoding or marked or (western := _as_western(raw.removeprefix(codecs.BOM_UTF8))) is None:
            line = raw.count(b"\n", 0, error.start) + 1
            raise ConsistencyError(f"{path}:{line}: the file is not {chosen.upper()}. {remedy}") from None
        text = western
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def _as_western(raw: bytes) -> str | None:
    """Windows-1254 is Windows-1252 with Turkish letters for Icelandic ones. Any bytes decode, so the text must fit."""
    with suppress(UnicodeDecodeError):
        text = raw.decode("windows-1254")
        letters = {each.lower() for each in set(text) if not each.isascii() and each not in _PUNCTUATION + "İ"}
        if any(letters <= set(each + _IN_LOANWORDS) for each in _ALPHABETS) and not _NOT_WESTERN.search(text):
            return text
    return None
