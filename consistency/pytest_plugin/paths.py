"""The settings that name files. The plugin imports this in every project that has a baseline, so it stays light."""

from pathlib import Path

import pytest


def path_of(config: pytest.Config, name: str) -> Path | None:
    """A setting that names a file. One in the ini file is relative to that file."""
    if typed := config.getoption(f"consistency_{name}"):
        return config.invocation_params.dir / str(typed)
    return config.rootpath / str(given) if typed is None and (given := config.getini(f"consistency_{name}")) else None


def protect_baseline(config: pytest.Config) -> None:
    """Written over, it would hold the failure that it is there to catch, and a second try would pass."""
    if (baseline := path_of(config, "baseline")) and baseline.exists():
        junit = config.getoption("xmlpath", None)
        outputs = {f"--consistency-{name}": path_of(config, name) for name in ("json", "html")}
        for option, path in (outputs | {"--junitxml": junit and Path(junit)}).items():
            if path and path.exists() and path.samefile(baseline):
                raise pytest.UsageError(f"{option} would write over the baseline, {baseline}. Give it another file.")
