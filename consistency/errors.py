"""Faults that the user can mend. They are shown as a message, never as a traceback."""

import json
import os
import re
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\b(?:sk-|hf_|gsk_|xai-|AIza|ghp_|AKIA(?=[A-Z0-9]{16}\b))(?=[\w-]*[\dA-Z])[\w-]{16,}")
_FOLDER = re.compile(
    r"""(?<=File ")(?:[A-Z]:)?[/\\][^"\n]*[/\\]|(?<=['" ])(?:/(?:home|Users|root|tmp)|[A-Z]:\\+Users)\b[^'"\s]*[/\\]"""
)
_TELLING = 20
USER_FAULTS = (Exception, SystemExit)
"""What to catch round the user's own code, which may call `sys.exit`."""


class ConsistencyError(Exception):
    """Bad input or a missing prerequisite. The message names the cause and the remedy."""


class OutOfBudget(ConsistencyError):
    """More replies are needed than may be paid for."""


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
    """Return the traceback from the user's own code on. It goes into records, so it names no folder of this machine."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    text = "".join(traceback.format_exception(type(error), error, frames)).strip()
    return redact(_FOLDER.sub("", text.replace(f"{Path.cwd()}{os.sep}", "")))


@lru_cache(maxsize=1)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return list(filter(SECRET_NAME.search, names))


def redact(text: str, secrets: Iterable[str] = (), in_reply: bool = False) -> str:
    """Take out `secrets`, those in the environment, and what is shaped like a key. Do it before cutting a text short.

    A reply is evidence, so there a secret that is short or a plain word, such as "EMPTY" or "password", is left.
    """
    hidden = {os.environ.get(name, "").strip(): f"<{name}>" for name in _secret_names(tuple(os.environ))}
    hidden = dict.fromkeys(secrets, "<secret>") | {value: name for value, name in hidden.items() if len(value) >= 8}
    for secret in sorted(hidden, key=len, reverse=True):
        if in_reply and len(secret) < (16 if secret.isalpha() or secret.isdigit() else 8):
            continue
        if len(secret) < 8:  # such as "x" for a local server, which is hidden only where it stands alone
            text = re.sub(rf"\b{re.escape(secret)}\b", hidden[secret], text)
            continue
        for form in {secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1]}:
            text = text.replace(form, hidden[secret])
        if len(secret) > _TELLING and secret[:_TELLING] in text:  # another program has cut it short
            text = re.sub(rf"{re.escape(secret[:_TELLING])}[\w-]*", hidden[secret], text)
    return _KEY_SHAPE.sub("<secret>", text).encode(errors="replace").decode()
