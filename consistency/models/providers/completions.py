"""Read a chat completion, or one message in its shape, into a reply."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice

from consistency.errors import redact
from consistency.records.groups import Reply, ToolCall
from consistency.text.endings import ended_by, is_cut
from consistency.text.reasoning import read_sent


def read_completion(completion: ChatCompletion, seed: int, stop: Sequence[str], secrets: Sequence[str]) -> Reply:
    # Gemini's client gives no choice for a reply with no parts, as when thinking took all its tokens.
    choice = completion.choices[0] if completion.choices else Choice.construct(finish_reason=None, message=None)
    reason = str(choice.finish_reason).lower()
    message = choice.message or ChatCompletionMessage(role="assistant")
    reply = read_message(message, seed, stop, is_cut(reason), secrets)
    reply = ended_by(reason, reply)
    tokens, usage, model = getattr(choice, "token_ids", None), completion.usage, getattr(completion, "model", None)
    sent, received, total = (_count(usage, f"{name}_tokens") for name in ("prompt", "completion", "total"))
    # Gemini's thinking shows only in the total, and is paid for as output.
    unshown = total - sent - (received or 0) if total and sent else 0
    if unshown > 0 or _count(getattr(usage, "completion_tokens_details", None), "reasoning_tokens"):
        reply = reply.but(reasoning=reply.reasoning or "")  # it reasoned, and the server does not show how
    if unshown > 0 and not completion.choices:
        reply = reply.but(truncated=True)
    return reply.but(
        tokens=tokens if isinstance(tokens, list) else None,
        prompt_tokens=sent,
        reply_tokens=(received or 0) + unshown if unshown > 0 else received,
        cached_tokens=_count(getattr(usage, "prompt_tokens_details", None), "cached_tokens") or None,
        source=redact(model, secrets)[:200] if isinstance(model, str) and model else None,
    )


def _count(usage: object, name: str) -> int | None:
    count = getattr(usage, name, None)
    return count if isinstance(count, int) else None


def read_message(
    message: ChatCompletionMessage, seed: int, stop: Sequence[str], truncated: bool | None, secrets: Sequence[str] = ()
) -> Reply:
    parts = list(_parts(message.content, "text"))
    said, refusal, thought = ([text for kind, text in parts if kind == each] for each in ("text", "refusal", "thought"))
    declined = _joined([message.refusal, *refusal])
    field = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    field = field.get("content") if isinstance(field, dict) else field
    functions = [getattr(call, "function", None) for call in message.tool_calls or ()]
    calls = [
        ToolCall.model_construct(name=_joined([each.name]), arguments=_as_json(each.arguments))
        for each in (*functions, message.function_call)
        if each is not None
    ]
    reply = read_sent(_joined(said) or declined, seed, stop, truncated, calls, secrets)
    reasoning = redact(_joined([field, *thought]), secrets, in_reply=True) or reply.reasoning
    return reply.but(reasoning=reasoning, refused=bool(declined) or None)


def _joined(texts: Sequence[object]) -> str:
    return "".join(text for text in texts if isinstance(text, str))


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
