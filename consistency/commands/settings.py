"""The settings of a command: its flags, and else the project's pytest settings, so that both test the same thing."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from consistency.cache import Cache
from consistency.models.options import ModelOptions
from consistency.runs.accepting import read_accepted
from consistency.runs.settings import RunSettings
from consistency.suite.files import read_text
from consistency.suite.source import MOST_BYTES
from consistency.targets.meter import Limit, Meter
from consistency.targets.setup import TargetSetup, open_target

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


def _limit(options: Namespace, project: Project) -> Limit | None:
    return Limit.read(project["budget"] if options.budget is None else options.budget)


def budget(options: Namespace, project: Project) -> int | None:
    """Return the budget if it is in replies, by which a command plans its work."""
    limit = _limit(options, project)
    return int(limit.amount) if limit and not limit.in_dollars else None


def paid_target(spec: str, options: Namespace, project: Project, cache: Cache) -> TargetSetup:
    """Return the target, within any budget in dollars."""
    settings, limit = model_options(options, project), _limit(options, project)
    target = open_target(spec, settings.for_a_dry_run() if options.dry_run else settings, cache)
    return replace(target, meter=Meter(limit, price=settings.price)) if limit and limit.in_dollars else target


def run_settings(options: Namespace, project: Project) -> RunSettings:
    return RunSettings(
        bool(project["strict"]),
        project["seed"],
        project["samples"],
        system=system_message(options, project),
        accepted=read_accepted(project["root"]),
    )
