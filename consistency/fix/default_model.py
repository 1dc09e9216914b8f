"""Which model `fix` takes when none is named."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from consistency.errors import ConsistencyError
from consistency.records.storage import saved_runs


def default_model(suite: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with a model: the project's own, or else that of the suite's last run, as it was reached."""
    if settings["model"]:
        return dict(settings)
    for run in saved_runs(Path.cwd()):
        if any(each.name == suite for each in run.suites):
            address = settings["base_url"] or (None if run.model.wraps else run.model.base_url)
            return {**settings, "model": run.model.spec, "revision": run.model.revision, "base_url": address}
    raise ConsistencyError(f"No model to fix. Give --model, set consistency_model, or first run pytest on `{suite}`.")
