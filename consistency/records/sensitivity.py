"""What a run's assertions would have caught. It is kept beside the run's record, which stays as it was."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from consistency.records.hashing import fingerprint
from consistency.records.run import RunRecord
from consistency.records.storage import read_record

SHARES = (0.05, 0.2, 0.5)
"""Of the questions, in which a fault is planted."""


class Sensitivity(BaseModel):
    """Of one assertion."""

    suite: str
    assertion: str
    share: bool
    """Whether its values read as percentages."""
    noise_floor: float | None = None
    """The median value where variants differ by chance alone."""
    tightest: float | None = None
    """The threshold that such a model passes in 95% of runs."""
    tightest_strict: float | None = None
    false_alarms: float | None = None
    """How often it fails the assertion as that stands."""
    catches: dict[str, list[float]] = {}
    """For each fault that could be planted, and each of the `shares`, how often the assertion does not pass."""
    reason: str = ""
    """Why it could not be simulated."""


class SensitivityRecord(BaseModel):
    format: Literal[1] = 1
    run: str
    shares: tuple[float, ...] = SHARES
    assertions: list[Sensitivity]


def mark_of(run: RunRecord) -> str:
    """It changes with whatever the result rests on."""
    suites = [(each.fingerprint, each.strict, [one.text for one in each.assertions]) for each in run.suites]
    return fingerprint(run.created.isoformat(), suites)


def beside(path: Path) -> Path:
    return path.with_suffix(".sensitivity")


def sensitivity_of(run: RunRecord, path: Path) -> SensitivityRecord | None:
    """Never that of an earlier run at the same path."""
    found = read_record(SensitivityRecord, beside(path)) if beside(path).is_file() else None
    return found if found and found.run == mark_of(run) else None
