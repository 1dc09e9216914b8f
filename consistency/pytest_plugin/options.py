"""The plugin's settings: from the command line, or else the ini file."""

from pathlib import Path
from typing import Any

import pytest

from consistency.errors import ConsistencyError
from consistency.models.options import ModelOptions
from consistency.pytest_plugin.paths import path_of
from consistency.runs.settings import RunSettings
from consistency.suite.files import read_text
from consistency.suite.source import MOST_BYTES


class Options:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def __getitem__(self, name: str) -> Any:
        if (given := self._config.getoption(f"consistency_{name}")) is not None:
            return given
        try:
            value = self._config.getini(f"consistency_{name}")
        except (ValueError, TypeError, pytest.UsageError) as error:
            raise ConsistencyError(f"{self._config.inipath}: mend consistency_{name} ({error}).") from None
        return None if value == "" else value

    def path(self, name: str) -> Path | None:
        return path_of(self._config, name)

    def model(self) -> tuple[str, ModelOptions]:
        if not self["model"]:
            raise ConsistencyError(
                "No model to test. Give --model=MODEL (--consistency-model=MODEL if the project has a --model of its "
                "own), or set consistency_model in the pytest configuration."
            )
        return self["model"], ModelOptions.of({name: self[name] for name in ModelOptions.model_fields})

    def system(self) -> str | None:
        return read_text(path, MOST_BYTES) if (path := self.path("system")) else None

    def run_settings(self) -> RunSettings:
        return RunSettings(bool(self["strict"]), self["seed"], self["samples"], bool(self["sequential"]))
