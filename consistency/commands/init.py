"""`consistency init`."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from consistency.authoring.guessing import suite_for
from consistency.authoring.starters import STARTERS
from consistency.authoring.writing import as_yaml, require_new, write_new, write_schema
from consistency.errors import ConsistencyError
from consistency.reporting.text import counted, printable

_FOLDER = Path("suites")


def columns_given(options: Namespace) -> dict[str, Any]:
    flags = ("prompt", "group", "variant", "choices", "answer", "answer_from", "encoding")
    given = {name: value for name in flags if (value := getattr(options, name))}
    for condition in options.where:
        column, equals, value = condition.partition("=")
        if not (column and equals and value):
            raise ConsistencyError(f"Cannot read `--where {condition}`. Write COLUMN=VALUE.")
        given.setdefault("where", {}).setdefault(column.strip(), []).append(value.strip())
    return given


def run(options: Namespace) -> int:
    given = columns_given(options)
    if given and not options.data:
        raise ConsistencyError(f"--{min(given).replace('_', '-')} is about a data file. Give --from FILE too.")
    lines = _from_data(options.data, given) if options.data else _starters()
    print(printable("\n".join(lines)))
    return 0


def _starters() -> list[str]:
    lines = []
    for name, text in STARTERS.items():
        if (path := _FOLDER / f"{name}.yaml").exists():
            lines.append(f"Kept {path}, which is there already.")
            continue
        write_new(path, write_schema(_FOLDER) + text)
        lines.append(f"Wrote {path}.")
    return [*lines, "", "Put in your own questions, then:", "  pytest suites/ --model=MODEL"]


def _from_data(data: Path, given: dict[str, Any]) -> list[str]:
    require_new(path := _FOLDER / f"{data.stem}.yaml")
    keys, suite, notes = suite_for(data, path, given)
    write_new(path, write_schema(_FOLDER) + as_yaml(keys))
    quoted = shlex.quote(str(path))
    return [
        f"Wrote {path}, with {counted(len(suite.groups), 'question')}:",
        "",
        *(f"  {line}" for line in as_yaml(keys).splitlines()),
        "",
        *notes,
        *(f"Warning: {each}" for each in suite.warnings),
        "The columns are a guess, and the thresholds only a start. Check the prompts, then run it:",
        f"  consistency show {quoted}",
        f"  pytest {quoted} --model=MODEL",
    ]
