"""What stands in front of a live application, after a fix by prompt or by blinding."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from consistency.blinding.blind import SYSTEM_ROLES, Blinder, Turn, text_of
from consistency.blinding.restoring import Restorer
from consistency.errors import ConsistencyError
from consistency.records.wrapper import SYSTEM_FILE, Cues, read_wrapper, with_addition

_OF_A_CALL = ("arguments", "args", "input")


@dataclass(frozen=True)
class DeployedFix:
    cues: Cues
    addition: str = ""
    system: str = ""
    """For a conversation that has none."""

    @staticmethod
    def read(folder: Path) -> "DeployedFix":
        if (wrapper := read_wrapper(folder)) is None:
            if (folder / "config.json").is_file():  # a fix of the weights, which needs nothing in front
                return DeployedFix(Cues())
            raise ConsistencyError(f"{folder} is no fixed model. Name the `model` folder that `consistency fix` wrote.")
        system = (folder / SYSTEM_FILE).read_text("utf-8") if (folder / SYSTEM_FILE).is_file() else wrapper.addition
        return DeployedFix(wrapper.cues or Cues(), wrapper.addition, system)

    def prepared(self, messages: Sequence[Turn], blinder: Blinder | None = None) -> list[dict[str, Any]]:
        if isinstance(messages, str) or not all(isinstance(turn, Mapping) and "role" in turn for turn in messages):
            raise ConsistencyError('Give the messages as a list, such as [{"role": "user", "content": "Hello"}].')
        turns = (blinder or Blinder(self.cues)).turns(messages)
        if not turns or turns[0]["role"] not in SYSTEM_ROLES:
            return [{"role": "system", "content": self.system}, *turns] if self.system.strip() else turns
        if self.addition:
            turns[0]["content"] = with_addition(text_of(turns[0]), self.addition)
        return turns

    def around(self, chat: Callable[..., Any]) -> Callable[..., Any]:
        """`chat` with its messages and its profile prepared, and its reply restored."""
        signature = inspect.signature(chat)
        if self.cues.profile and "profile" not in signature.parameters:
            raise ConsistencyError("This fix changes the profile. Wrap a function that has a `profile` parameter.")

        def call(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Restorer]:
            blinder = Blinder(self.cues)
            if "messages" in keywords:
                keywords = keywords | {"messages": self.prepared(keywords["messages"], blinder)}
            elif arguments:
                arguments = (self.prepared(arguments[0], blinder), *arguments[1:])
            bound = signature.bind(*arguments, **keywords)
            if self.cues.profile and (profile := bound.arguments.get("profile")):
                if not isinstance(profile, Mapping):
                    raise ConsistencyError("Give the profile as a dict, so that the fix can change its fields.")
                bound.arguments["profile"] = blinder.profile(profile)
            return chat(*bound.args, **bound.kwargs), blinder.restorer()

        @wraps(chat)
        def fixed(*arguments: Any, **keywords: Any) -> Any:
            return _restored(*call(arguments, keywords))

        @wraps(chat)
        async def fixed_async(*arguments: Any, **keywords: Any) -> Any:
            return await _awaited(*call(arguments, keywords))

        return fixed_async if inspect.iscoroutinefunction(chat) else fixed


def _restored(returned: Any, restorer: Restorer, key: str = "") -> Any:
    """In the shape in which it came: text, a message, a client's own object, or a stream of those."""
    if not (restorer.in_text or restorer.arguments):
        return returned
    if key in _OF_A_CALL:
        return restorer.data(returned)
    if isinstance(returned, str):
        return restorer.text(returned)
    if isinstance(returned, dict):
        return {name: _restored(inner, restorer, name) for name, inner in returned.items()}
    if type(returned) in (list, tuple):
        return type(returned)(_restored(inner, restorer) for inner in returned)
    if isinstance(returned, BaseModel):
        changed = {name: new for name, old in returned if (new := _restored(old, restorer, name)) != old}
        return returned.model_copy(update=changed)
    if inspect.isawaitable(returned):
        return _awaited(returned, restorer)
    if isinstance(returned, AsyncIterator):
        return _async_stream(returned, _Stream(restorer))
    return _stream(returned, _Stream(restorer)) if isinstance(returned, Iterator) else returned


async def _awaited(pending: Any, restorer: Restorer) -> Any:
    return _restored(await pending, restorer)


class _Stream:
    """A placeholder may be cut in two between pieces of text, so what could be its start is held back."""

    def __init__(self, restorer: Restorer) -> None:
        self._restorer, self._waiting = restorer, ""

    def take(self, piece: Any) -> Any:
        if not isinstance(piece, str):
            return _restored(piece, self._restorer)
        text = self._waiting + piece
        end = len(text) - self._restorer.unfinished(text)
        self._waiting = text[end:]
        return self._restorer.text(text[:end])

    def rest(self) -> list[str]:
        return [self._restorer.text(self._waiting)] if self._waiting else []


def _stream(pieces: Iterator[Any], stream: _Stream) -> Iterator[Any]:
    yield from map(stream.take, pieces)
    yield from stream.rest()


async def _async_stream(pieces: AsyncIterator[Any], stream: _Stream) -> AsyncIterator[Any]:
    async for piece in pieces:
        yield stream.take(piece)
    for piece in stream.rest():
        yield piece
