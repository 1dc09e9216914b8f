"""Notice a server that drops the start of a long prompt, as Ollama does. Only its count of tokens shows it."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock

from consistency.models.protocol import Request

_SMALLEST_CONTEXT = 128
_LETTERS_PER_TOKEN = 5
"""Few texts have more."""
_NEAR = 16
_PADDING = " and so on" * 20


class CutPrompts:
    def __init__(self) -> None:
        self._lock, self._longest_whole = Lock(), 0

    def is_cut(self, request: Request, tokens: int | None, count_tokens: Callable[[Request], int | None]) -> bool:
        """A count that is low for the text, or lies at a power of two, is only suspect.

        So the request is sent once more, made longer. If the server counts no more tokens, it is not reading all of it.
        """
        letters = sum(len(turn.content) for turn in request.messages)
        if tokens is None or tokens < _SMALLEST_CONTEXT or letters <= 2 * tokens:
            return False
        at_a_limit = (1 << (tokens - 1).bit_length()) - tokens < _NEAR
        if not at_a_limit and letters <= _LETTERS_PER_TOKEN * tokens:
            return False
        with self._lock:
            if letters <= self._longest_whole:
                return False
            counted = count_tokens(_longer(request))
            if counted is None or counted > tokens:
                self._longest_whole = letters + len(_PADDING) // 2
            return counted is not None and counted <= tokens


def _longer(request: Request) -> Request:
    """In its first turn after the system message, which is the first that a server drops."""
    turns = list(request.messages)
    first = next((at for at, turn in enumerate(turns) if turn.role != "system"), 0)
    turns[first] = turns[first].saying(turns[first].content + _PADDING)
    return replace(request, messages=tuple(turns))
