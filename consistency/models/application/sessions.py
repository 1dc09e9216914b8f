"""The conversations that an application keeps for itself, so that each turn is sent once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx2

from consistency.models.protocol import Request
from consistency.records.hashing import fingerprint


@dataclass
class Session:
    id: Any
    """It is empty until a server that issues ids has given one."""
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)
    turns: int = 0
    """How many of the user's it has been sent."""


def user_turns(request: Request) -> list[str]:
    return [turn.content for turn in request.messages if turn.role == "user"]


class Sessions:
    """Each is known by all that it was sent, and can be taken up once: two ways on from it would hear each other."""

    def __init__(self) -> None:
        self._open: dict[str, Session] = {}

    def keep(self, request: Request, session: Session) -> None:
        self._open[_key(request, user_turns(request))] = session

    def take_up(self, request: Request) -> Session | None:
        """Return the one that has been sent all but the request's last turn."""
        return self._open.pop(_key(request, user_turns(request)[:-1]), None)

    def turns_to_send(self, requests: Sequence[Request]) -> list[int]:
        """Return how many each takes. One with no session to take up is sent from its beginning."""
        left, counts = set(self._open), []
        for request in requests:
            key = _key(request, user_turns(request)[:-1])
            counts.append(1 if key in left else len(user_turns(request)))
            left.discard(key)
        return counts


def _key(request: Request, said: list[str]) -> str:
    system = [turn.content for turn in request.messages if turn.role == "system"]
    return fingerprint(said, system, request.seed, request.profile)


def issued_under(names: Sequence[str], value: Any) -> Any:
    """Return the first value under one of these names, at any depth."""
    if isinstance(value, dict):
        if found := next((value[name] for name in names if isinstance(value.get(name), str | int)), None):
            return found
        value = list(value.values())
    inner = (issued_under(names, part) for part in value) if isinstance(value, list) else ()
    return next(filter(None, inner), None)
