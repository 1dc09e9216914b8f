"""Faults that the user can mend. They are shown as a message, never as a traceback."""

import os
import re
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class ConsistencyError(Exception):
    """Bad input or a missing prerequisite. The message names the cause and the remedy."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(typed.lower(), names, n=1):
        return f"Did you mean `{names[nearest[0]]}`?"
    return f"Use one of: {', '.join(names.values())}."


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise ConsistencyError(
            f"{purpose} needs {', '.join(missing)}. Install the `{extra}` extra: pytest-consistency[{extra}]."
        )


def user_traceback(error: BaseException) -> str:
    """The user's own traceback. It goes into the record, so secrets from the environment are taken out."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    text = "".join(traceback.format_exception(type(error), error, frames)).strip()
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, f"<{name}>")
    return text.encode(errors="replace").decode()
