"""Which model `fix` takes when none is named."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from consistency.errors import ConsistencyError
from consistency.records.storage import saved_runs


def default_model(suite: str, settings: Mapping[str, Any]) -> tuple[str, str | None]:
    """The model, and its revision: from the project's ini settings, or else from the suite's last run."""
    if settings["model"]:
        return settings["model"], settings["revision"] or None
    for run in saved_runs(Path.cwd()):
        if any(each.name == suite for each in run.suites):
            return run.model.spec, run.model.revision
    raise ConsistencyError(f"No model to fix. Give --model, set consistency_model, or first run pytest on `{suite}`.")
