"""Restore what an application's function returns, in the shape in which it came."""

import codecs
import dataclasses
import datetime
import inspect
import json
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from copy import copy
from enum import Enum
from numbers import Number
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from consistency.blinding.restoring import CALL_KEYS, CannotRestore, Restorer

Place = tuple[object, ...]
"""The keys and positions that lead to a part of a message."""

_WITHOUT_TEXT = (Number, Enum, UUID, datetime.date, datetime.timedelta, type(None))
_FRAMED = re.compile(r"(?:data|event):|\{.*\}\n")
_REMEDY = "Wrap the function that gives the reply as text, a message or a stream of those."


def restored(returned: Any, restorer: Restorer) -> Any:
    if restorer.is_idle:
        return returned
    return _mapped(returned, lambda place, part: _restored_part(place, part, restorer))


async def restored_later(pending: Any, restorer: Restorer) -> Any:
    return restored(await pending, restorer)


def _is_a_call(place: Place) -> bool:
    return bool(place) and place[-1] in CALL_KEYS


def _restored_part(place: Place, part: Any, restorer: Restorer) -> Any:
    if isinstance(part, bytes):
        return _restored_part(place, _decoded(codecs.decode, part), restorer).encode()
    if _is_a_call(place) or (isinstance(part, str) and part.startswith("{") and _is_json(part)):
        return restorer.arguments(part)
    if isinstance(part, str):
        return restorer.text(part)
    if inspect.isawaitable(part):
        return restored_later(part, restorer)
    if isinstance(part, AsyncIterator):
        return _async_stream(part, _Stream(restorer))
    if isinstance(part, Iterator):
        return _stream(part, _Stream(restorer))
    raise CannotRestore(f"The fix cannot put the customer's own details back into a {type(part).__name__}. {_REMEDY}")


def _mapped(value: Any, change: Callable[[Place, Any], Any], place: Place = ()) -> Any:
    """Return a copy in which `change` has replaced every text, call and object of an unknown kind."""
    if isinstance(value, _WITHOUT_TEXT):
        return value
    if _is_a_call(place) and isinstance(value, dict):
        return change(place, value)
    if isinstance(value, Mapping):
        return {key: _mapped(inner, change, (*place, key)) for key, inner in value.items()}
    if isinstance(value, list | tuple | set):
        items = [_mapped(inner, change, (*place, at)) for at, inner in enumerate(value)]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, BaseModel):
        changed = {name: new for name, old in value if (new := _mapped(old, change, (*place, name))) != old}
        return value.model_copy(update=changed)
    if dataclasses.is_dataclass(value) or isinstance(value, SimpleNamespace):
        names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else vars(value)
        duplicate = copy(value)
        for name in names:  # a dataclass may be frozen
            object.__setattr__(duplicate, name, _mapped(getattr(value, name), change, (*place, name)))
        return duplicate
    return change(place, value)


def _decoded(decode: Callable[[bytes], str], data: bytes) -> str:
    try:
        return decode(data)
    except UnicodeDecodeError:
        raise CannotRestore(f"The fix cannot read a reply of bytes that are not UTF-8. {_REMEDY}") from None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


class _Stream:
    """A placeholder or a call may be cut in two between pieces, so pieces wait until what they began is whole."""

    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._waiting: list[Any] = []
        self._texts: dict[Place, list[str]] = defaultdict(list)
        self._decoder, self._is_of_bytes = codecs.getincrementaldecoder("utf-8")(), False

    def take(self, piece: Any) -> list[Any]:
        """Return the pieces that can now go out."""
        if isinstance(piece, bytes):
            piece, self._is_of_bytes = _decoded(self._decoder.decode, piece), True
        if isinstance(piece, str) and self._restorer.changes_text and _FRAMED.match(piece):
            raise CannotRestore(f"The fix cannot follow a name through events that are framed already. {_REMEDY}")
        self._waiting.append(piece)
        _mapped(piece, self._noted)
        is_unfinished = any(self._is_unfinished(place, "".join(texts)) for place, texts in self._texts.items())
        return [] if is_unfinished else self.rest()

    def _noted(self, place: Place, part: Any) -> Any:
        if isinstance(part, str):
            self._texts[place].append(part)
        return part

    def _is_unfinished(self, place: Place, text: str) -> bool:
        return bool(text) and not _is_json(text) if _is_a_call(place) else self._restorer.is_unfinished(text)

    def rest(self) -> list[Any]:
        """Return the waiting pieces. Text that was cut in two goes whole into the first of them."""
        joined = {}
        for place, texts in self._texts.items():
            whole = _restored_part(place, "".join(texts), self._restorer)
            apart = [_restored_part(place, text, self._restorer) for text in texts]
            joined[place] = iter(apart if "".join(apart) == whole else [whole, *[""] * len(texts)])

        def change(place: Place, part: Any) -> Any:
            return next(joined[place]) if isinstance(part, str) else _restored_part(place, part, self._restorer)

        pieces = [_mapped(piece, change) for piece in self._waiting]
        self._waiting, self._texts = [], defaultdict(list)
        return [piece.encode() if self._is_of_bytes else piece for piece in pieces]


def _stream(pieces: Iterator[Any], stream: _Stream) -> Iterator[Any]:
    for piece in pieces:
        yield from stream.take(piece)
    yield from stream.rest()


async def _async_stream(pieces: AsyncIterator[Any], stream: _Stream) -> AsyncIterator[Any]:
    async for piece in pieces:
        for ready in stream.take(piece):
            yield ready
    for ready in stream.rest():
        yield ready
