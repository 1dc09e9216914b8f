"""Names for content."""

import hashlib
import json
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """A hash of JSON-like values that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_with_hash(path: Path) -> str:
    """Such as "app.py (sha256 9f86d081884c)", relative to the working folder where it lies within it."""
    shown = path.resolve().relative_to(Path.cwd()) if path.resolve().is_relative_to(Path.cwd()) else Path(path.name)
    with path.open("rb") as file:
        return f"{shown.as_posix()} (sha256 {hashlib.file_digest(file, 'sha256').hexdigest()[:12]})"
