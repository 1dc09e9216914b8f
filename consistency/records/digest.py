"""A record's digest: the SHA-256 of all its other fields. It shows a careless edit, and is no signature."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

_BEFORE_DIGESTS = ("0.1.0", "0.2.0")


def digest_of(fields: Mapping[str, Any]) -> str:
    """Spacing, the order of keys and "1" against "1.0" make no difference, so a record may be reformatted."""
    content = json.loads(json.dumps({name: fields[name] for name in fields if name != "digest"}), parse_int=float)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def is_intact(fields: Mapping[str, Any]) -> bool:
    """Only a record of an earlier release may lack a digest. `fields` are those of a valid run or fix."""
    if "digest" in fields:
        return bool(fields["digest"] == digest_of(fields))
    return fields.get("before", fields)["versions"].get("pytest-consistency", "0.1.0") in _BEFORE_DIGESTS
