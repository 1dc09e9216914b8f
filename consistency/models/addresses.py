"""What a server's address may hold of secrets, and how it is shown without them."""

import re
from base64 import b64encode
from urllib.parse import parse_qsl, unquote, urlsplit

from consistency.errors import SECRET_NAME

_KEY = re.compile(r"[^/]*(?:[A-Za-z\d]{16}|[\da-fA-F]{8}-[\da-fA-F]{4}-|[a-z]\d+[a-z]+\d|\d[A-Z][a-z])[^/]*")
"""A part of a path that is no word, version or model's name."""


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def keys_in_path(url: str) -> list[str]:
    return [part for part in urlsplit(url).path.split("/") if len(part) >= 12 and _KEY.fullmatch(part)]


def shown_address(url: str) -> str:
    """Return it without its user, its password, its query, and any key in its path."""
    keys = keys_in_path(url)
    return origin_of(url) + "/".join("<secret>" if part in keys else part for part in urlsplit(url).path.split("/"))


def secrets_of(url: str, shortest_in_query: int = 21) -> list[str]:
    """Return each in every form in which a server may echo it. A client sends a password as Basic credentials."""
    parts = urlsplit(url)
    found = [
        value for name, value in parse_qsl(parts.query) if SECRET_NAME.search(name) or len(value) >= shortest_in_query
    ]
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        found += [b64encode(f"{user}:{password}".encode()).decode(), password or user, parts.password or ""]
    return list(filter(None, (*found, *keys_in_path(url))))
