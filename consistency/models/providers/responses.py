"""OpenAI's Responses API, as a translation of chat completions there and back."""

import re
from collections.abc import Iterator
from typing import Any

from openai.types.chat import ChatCompletion

from consistency.errors import ConsistencyError

NEEDS_RESPONSES = re.compile(r"v1/responses|responses (?:api|endpoint)", re.IGNORECASE)
"""How a server says that a model, or its tools with reasoning, can be had only there."""
_RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_FEWEST_TOKENS = 16
"""The API refuses a lower limit."""
_REASONS = {"max_output_tokens": "length", "max_messages": "length", "content_filter": "content_filter"}
_NOT_SAID = (
    "mcp_list_tools",
    "mcp_approval_response",
    "compaction",
    "additional_tools",
    "configuration_update",
    "reasoning_deadline",
    "current_time_reminder",
)


def as_request(chat: dict[str, Any]) -> dict[str, Any]:
    """The API has no seed. Unless `store` is false, it keeps each conversation on the provider's side."""
    body: dict[str, Any] = {"store": False} | {_RENAMED.get(name, name): value for name, value in chat.items()}
    body.pop("seed", None)
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    if "max_output_tokens" in body:
        body["max_output_tokens"] = max(_FEWEST_TOKENS, body["max_output_tokens"])
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort} | body.get("reasoning", {})
    if "tools" in body:
        body["tools"] = [_tool(tool) for tool in body["tools"]]
    return body


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    """Here a schema is strict by default, which would make the model fill in every optional argument."""
    return {"type": "function", "strict": False, **tool["function"]} if "function" in tool else tool


def _items(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        return
    if message["content"] or "tool_calls" not in message:
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def as_completion(response: dict[str, Any]) -> ChatCompletion:
    content: list[Any] = []
    calls, thoughts = [], []
    for item in response["output"]:
        kind = str(item.get("type"))
        if kind == "message" and item.get("phase") == "commentary":  # said on the way, and not the answer
            thoughts += [part.get("text", "") for part in item["content"]]
        elif kind == "message":
            content += [{"type": "text", "text": "\n\n"}] * bool(content) + item["content"]
        elif kind == "reasoning":
            thoughts += [part["text"] for part in item.get("content") or item.get("summary") or ()]
        elif kind == "function_call":
            calls.append({"name": item["name"], "arguments": item["arguments"]})
        elif kind.endswith("_call") or kind == "program":  # one of the provider's own tools, such as a web search
            calls.append({"name": item.get("name") or kind.removesuffix("_call"), "arguments": _input_of(item)})
        elif kind == "mcp_approval_request":
            calls.append({"name": item["name"], "arguments": item["arguments"]})
        elif not (kind.endswith("_output") or kind in _NOT_SAID):
            raise ConsistencyError(f"The server's reply holds an item of the kind `{kind}`, which cannot be read.")
    has_reasoned = any(item.get("type") == "reasoning" for item in response["output"])
    usage = response.get("usage") or {}
    message = {
        "role": "assistant",
        "content": content,
        "reasoning": "\n\n".join(thoughts),
        "tool_calls": [{"type": "function", "function": call} for call in calls],
    }
    reason = _REASONS.get((response.get("incomplete_details") or {}).get("reason", ""), "stop")
    fields: Any = {
        "model": response.get("model"),
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens_details": usage.get("output_tokens_details") or {"reasoning_tokens": int(has_reasoned)},
        },
    }
    return ChatCompletion.construct(**fields)


def _input_of(call: dict[str, Any]) -> Any:
    if given := call.get("arguments") or call.get("action"):
        return given
    return {name: call[name] for name in ("input", "queries", "code") if name in call}
