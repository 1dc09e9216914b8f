"""Turn a model's raw text into a reply: reasoning set apart, and cut at a stop string."""

import re
from collections.abc import Sequence

from consistency.records.groups import Reply

# Some chat templates open the block themselves, so the model writes only its end.
_REASONING = re.compile(r"\s*<think>(.*?)(?:</think>\s*|\Z)|(.*?)</think>\s*", re.DOTALL)


def read_reply(raw: str, seed: int, stop: Sequence[str] = (), truncated: bool | None = None) -> Reply:
    """`truncated` becomes False when a stop string ended the reply. Stop strings do not act inside reasoning."""
    text, reasoning = raw.encode(errors="replace").decode(), None  # JSON cannot hold a lone surrogate
    if "think>" in text and (block := _REASONING.match(text)):
        text, reasoning = text[block.end() :], block[1] or block[2] or ""
    if ends := [end for string in stop if (end := text.find(string)) >= 0]:
        text, truncated = text[: min(ends)], False
    return Reply(text=text, seed=seed, reasoning=reasoning, truncated=truncated)
