"""The plugin's settings: from the command line, or else the ini file."""

from pathlib import Path
from typing import Any

import pytest

from consistency.errors import ConsistencyError, redact
from consistency.models.options import ModelOptions
from consistency.pytest_plugin.paths import path_of
from consistency.runs.accepting import read_accepted
from consistency.runs.settings import RunSettings
from consistency.suite.files import read_text
from consistency.suite.source import MOST_BYTES

_OF_A_RERUN = ("seed", "samples", "system", "judge", "revision", "dtype")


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
        strict, lenient = bool(self["strict"]), bool(self["lenient"])
        if strict and lenient:  # the one on the command line prevails
            strict, lenient = (bool(self._config.getoption(f"consistency_{name}")) for name in ("strict", "lenient"))
            if strict == lenient:
                raise ConsistencyError("A run cannot be both strict and lenient. Drop one of the two.")
        return RunSettings(
            strict,
            self["seed"],
            self["samples"],
            bool(self["sequential"]),
            lenient=lenient,
            groups=self["group"] or (),
            labels=self._labels(),
            accepted=read_accepted(self._config.rootpath),
        )

    def _labels(self) -> dict[str, str]:
        labels = {}
        for label in [*(self._config.getini("consistency_label") or ()), *(self["label"] or ())]:
            key, equals, value = label.partition("=")
            if not (key.strip() and equals):
                raise ConsistencyError(f"Cannot read the label `{redact(label)}`. Write KEY=VALUE, such as build=1.4.")
            labels[key.strip()] = redact(value.strip())
        return labels

    def for_a_rerun(self) -> list[str]:
        """Those that were typed and decide the replies or their reading. None of them can hold a key."""
        typed = {name: self._config.getoption(f"consistency_{name}") for name in _OF_A_RERUN}
        return [f"--consistency-{name}={value}" for name, value in typed.items() if value is not None]
