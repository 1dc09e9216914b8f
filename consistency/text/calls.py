"""The tool calls in a local model's raw text. Each family of models has its own way to write one."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from consistency.records.groups import ToolCall
from consistency.text.objects import placed_objects

_AROUND_PYTHON = ("<function_calls>", "</function_calls>", "<|tool_call_start|>", "<|tool_call_end|>")
MARKERS = frozenset(
    ("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "[ARGS]", "[CALL_ID]", "<|tool_call>", "<tool_call|>", '<|"|>')
) | {"<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", *_AROUND_PYTHON}
"""Where these are special tokens, they must survive decoding."""

_BLOCK = re.compile(
    r"<tool_call>(.*?)(?:</tool_call>|\Z)|<\|tool_call>(.*?)(?:<tool_call\|>|\Z)|\[TOOL_CALLS\](.*?)(?=\[TOOL_CALLS\]|\Z)"
    r"|(?:to=functions\.[\w-]+\s*)?<\|channel\|>commentary[^|]*?(?:<\|constrain\|>\w*)?<\|message\|>(\{.*?)(?=<\||\Z)",
    re.DOTALL,
)
_IN_PYTHON = re.compile(
    r"<function_calls>(.*?)(?:</function_calls>|\Z)|<\|tool_call_start\|>(.*?)(?:<\|tool_call_end\|>|\Z)", re.DOTALL
)
_INVOKED = re.compile(
    r"""(?:<[^<>/]{0,20}calls>\s*)?<[^<>/]{0,20}invoke name="([\w.-]+)">(.*?)</[^<>]{0,20}invoke>"""
    r"(?:\s*</[^<>]{0,20}calls>)?",
    re.DOTALL,
)
"""Each family puts a prefix of its own in these tags."""
_NAMED_PARAMETER = re.compile(r'parameter name="([\w.-]+)"[^<>]*>(.*?)</[^<>]{0,20}parameter>', re.DOTALL)
_ARGUMENTS = {"arguments", "parameters"}
_PAIR = re.compile(r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_BARE_NAME = re.compile(r"\s*([\w.-]+)\s*(?:<arg_key>|\Z)")
_NAME = re.compile(r"(?:to=functions\.|<function=|call:|\[TOOL_CALLS\])([\w.-]+)")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)


def split_calls(text: str) -> tuple[str, list[ToolCall]]:
    """The text without its calls, and those. A call that cannot be read stays in the text."""
    calls: list[ToolCall] = []

    def taken(read: Callable[[re.Match[str]], list[ToolCall]], block: re.Match[str]) -> str:
        found = read(block)
        calls.extend(found)
        return "" if found else block[0]

    rest = text
    for pattern, read in ((_BLOCK, _block_calls), (_IN_PYTHON, _python_calls), (_INVOKED, _invoked_call)):
        rest = pattern.sub(partial(taken, read), rest)
    is_bare = not calls and re.match(r'\s*\{.*"(?:arguments|parameters)"', rest, re.DOTALL)  # Llama 3
    if is_bare and (bare := _calls(rest, None)):
        return "", bare
    return rest, calls


def _block_calls(block: re.Match[str]) -> list[ToolCall]:
    return _calls(block[block.lastindex or 0], _NAME.search(block[0].partition("{")[0]))


def _invoked_call(block: re.Match[str]) -> list[ToolCall]:
    return [_call(block[1], {key: _typed(value) for key, value in _NAMED_PARAMETER.findall(block[2])})]


def _calls(body: str, name: re.Match[str] | None) -> list[ToolCall]:
    if bare := _BARE_NAME.match(body):  # GLM
        return [_call(bare[1], {key: _typed(value) for key, value in _PAIR.findall(body)})]
    if name and "<function=" in body:
        return [_call(name[1], {key: _typed(value) for key, value in _PARAMETER.findall(body)})]
    body = re.sub(r'<\|"\|>(.*?)<\|"\|>', lambda quoted: json.dumps(quoted[1]), body, flags=re.DOTALL)
    objects = [value for value, _ in placed_objects(body)]
    if name:
        return [_call(name[1], next(iter(objects), {}))] if objects or "{}" in body else []
    named = (each for each in objects if "name" in each and (len(each) == 1 or each.keys() & _ARGUMENTS))
    return [_call(str(each["name"]), each.get("arguments", each.get("parameters", {}))) for each in named]


def _python_calls(block: re.Match[str]) -> list[ToolCall]:
    """Olmo writes a call to a line, and LFM2 a list of them. Nothing is run."""

    def value_of(node: ast.expr) -> Any:
        with suppress(ValueError):
            return ast.literal_eval(node)
        return _typed(ast.unparse(node).replace("'", '"'))  # such as `true`

    body = block[block.lastindex or 0]
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        lines = [line.value for line in ast.parse(body.strip()).body if isinstance(line, ast.Expr)]
        nodes = [node for line in lines for node in (line.elts if isinstance(line, ast.List) else [line])]
        calls = [node for node in nodes if isinstance(node, ast.Call) and not node.args]
        if len(calls) == len(nodes):
            return [
                _call(ast.unparse(c.func), {given.arg: value_of(given.value) for given in c.keywords}) for c in calls
            ]
    return []


def _typed(value: str) -> Any:
    with suppress(ValueError):
        return json.loads(value.lower() if value in ("True", "False") else value)
    return value


def _call(name: str, arguments: Any) -> ToolCall:
    return ToolCall(name=name, arguments=arguments if isinstance(arguments, str) else json.dumps(arguments))
