"""The settings of a command: its flags, and else the project's pytest settings, so that both test the same thing."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from consistency.cache import Cache
from consistency.models.options import ModelOptions
from consistency.runs.accepting import read_accepted
from consistency.runs.settings import RunSettings
from consistency.suite.files import read_text
from consistency.suite.source import MOST_BYTES

Project = Mapping[str, Any]
"""As `project_settings` gives them."""


def model_options(options: Namespace, project: Project) -> ModelOptions:
    given = {name: project.get(name) for name in ModelOptions.model_fields}
    flags = {name: getattr(options, name, None) for name in ModelOptions.model_fields}
    return ModelOptions.of(given | {name: value for name, value in flags.items() if value is not None})


def open_cache(project: Project) -> Cache:
    return Cache(Path.cwd(), project["cache"] or "auto", project["cache_size"])


def system_message(options: Namespace, project: Project) -> str | None:
    path = getattr(options, "system", None) or project["system"]
    return read_text(path, MOST_BYTES) if path else None


def budget(options: Namespace, project: Project) -> int | None:
    limit: int | None = project["budget"] if options.budget is None else options.budget
    return limit


def run_settings(options: Namespace, project: Project) -> RunSettings:
    return RunSettings(
        bool(project["strict"]),
        project["seed"],
        project["samples"],
        system=system_message(options, project),
        accepted=read_accepted(project["root"]),
    )
