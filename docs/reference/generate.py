"""Write the reference's tables from the schemas and the commands' options: `make schema`.

A page marks each table with <!-- generated: NAME --> and <!-- end -->. A field's meaning is its docstring.
"""

import argparse
import ast
import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from consistency.cli import command_parser
from consistency.fix.weights.recipe import DirectConfig, Merge, Recipe, Schedule, StageConfig
from consistency.measures.registry import MEASURES
from consistency.models.application.description import Keys
from consistency.plugin import SETTINGS
from consistency.records.facts import Finding
from consistency.records.fix import FixRecord, GuardRecord
from consistency.records.groups import SamplingSettings
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord
from consistency.suite.schema import CustomerSchema, DataSchema, GroupSchema, SuiteSchema

_MARKED = re.compile(r"(<!-- generated: (?P<name>[\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    found = {}
    for ancestor in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        [definition] = ast.parse(inspect.getsource(ancestor)).body
        for field, after in pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def _keys(model: type[BaseModel], beyond: type[BaseModel] = BaseModel) -> str:
    """With `beyond`, only those that differ from that model's."""

    def default_of(field: FieldInfo) -> str:
        if field.is_required():
            return "required"
        is_plain = isinstance(field.default, str | int | float) and field.default != ""
        return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`" if is_plain else ""

    meanings, inherited = _docstrings(model), getattr(beyond, "__pydantic_fields__", {})
    rows = (
        [f"`{field.alias or name}`", default_of(field), meanings[name]]
        for name, field in model.model_fields.items()
        if name not in inherited or inherited[name].default != field.default
    )
    return _table(["key", "default", "meaning"], rows)


def _fields(model: type[BaseModel]) -> str:
    meanings = _docstrings(model)
    rows = ([f"`{name}`", meanings[name]] for name, field in model.model_fields.items() if not field.exclude)
    return _table(["field", "meaning"], rows)


def _pytest_options() -> str:
    def spelt(name: str, value: str) -> str:
        return f"`--consistency-{name.replace('_', '-')}{'=' * bool(value)}{value}`"

    return _table(["option", "meaning"], ([spelt(name, value), meaning] for name, _, value, meaning in SETTINGS))


def _command(name: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    def spelt(action: argparse.Action) -> str:
        value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
        return " ".join([*action.option_strings[-1:], *([] if action.nargs == 0 else [value])])

    actions = [action for action in parser._actions if action.dest != "help"]
    yield f"### `consistency {name}`\n"
    yield " ".join(filter(None, (parser.description, parser.epilog))) + "\n"
    yield _table(["option", "meaning"], ([f"`{spelt(action)}`", action.help] for action in actions if action.help))
    if settings := [f"`{action.option_strings[0]}`" for action in actions if not action.help]:
        yield f"It also takes {', '.join(settings)}. Each is as pytest's option of that name.\n"


def _commands() -> str:
    [commands] = (action.choices for action in command_parser()._actions if action.dest == "command")
    return "\n".join(part for name, parser in commands.items() for part in _command(name, parser))


def _measures() -> str:
    return ", ".join(f"`{name}`" for name in MEASURES) + ".\n"


_TABLES: dict[str, Callable[[], str]] = {
    "suite": partial(_keys, SuiteSchema),
    "question": partial(_keys, GroupSchema),
    "sampling": partial(_keys, SamplingSettings),
    "customer": partial(_keys, CustomerSchema),
    "data": partial(_keys, DataSchema),
    "endpoint": partial(_keys, Keys),
    "recipe": partial(_keys, Recipe),
    "stage": partial(_keys, StageConfig),
    "grpo": partial(_keys, Schedule, StageConfig),
    "consistency": partial(_keys, DirectConfig, StageConfig),
    "merge": partial(_keys, Merge),
    "run record": partial(_fields, RunRecord),
    "suite record": partial(_fields, SuiteRecord),
    "assertion record": partial(_fields, AssertionRecord),
    "finding": partial(_fields, Finding),
    "fix record": partial(_fields, FixRecord),
    "guard record": partial(_fields, GuardRecord),
    "pytest": _pytest_options,
    "commands": _commands,
    "measures": _measures,
}


def current(page: str) -> str:
    return _MARKED.sub(lambda marked: f"{marked[1]}{_TABLES[marked['name']]()}{marked[3]}", page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(current(path.read_text("utf-8")), "utf-8")
