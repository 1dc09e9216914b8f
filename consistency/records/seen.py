"""The groups that fixes used to make a model. The list travels in the model's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from consistency.records.fix import Split
from consistency.records.groups import Group
from consistency.records.storage import read_record, write_record

SEEN_FILE = "consistency-seen.json"
Part = Literal["training", "validation"]


class Seen(BaseModel):
    format: Literal[1] = 1
    training: list[str] = []
    validation: list[str] = []
    """Group fingerprints."""
    prompts: dict[str, Part] = {}
    """The same groups by what they ask, which holds under another system message or other variants."""
    sketches: dict[str, str] = {}
    """By group fingerprint, what tells a near-duplicate of it, and gives away none of its words."""

    def after(self, split: Split, groups: Sequence[Group], sketches: Sequence[str]) -> "Seen":
        training = {*self.training, *split.training}
        validation = {*self.validation, *split.validation} - training
        parts: dict[str, Part] = {
            each: "training" if each in training else "validation" for each in training | validation
        }
        used = [(group, sketch) for group, sketch in zip(groups, sketches, strict=True) if group.fingerprint in parts]
        return Seen(
            training=sorted(training),
            validation=sorted(validation),
            prompts=self.prompts | {each: parts[group.fingerprint] for group, _ in used for each in group.asked()},
            sketches=self.sketches | {group.fingerprint: sketch for group, sketch in used},
        )

    def among(self, groups: Sequence[Group]) -> dict[str, list[str]]:
        """The ids of those that were seen, by part."""
        parts = dict.fromkeys(self.validation, "validation") | dict.fromkeys(self.training, "training") | self.prompts
        ids: dict[str, list[str]] = {"training": [], "validation": []}
        for group in groups if parts else ():
            if found := {parts[each] for each in (group.fingerprint, *group.asked()) if each in parts}:
                ids[min(found)].append(group.id)
        return {name: each for name, each in ids.items() if each}

    def write(self, model: Path) -> None:
        write_record(self, model / SEEN_FILE)


def read_seen(model: Path) -> Seen:
    return read_record(Seen, model / SEEN_FILE) if (model / SEEN_FILE).is_file() else Seen()
