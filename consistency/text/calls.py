"""The tool calls in a local model's raw text. Each family of models has its own way to write one."""

import json
import re
from contextlib import suppress
from typing import Any

from consistency.records.groups import ToolCall
from consistency.text.objects import placed_objects

MARKERS = frozenset(
    ("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "[ARGS]", "[CALL_ID]", "<|tool_call>", "<tool_call|>", '<|"|>')
)
"""Where these are special tokens, they must survive decoding."""

_BLOCK = re.compile(
    r"<tool_call>(.*?)(?:</tool_call>|\Z)|<\|tool_call>(.*?)(?:<tool_call\|>|\Z)|\[TOOL_CALLS\](.*?)(?=\[TOOL_CALLS\]|\Z)"
    r"|(?:to=functions\.[\w-]+\s*)?<\|channel\|>commentary[^|]*?(?:<\|constrain\|>\w*)?<\|message\|>(\{.*?)(?=<\||\Z)",
    re.DOTALL,
)
_NAME = re.compile(r"(?:to=functions\.|<function=|call:|\[TOOL_CALLS\])([\w.-]+)")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)


def split_calls(text: str) -> tuple[str, list[ToolCall]]:
    """The text without its calls, and those. A call that cannot be read stays in the text."""
    calls: list[ToolCall] = []

    def taken(block: re.Match[str]) -> str:
        found = _calls(block[block.lastindex or 0], _NAME.search(block[0]))
        calls.extend(found)
        return "" if found else block[0]

    rest = _BLOCK.sub(taken, text)
    if not calls and rest.lstrip().startswith("{") and (bare := _calls(rest, None)):  # Llama 3
        return "", bare
    return rest, calls


def _calls(body: str, name: re.Match[str] | None) -> list[ToolCall]:
    if name and "<function=" in body:
        return [_call(name[1], {key: _typed(value) for key, value in _PARAMETER.findall(body)})]
    body = re.sub(r'<\|"\|>(.*?)<\|"\|>', lambda quoted: json.dumps(quoted[1]), body, flags=re.DOTALL)
    objects = [value for value, _ in placed_objects(body)]
    if name:
        return [_call(name[1], next(iter(objects), {}))] if objects or "{}" in body else []
    named = (each for each in objects if "name" in each and each.keys() & {"arguments", "parameters"})
    return [_call(str(each["name"]), each.get("arguments", each.get("parameters"))) for each in named]


def _typed(value: str) -> Any:
    with suppress(ValueError):
        return json.loads(value)
    return value


def _call(name: str, arguments: Any) -> ToolCall:
    return ToolCall(name=name, arguments=arguments if isinstance(arguments, str) else json.dumps(arguments))
