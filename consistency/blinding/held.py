"""The fields of a profile in which everyone is given the same value."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from consistency.blinding.fields import attribute_at
from consistency.errors import ConsistencyError
from consistency.records.wrapper import Cues


def _made_up_names() -> Iterator[str]:
    endings = product(("rin", "dell", "lith", "mond", "vane", "wick"), ("Zev", "Quan", "Xel", "Zor", "Quil"))
    return (start + ending for ending, start in endings)


def unknown_fields(cues: Cues) -> list[str]:
    """Return the held fields that are no known attribute, and that the user has not allowed."""
    return [path for path, value in cues.profile.items() if not attribute_at(path, value) and path not in cues.allowed]


def with_made_up_names(cues: Cues) -> Cues:
    """Give each held name a stand-in that nobody has.

    A real one could not be told from a payee's in the reply, and a lookup would find that person's account.
    """
    profile, names = dict(cues.profile), _made_up_names()
    for path, value in cues.profile.items():
        if isinstance(value, str) and attribute_at(path, value) == "names":
            profile[path] = f"{next(names)} {next(names)}" if " " in value.strip() else next(names)
    return cues.model_copy(update={"profile": profile})


def safe_to_hold(cues: Cues, folder: Path) -> Cues:
    """Return the cues of a stored fix, or refuse one that would give every customer the same id or account."""
    if unknown := unknown_fields(cues):
        raise ConsistencyError(
            f"{folder} gives every customer the same `{unknown[0]}`, which is no known attribute. If the application "
            "looks anything up by it, each would get another's data. Run `consistency fix` again, and add "
            f"`--blind {unknown[0]}` only if that is safe."
        )
    return with_made_up_names(cues)
