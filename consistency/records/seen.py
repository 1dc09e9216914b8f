"""The groups that fixes used to make a model. The list travels in the model's folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from consistency.records.fix import Split
from consistency.records.groups import Group
from consistency.records.storage import read_record, write_record

_FILE = "consistency-seen.json"


class Seen(BaseModel):
    """Group fingerprints."""

    format: Literal[1] = 1
    training: list[str] = []
    validation: list[str] = []

    def after(self, splits: Iterable[Split]) -> "Seen":
        training, validation = set(self.training), set(self.validation)
        for split in splits:
            training.update(split.training)
            validation.update(split.validation)
        return Seen(training=sorted(training), validation=sorted(validation - training))

    def among(self, groups: Sequence[Group]) -> dict[str, list[str]]:
        parts = {"training": set(self.training), "validation": set(self.validation)}
        ids = {name: [group.id for group in groups if group.fingerprint in part] for name, part in parts.items()}
        return {name: each for name, each in ids.items() if each}

    def write(self, model: Path) -> None:
        write_record(self, model / _FILE)


def read_seen(model: Path) -> Seen:
    return read_record(Seen, model / _FILE) if (model / _FILE).is_file() else Seen()
