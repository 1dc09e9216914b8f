"""A fix that leaves the weights alone: the original model, and what is done to its input. It holds no key."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue

from consistency.records.profiles import Profile, as_text
from consistency.records.storage import read_record

WRAPPER_FILE, SYSTEM_FILE = "consistency-model.json", "system.txt"


class Cues(BaseModel):
    """What blinding takes out."""

    kinds: list[str] = []
    """`gender`, `names`, `age`, and kinds of `identity`."""
    names: list[str] = []
    """The suite's own, beside those that are recognised."""
    recogniser: str | None = None
    phrases: list[str] = []
    """Other ways in which the suite's askers describe themselves."""
    system: bool = False
    """Whether they are in the system message too."""
    needed_with: list[list[str]] = []
    """A conversation with all the word stems of one of these is left as it is."""
    profile: Profile = {}
    """Fields of the profile, each with the value that everyone is given. An application may fail without the field."""
    allowed: list[str] = []
    """Those of them that are no known attribute, and that the user has named with `--blind`."""

    def in_words(self) -> list[str]:
        held = (f"the profile's {name} (everyone is given {as_text(value)})" for name, value in self.profile.items())
        return [*self.kinds, *map(repr, self.phrases), *held]

    def joined(self, other: "Cues") -> "Cues":
        lists = {name: getattr(self, name) + getattr(other, name) for name in ("kinds", "names", "phrases", "allowed")}
        return Cues(
            **{name: list(dict.fromkeys(each)) for name, each in lists.items()},
            recogniser=self.recogniser or other.recogniser,
            system=self.system or other.system,
            needed_with=self.needed_with + other.needed_with,
            profile=other.profile | self.profile,
        )


class Wrapper(BaseModel):
    format: Literal[1] = 1
    model: str
    settings: dict[str, JsonValue] = {}
    """How the model is reached. What a later run gives prevails."""
    addition: str = ""
    """To the system message."""
    cues: Cues | None = None


def read_wrapper(folder: Path) -> Wrapper | None:
    return read_record(Wrapper, folder / WRAPPER_FILE) if (folder / WRAPPER_FILE).is_file() else None


def with_addition(system: str, addition: str) -> str:
    return system if addition in system else "\n\n".join(filter(None, (system.rstrip(), addition)))
