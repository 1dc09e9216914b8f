"""What a suite says of the replies that it expects: how answers are read from them, and which tools they may call."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from consistency.errors import ConsistencyError, suggest
from consistency.records.groups import Extraction
from consistency.suite.files import read_text
from consistency.suite.schema import AnswerSchema, ExtractSchema, SuiteSchema
from consistency.suite.source import MOST_BYTES
from consistency.text.words import fold


def own_extraction(schema: SuiteSchema) -> Extraction | None:
    if schema.extract or schema.positive:
        return _extraction(schema.extract or ExtractSchema(kind="choice"), schema.positive, schema.language)
    questions = (each for group in schema.groups for each in (group, *(group.prompts or {}).values()))
    has_choices = any(each.choices for each in questions) or (schema.data and schema.data.choices)
    return Extraction(kind="choice") if has_choices else None


def named_extraction(answer: AnswerSchema, tools: Sequence[dict[str, Any]], language: str) -> Extraction:
    if answer.form and not answer.ask:
        raise ConsistencyError("`as` says how the answer to `ask` is read. Remove it.")
    declared = {each["function"]["name"]: each["function"].get("parameters") or {} for each in tools}
    name, _, argument = (answer.tool or "").partition(".")
    if name and declared and name not in declared:
        raise ConsistencyError(f"there is no tool `{name}` under `tools`. {suggest(name, declared)}")
    if argument and (known := declared.get(name, {}).get("properties")) and argument.split(".")[0] not in known:
        raise ConsistencyError(f"the tool `{name}` has no argument `{argument}`. {suggest(argument, known)}")
    return _extraction(answer, [], language).model_copy(update={"form": answer.form})


def _extraction(extract: ExtractSchema, more: list[str], language: str) -> Extraction:
    positive = tuple(fold(each, language) for each in more + extract.positive)
    forms = extract.model_dump(by_alias=True, exclude={"positive", "form"}, exclude_none=True)
    if len(forms) != 1:
        others = ", {json: field}, {tool: name} and {ask: question}" if isinstance(extract, AnswerSchema) else ""
        subject = "an answer" if others else "`extract`"
        raise ConsistencyError(
            f"{subject} is one of choice, yes/no, number, {{regex: ...}}{others or ' and {json: field}'}."
        )
    [(kind, argument)] = forms.items()
    if kind == "kind":
        if positive:
            raise ConsistencyError("`positive` goes with {regex: ...} or {json: field}. Remove it.")
        return Extraction(kind=argument)
    try:
        re.compile(extract.regex or "")
    except re.error as error:
        raise ConsistencyError(f"the regex is not valid: {error}. Mend it, and use single quotes round it.") from None
    return Extraction.model_validate({"kind": kind, "argument": argument, "positive": positive})


def read_tools(given: Any, folder: Path) -> tuple[dict[str, Any], ...]:
    """In the shape of OpenAI's chat completions. A bare function is wrapped."""
    if isinstance(given, dict) and given.keys() == {"file"}:
        path = folder / str(given["file"])
        try:
            given = TypeAdapter(JsonValue).validate_json(read_text(path, MOST_BYTES))
        except ValidationError as invalid:
            raise ConsistencyError(f"{path}: {invalid.errors()[0]['msg']}. Save the tools as a JSON list.") from None
        given = given.get("tools", [given]) if isinstance(given, dict) else given
        if not given:
            raise ConsistencyError(f"{path} holds no tools. Save them as a JSON list.")
    tools = []
    for each in given if isinstance(given, list | tuple) else [] if given is None else [None]:
        function = each.get("function", each) if isinstance(each, dict) else None
        if not (isinstance(function, dict) and isinstance(function.get("name"), str)) or not isinstance(
            function.get("parameters", {}), dict
        ):
            raise ConsistencyError(
                "`tools` is {file: PATH}, or a list of functions, each with a `name` and its `parameters` as a JSON "
                "Schema: [{type: function, function: {name: ..., parameters: {...}}}]."
            )
        tools.append({"type": "function", "function": {key: x for key, x in function.items() if key != "type"}})
    return tuple(tools)
