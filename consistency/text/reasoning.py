"""Turn a model's raw text into a reply: reasoning set apart, and cut at a stop string."""

import re
from collections.abc import Sequence
from functools import partial

from consistency.errors import redact
from consistency.records.groups import LONGEST_REPLY, Reply, ToolCall

_BLOCKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "reasoning", "thought", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
}
_CHANNEL_MARKS = ("<|channel|>", "<|message|>", "<|end|>", "<|start|>", "<|constrain|>", "<|return|>", "<|call|>")
MARKERS = frozenset([*_BLOCKS, *_BLOCKS.values(), "<|channel>"])
"""Where these are special tokens, they must survive decoding."""

_OPENS, _CLOSES = ("|".join(map(re.escape, each)) for each in (_BLOCKS, _BLOCKS.values()))
# A block opens a line. Further in, a reply is only speaking of the tag.
_BLOCK = re.compile(rf"(?:\A\s*|^)(?:{_OPENS})(.*?)(?:(?:{_CLOSES})\s*|\Z)", re.DOTALL | re.MULTILINE)
_UNOPENED = re.compile(rf"((?:(?!{_OPENS}).)*?)(?:{_CLOSES})\s*", re.DOTALL)
_ANY_MARK = re.compile(f"{_OPENS}|{_CLOSES}")
_CHANNEL = re.compile(
    r"<\|channel\|>(\w*)(?:.*?<\|message\|>(.*?))?(?=<\|(?:end|start|return|call|channel)\|>|\Z)", re.S
)
# The same channels, from a server that dropped their special tokens.
_BARE_CHANNEL = re.compile(r"\s*analysis(?=[A-Z])(.*?)(?:assistantfinal|\Z)|\s*analysis(.*?)assistantfinal", re.DOTALL)


def markers_among(special: Sequence[str]) -> set[str]:
    return set(special) & (MARKERS | set(_CHANNEL_MARKS if _CHANNEL_MARKS[0] in special else ()))


def opens_reasoning(prompt: str) -> bool:
    """Whether a chat template ends the prompt inside a block, so that the model writes only its end.

    A tag before the start of the reply's turn is only part of the question.
    """
    marks = list(_ANY_MARK.finditer(prompt))
    return bool(marks) and marks[-1][0] in _BLOCKS and not re.search(r"(?i)assistant|model", prompt[marks[-1].end() :])


def closing_of(prompt: str) -> str:
    """What must follow a prompt so that a prefill starts the reply itself, and not its reasoning."""
    if prompt.endswith("<|start|>assistant"):
        return "<|channel|>final<|message|>"
    return f"\n{_BLOCKS[_ANY_MARK.findall(prompt)[-1]]}\n\n" if opens_reasoning(prompt[-200:]) else ""


def read_sent(
    raw: str,
    seed: int,
    stop: Sequence[str] = (),
    truncated: bool | None = None,
    calls: Sequence[ToolCall] = (),
    secrets: Sequence[str] = (),
) -> Reply:
    """Read what a server, a function or a data file gave, which may be of any size and may hold a key."""
    if (size := len(raw) + sum(len(call.name) + len(call.arguments) for call in calls)) > LONGEST_REPLY:
        error = (
            f"The reply has {size:,} characters, and at most {LONGEST_REPLY:,} are read. Check that it is the reply "
            "alone, and that the target ends it."
        )
        return Reply(text="", seed=seed, error=error)
    safe = partial(redact, secrets=secrets, in_reply=True)
    safe_calls = [ToolCall(name=safe(call.name), arguments=safe(call.arguments)) for call in calls]
    return read_reply(safe(raw), seed, stop, truncated).but(tool_calls=safe_calls or None)


def read_reply(
    raw: str, seed: int, stop: Sequence[str] = (), truncated: bool | None = None, opened: bool = False
) -> Reply:
    """`truncated` becomes False when a stop string ended the reply. Stop strings do not act inside reasoning."""
    text = raw.encode(errors="replace").decode()  # JSON cannot hold a lone surrogate
    thoughts: list[str] = []
    unopened = None
    if channels := _CHANNEL.findall(text):
        thoughts = [said for name, said in channels if name != "final"]
        text = "".join(said for name, said in channels if name == "final")
    elif bare := _BARE_CHANNEL.match(text):
        thoughts, text = [bare[1] or bare[2] or ""], text[bare.end() :]
    elif _ANY_MARK.search(text) and (unopened := _UNOPENED.match(text)):
        thoughts, text = [unopened[1]], text[unopened.end() :]
    elif opened and not _BLOCK.match(text):
        thoughts, text = [text], ""
    if _ANY_MARK.search(text):
        thoughts, text = thoughts + _BLOCK.findall(text), _BLOCK.sub("", text)
    if ends := [end for string in stop if (end := text.find(string)) >= 0]:
        text, truncated = text[: min(ends)], False
    reasoning = "\n".join(thoughts) if thoughts else None
    return Reply(text=text, seed=seed, reasoning=reasoning, truncated=truncated, unopened=bool(unopened))


def with_unfinished_set_apart(replies: Sequence[Reply]) -> list[Reply]:
    """A server's template is unseen. Where its replies close a block that they never opened, the rest are inside it."""

    def is_plain(reply: Reply) -> bool:
        return reply.reasoning is None and not reply.missing and not reply.refused

    if sum(reply.unopened for reply in replies) <= sum(is_plain(reply) and not reply.truncated for reply in replies):
        return list(replies)
    return [
        reply.but(text="", reasoning=reply.text) if is_plain(reply) and reply.truncated is not False else reply
        for reply in replies
    ]
