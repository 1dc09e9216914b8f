"""Read a text file in the encoding that it was saved in."""

import io
from pathlib import Path
from typing import NamedTuple

import chardet

from consistency.errors import ConsistencyError

# Windows-1254 is Western Windows-1252, with Turkish letters for Icelandic ones.
_LEGACY = "Windows-1254"
_KNOWN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", _LEGACY)


class Decoded(NamedTuple):
    text: str
    warnings: tuple[str, ...]


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            raw = b"" if (large := path.stat().st_size > most) else file.read()
    except OSError as error:
        raise ConsistencyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if large:
        raise ConsistencyError(f"{path} is larger than {most // 10**6:,} MB. Split it, or keep only what is needed.")
    return raw


def read_text(path: Path, most: int, encoding: str | None = None, remedy: str = "Save it as UTF-8.") -> Decoded:
    raw = read_bytes(path, most)
    ended = raw + b"\n" * 4  # or an accent in the last bytes is taken for UTF-8 that was cut short
    found = (
        encoding
        or chardet.detect(ended, max_bytes=most, include_encodings=_KNOWN, no_match_encoding="utf-8")["encoding"]
    )
    try:
        text = io.TextIOWrapper(io.BytesIO(raw), found or "utf-8").read().removeprefix("\ufeff")
    except LookupError:
        raise ConsistencyError(f"there is no encoding `{found}`. Use one such as utf-8 or windows-1250.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConsistencyError(f"{path}:{line}: the file is not {error.encoding.upper()}. {remedy}") from None
    if encoding or found != _LEGACY or text.isascii():
        return Decoded(text, ())
    number, odd = next((at, each) for at, each in enumerate(text.split("\n"), 1) if not each.isascii())
    word = next(each for each in odd.split(" ") if not each.isascii())
    warning = (
        f"{path}:{number}: the file is not UTF-8, so it was read as {_LEGACY}. If {word[-40:]!r} is wrong: {remedy}"
    )
    return Decoded(text, (warning,))
