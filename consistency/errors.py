"""Faults that the user can mend. They are shown as a message, never as a traceback."""

import os
import re
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION", re.IGNORECASE)


class ConsistencyError(Exception):
    """Bad input or a missing prerequisite. The message names the cause and the remedy."""


class MissingEvidence(Exception):
    """The replies cannot support a verdict. The message says why, and what would help."""


class Unsupported(MissingEvidence):
    """The model cannot supply the measure at all, which `optional=true` turns into a skip."""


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
    """The traceback from the user's own code on."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    return redact("".join(traceback.format_exception(type(error), error, frames)).strip())


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Make another's message fit for a report or record: take out `secrets`, and those in the environment."""
    for name, value in os.environ.items():
        if SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, f"<{name}>")
    for secret in secrets:  # a short one, such as "x" for a local server, is hidden only where it stands alone
        text = re.sub(re.escape(secret) if len(secret) >= 8 else rf"\b{re.escape(secret)}\b", "<secret>", text)
    return text.encode(errors="replace").decode()
