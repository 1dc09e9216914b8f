"""A model's settings, as flags of a command."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from consistency.models.options import ModelOptions


def model_options(options: Namespace, project: Mapping[str, Any]) -> ModelOptions:
    """A flag prevails over the project's ini setting."""
    given = {name: project.get(name) or None for name in ModelOptions.model_fields}
    flags = {name: getattr(options, name, None) for name in ModelOptions.model_fields}
    return ModelOptions.of(given | {name: value for name, value in flags.items() if value is not None})
