"""Read the files that users give, up to a size."""

import io
import json
from pathlib import Path

from consistency.errors import ConsistencyError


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
    """Without an `encoding`, it is UTF-8, 16 or 32, which `json.detect_encoding` tells apart."""
    raw = read_bytes(path, most)
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding or json.detect_encoding(raw)).read().removeprefix("\ufeff")
    except LookupError:
        raise ConsistencyError(f"there is no encoding `{encoding}`. Use one such as utf-8 or windows-1250.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConsistencyError(f"{path}:{line}: the file is not {error.encoding.upper()}. {remedy}") from None
