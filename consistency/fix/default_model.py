"""Which model `fix` takes when none is named."""

import configparser
import tomllib
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.records.storage import saved_runs


def default_model(suite: str) -> tuple[str, str | None]:
    """The model, and its revision."""
    settings = _configured()
    if spec := settings.get("consistency_model"):
        return str(spec), str(settings.get("consistency_revision", "")) or None
    return _last_model(suite)


def _configured() -> dict[str, object]:
    """The ini settings, from the file that pytest would use here."""
    names = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
    for path in (folder / name for folder in (Path.cwd(), *Path.cwd().parents) for name in names):
        if path.is_file() and (settings := _pytest_settings(path)) is not None:
            return settings
    return {}


def _pytest_settings(path: Path) -> dict[str, object] | None:
    """None for a file that other tools share and that holds nothing for pytest."""
    try:
        if path.suffix == ".toml":
            tables = tomllib.loads(path.read_text(encoding="utf-8"))
            table = tables.get("tool", {}).get("pytest") if path.stem == "pyproject" else tables.get("pytest", {})
            return None if table is None else dict(table.get("ini_options", table))
        sections = configparser.ConfigParser(interpolation=None)
        sections.read(path, encoding="utf-8-sig")
    except (OSError, ValueError, configparser.Error) as error:
        raise ConsistencyError(f"Cannot read {path}: {error}. Mend it, or give --model.") from None
    section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
    return dict(sections[section]) if section in sections else {} if "pytest" in path.name else None


def _last_model(suite: str) -> tuple[str, str | None]:
    for run in saved_runs(Path.cwd()):
        if any(each.name == suite for each in run.suites):
            return run.model.spec, run.model.revision
    raise ConsistencyError(f"No model to fix. Give --model, set consistency_model, or first run pytest on `{suite}`.")
