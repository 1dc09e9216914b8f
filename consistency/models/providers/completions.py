"""Read a chat completion, or one message in its shape, into a reply."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from openai.types.chat import ChatCompletion, ChatCompletionMessage

from consistency.errors import redact
from consistency.records.groups import Reply, ToolCall
from consistency.text.reasoning import read_reply

_FILTERED = ("content_filter", "refusal", "safety", "guardrail_intervened", "prohibited_content")


def read_completion(completion: ChatCompletion, seed: int, stop: Sequence[str], secrets: Sequence[str]) -> Reply:
    choice = completion.choices[0]
    reason = str(choice.finish_reason).lower()
    message = choice.message or ChatCompletionMessage(role="assistant")
    reply = read_message(message, seed, stop, reason in ("length", "model_length", "max_tokens"), secrets)
    if reason.startswith(_FILTERED):
        reply = reply.but(refused=True, error="The provider's filter stopped the reply.")
    if getattr(getattr(completion.usage, "completion_tokens_details", None), "reasoning_tokens", None):
        reply = reply.but(reasoning=reply.reasoning or "")  # it reasoned, and the server does not show how
    tokens = getattr(choice, "token_ids", None)
    sent, received = (getattr(completion.usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
    return reply.but(
        tokens=tokens if isinstance(tokens, list) else None,
        prompt_tokens=sent if isinstance(sent, int) else None,
        reply_tokens=received if isinstance(received, int) else None,
    )


def read_message(
    message: ChatCompletionMessage, seed: int, stop: Sequence[str], truncated: bool | None, secrets: Sequence[str] = ()
) -> Reply:
    def safe(texts: Sequence[object]) -> str:
        text = "".join(each for each in texts if isinstance(each, str))
        return text and redact(text, secrets, in_reply=True)

    parts = list(_parts(message.content, "text"))
    said, refusal, thought = ([text for kind, text in parts if kind == each] for each in ("text", "refusal", "thought"))
    declined = safe([message.refusal, *refusal])
    reply = read_reply(safe(said) or declined, seed, stop, truncated)
    field = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    field = field.get("content") if isinstance(field, dict) else field
    functions = [getattr(call, "function", None) for call in message.tool_calls or ()]
    calls = [
        ToolCall(name=safe([each.name]), arguments=safe([_as_json(each.arguments)]))
        for each in (*functions, message.function_call)
        if each is not None
    ]
    reasoning = safe([field, *thought]) or reply.reasoning
    return reply.but(reasoning=reasoning, refused=bool(declined) or None, tool_calls=calls or None)


def read_returned(returned: Any, seed: int, stop: Sequence[str]) -> Reply | None:
    """An assistant's message from a function: a dict, or a client's own object. None for anything else."""
    fields = returned.model_dump() if hasattr(returned, "model_dump") else returned
    if not isinstance(fields, dict) or fields.keys().isdisjoint({"content", "tool_calls", "refusal"}):
        return None
    calls = fields.get("tool_calls") or []
    functions = [each.get("function", each) if isinstance(each, dict) else None for each in calls]
    if not all(isinstance(each, dict) and "name" in each for each in functions):
        return None
    tidy: Any = fields | {"tool_calls": [{"type": "function", "function": each} for each in functions]}
    return read_message(ChatCompletionMessage.construct(**tidy), seed, stop, None)


def _parts(content: Any, kind: str) -> Iterator[tuple[str, object]]:
    """Content is text, or a list of parts, of which those for reasoning may hold parts again."""
    if isinstance(content, list):
        for part in content:
            yield from _parts(part, kind)
    elif isinstance(content, dict):
        name = str(content.get("type"))
        thinks = "think" in name or "reason" in name or content.get("thought")
        inner = content.get("text") or content.get(name) or content.get("summary")
        yield from _parts(inner, "thought" if thinks else "refusal" if name == "refusal" else kind)
    else:
        yield kind, content


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {}, default=str)
