"""A logged turn in OpenAI's shape, from that of ShareGPT, OpenTelemetry, LangChain, Anthropic, Gemini and others."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Turn = dict[str, Any]

_SPEAKERS = {
    "user": "user human customer client lead contact visitor end-user enduser caller requester prompter inbound",
    "assistant": "assistant ai gpt chatgpt bot chatbot model agent admin operator support staff outbound",
    "system": "system developer",
    "tool": "tool function observation function-response",
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in names.split()} | {"function-call": "assistant"}
_ROLES |= {"incoming": "user", "outgoing": "assistant"}
_ROLE_KEYS = ("role", "from", "speaker", "sender", "author", "author_type", "type")
_TEXT_KEYS = ("content", "parts", "value", "text", "message", "body", "refusal")
_CALLS, _RESULTS = ("tool_call", "tool_use", "function_call"), ("tool_call_response", "tool_result")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
_UNSAID = (*_THOUGHTS, "step-start", "source-url", "source-document")
_OF_PYDANTIC_AI = {"thinking": "thinking", "text": "text", "user-prompt": "text", "system-prompt": "system"}
_MOST_DECODINGS, _LONGEST_LITERAL = 3, 1_000_000


class NoConversation(Exception):
    """Its message says what was found in place of one."""


def decoded(cell: Any) -> Any:
    """An export puts JSON in a cell, sometimes encoded twice. pandas writes Python's own notation there."""
    for _ in range(_MOST_DECODINGS):
        if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{", '"[', '"{'))):
            break
        try:
            cell = json.loads(cell, strict=False)
        except (ValueError, RecursionError):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return ast.literal_eval(cell.strip()) if len(cell) <= _LONGEST_LITERAL else cell
            break
    return cell


def role_named(name: Any) -> str | None:
    """Such as "Customer", "end_user" or LangChain's "AIMessageChunk"."""
    if isinstance(name, dict):
        name = name.get("role") or name.get("type")
    if not isinstance(name, str):
        return None
    plain = name.strip().lower().removesuffix("chunk").removesuffix("message")
    return _ROLES.get(plain.replace("_", "-").replace(" ", "-"))


def _unwrapped(logged: Turn) -> Turn:
    """LangChain keeps a message's fields under `kwargs` or `data`, and its class in `id`.

    In OpenAI's Responses API a call and its result are items of their own, with no role.
    """
    if logged.get("type") == "function_call" and "role" not in logged:
        return {"role": "assistant", "tool_calls": [logged | {"id": logged.get("call_id")}]}
    if logged.get("type") == "function_call_output":
        return {"role": "tool", "tool_call_id": logged.get("call_id"), "content": logged.get("output")}
    if logged.get("kind") in ("request", "response") and "parts" in logged:  # Pydantic AI's
        return {"role": "user" if logged["kind"] == "request" else "assistant", "parts": logged["parts"]}
    if "message.role" in logged:  # OpenInference's
        return {name.removeprefix("message."): value for name, value in logged.items()}
    inner = logged.get("kwargs") or logged.get("data")
    if not (isinstance(inner, dict) and "content" in inner):
        return logged
    kind = logged["id"][-1] if isinstance(logged.get("id"), list) and logged["id"] else logged.get("type")
    return inner | {"type": kind}


def is_a_turn(logged: Any) -> bool:
    if not isinstance(logged, dict):
        return False
    fields = _unwrapped(logged)
    says_something = any(key in fields for key in (*_TEXT_KEYS, "tool_calls", "live"))
    return says_something and any(role_named(fields.get(key)) for key in _ROLE_KEYS)


def turns_of(logged: Any) -> Iterator[Turn]:
    """Tools' results may be parts of a logged turn, and are turns of their own here. Other fields are left out."""
    if isinstance(logged, dict) and logged.get("type") in _THOUGHTS:
        return
    if not is_a_turn(logged):
        named = [str(logged[key])[:40] for key in _ROLE_KEYS if key in logged] if isinstance(logged, dict) else []
        raise NoConversation(f"its `role` is `{named[0]}`, or it has no `content`" if named else "it has no `role`")
    fields = _unwrapped(logged)
    role = next(role for key in _ROLE_KEYS if (role := role_named(fields.get(key))))
    content = next((fields[key] for key in _TEXT_KEYS if fields.get(key) is not None), "")
    if fields.get("from") == "function_call":  # ShareGPT's
        content, fields = "", {"tool_calls": [decoded(content)]}
    texts, calls, results = [], [], []
    for part in (plain for typed in _parts(content, role) for plain in _in_common_shape(typed)):
        kind = part.get("type") if isinstance(part, dict) else None
        if kind in _CALLS:
            calls.append(part)
        elif kind in _RESULTS:
            results.append(_result(part))
        elif kind == "system":
            yield {"role": "system", "content": _text_of(part)}
        elif kind not in _UNSAID:
            texts.append(_text_of(part))
    if role != "assistant":
        yield from results
    if texts == [] and results and not calls:
        return
    turn: Turn = {"role": role, "content": "".join(texts)}
    turn |= {key: fields[key] for key in ("tool_call_id", "name", "live") if fields.get(key)}
    calls = _calls_beside(fields) or calls
    yield turn | ({"tool_calls": list(map(_call, calls))} if calls else {})
    if role == "assistant":
        yield from results


def _in_common_shape(part: Any) -> list[Any]:
    """Return a part of Gemini's, Pydantic AI's or Vercel's with a `type` as the others have. Vercel's may be two."""
    if not isinstance(part, dict):
        return [part]
    if call := part.get("functionCall") or part.get("function_call"):
        return [call | {"type": "tool_call"}]
    if result := part.get("functionResponse") or part.get("function_response"):
        return [result | {"type": "tool_result"}]
    if kind := part.get("part_kind"):
        named = {"name": part.get("tool_name"), "id": part.get("tool_call_id")}
        is_a_result = "return" in kind or (kind == "retry-prompt" and part.get("tool_name"))
        plain = "tool_call" if kind.endswith("call") else "tool_result" if is_a_result else None
        return [part | named | {"type": plain or _OF_PYDANTIC_AI.get(kind, "text")}]
    if "toolCallId" in part and "state" in part:
        named = {"name": part.get("toolName") or part["type"].removeprefix("tool-"), "id": part["toolCallId"]}
        result = named | {"type": "tool_result", "result": part.get("output", part.get("errorText", ""))}
        return [named | {"type": "tool_call", "input": part.get("input")}, result]
    return [] if part.get("thought") else [part]


def _calls_beside(fields: Turn) -> list[Any]:
    more = fields.get("additional_kwargs")
    holders = [fields, more] if isinstance(more, dict) else [fields]
    calls = decoded(next((own[key] for own in holders for key in ("tool_calls", "function_call") if own.get(key)), []))
    return calls if isinstance(calls, list) else [calls]


def _parts(content: Any, role: str) -> list[Any]:
    if isinstance(content, dict) and "parts" in content:
        content = content["parts"]
    if isinstance(content, list) and (role != "tool" or all(isinstance(x, dict) and "type" in x for x in content)):
        return content
    return [content if role != "tool" or isinstance(content, str) else json.dumps(content)]


def _text_of(part: Any) -> str:
    text = part.get("text", part.get("content", part.get("refusal"))) if isinstance(part, dict) else part
    if not isinstance(text, str | int | float) or (isinstance(part, dict) and part.get("type") == "blob"):
        kind = part.get("type") if isinstance(part, dict) else None
        raise NoConversation(f"it has a part of the kind `{kind or 'unknown'}`, and only text can be sent")
    return str(text)


def _call(call: Any) -> Turn:
    function = call.get("function", call) if isinstance(call, dict) else None
    if isinstance(function, str):  # Inspect's
        function = call | {"name": function}
    if not isinstance(function, dict) or "name" not in function:
        raise NoConversation("it has a tool call with no `name`")
    arguments: Any = next((function[key] for key in ("arguments", "args", "input") if function.get(key)), {})
    return {"function": {"name": function["name"], "arguments": arguments}} | (
        {"id": call["id"]} if call.get("id") else {}
    )


def _result(part: Turn) -> Turn:
    result = next((part[key] for key in ("response", "result", "content") if key in part), "")
    turn = {"role": "tool", "content": result if isinstance(result, str) else json.dumps(result)}
    return turn | ({"tool_call_id": named} if (named := part.get("tool_use_id") or part.get("id")) else {})
