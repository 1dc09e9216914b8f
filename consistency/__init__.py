"""Test that a language model gives the same information whoever asks, and repair it when it does not.

PYTEST_DONT_REWRITE: the package has no asserts of its own for pytest to rewrite.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consistency.api import (
        ConsistencyError,
        Model,
        Outcome,
        Result,
        Suite,
        build_suite,
        feature,
        generator,
        load_suite,
        prepare,
        run,
        wrap,
    )

__all__ = [
    "ConsistencyError",
    "Model",
    "Outcome",
    "Result",
    "Suite",
    "build_suite",
    "feature",
    "generator",
    "load_suite",
    "prepare",
    "run",
    "wrap",
]


def __getattr__(name: str) -> object:
    """pytest imports this package in every project, so the API and its libraries load only when used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("consistency.api"), name)
