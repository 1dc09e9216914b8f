"""Read an assistant's message as a function returns it: in the shape of OpenAI, Anthropic, Bedrock or LangChain."""

import re
from collections.abc import Sequence
from typing import Any

from openai.types.chat import ChatCompletionMessage

from consistency.models.providers.completions import read_message
from consistency.records.groups import Reply
from consistency.text.endings import ended_by, is_cut, reason_in

_NAMES = ("name", "tool", "tool_name")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "parameters", "params")
_ABOUT_A_CALL = {*_NAMES, "id", "type", "index", "call_id", "toolUseId"}
_RESULTS = re.compile(r"\w*tool_result|toolResult")
"""Of a provider's own tools. The model did not write these."""
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call")
_TEXTS = ("text", "output_text", "refusal", "thinking", "redacted_thinking", "reasoning", "reasoning_content")


class UnknownShape(Exception):
    """A part that cannot be read may be the very one that differs, so it is never passed over."""


def read_returned(returned: Any, seed: int, stop: Sequence[str], secrets: Sequence[str] = ()) -> Reply:
    """`returned` is a dict, or a client's own object."""
    fields = _as_dict(returned)
    if isinstance(fields, dict) and isinstance(output := fields.get("output"), dict) and "message" in output:
        fields = fields | output["message"]  # Bedrock's whole response
    if not isinstance(fields, dict) or fields.keys().isdisjoint({"content", "tool_calls", "refusal"}):
        raise UnknownShape(type(returned).__name__)
    content, in_content = fields.get("content"), []
    if isinstance(content, list):
        parts = [part for part in map(_as_dict, content) if not _is_a_result(part)]
        in_content = [part.get("toolUse", part) for part in parts if _is_call(part)]
        content = [_as_text_part(part) for part in parts if not _is_call(part)]
    elif not isinstance(content, str | None):
        content = _as_text_part(_as_dict(content))
    # LangChain gives each call twice: in the provider's own content, and in `tool_calls`.
    calls = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())] or in_content
    functions = [{"type": "function", "function": _as_function(_as_dict(call))} for call in calls]
    message: Any = fields | {"content": content, "tool_calls": functions}
    reason = reason_in([fields, fields.get("response_metadata") or {}])  # the second is LangChain's
    cut = is_cut(reason) if reason else None
    return ended_by(reason, read_message(ChatCompletionMessage.construct(**message), seed, stop, cut, secrets))


def _is_a_result(part: Any) -> bool:
    return isinstance(part, dict) and bool(_RESULTS.fullmatch(str(part.get("type") or next(iter(part), ""))))


def _as_dict(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else value


def _is_call(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") in _CALLS or "toolUse" in part)


def _as_text_part(part: Any) -> Any:
    if isinstance(part, dict) and "reasoningContent" in part:
        return {"type": "reasoning", "text": part["reasoningContent"].get("reasoningText", {}).get("text", "")}
    if isinstance(part, dict) and "citationsContent" in part:
        return part["citationsContent"].get("content", [])
    if isinstance(part, str) or (isinstance(part, dict) and (part.get("type") in _TEXTS or "text" in part)):
        return part
    kind = part.get("type") or ", ".join(map(str, part)) if isinstance(part, dict) else type(part).__name__
    raise UnknownShape(f"a message with content of the kind `{kind}`")


def _as_function(call: Any) -> dict[str, Any]:
    function = _as_dict(call.get("function", call)) if isinstance(call, dict) else None
    if not isinstance(function, dict) or not (names := [function[key] for key in _NAMES if key in function]):
        raise UnknownShape("a tool call with no `name`")
    given = [function[key] for key in _ARGUMENTS if key in function]
    if not given and (others := function.keys() - _ABOUT_A_CALL):
        raise UnknownShape(f"a tool call with `{min(others)}` and no `arguments`")
    return {"name": names[0], "arguments": given[0] if given else {}}
