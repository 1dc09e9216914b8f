"""What every target on a server shares: asking side by side, trying again, and when to give up."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from consistency.errors import ConsistencyError
from consistency.models.concurrency import concurrently
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.http import NO_QUOTA
from consistency.records.groups import MOST_MISSING, Reply, Sampling

Result = TypeVar("Result")
LONGEST_MESSAGE = 500
_LONGEST_WAIT, _LONGEST_ASKED_WAIT = 30, 120
_FILTER = re.compile(
    r"content[_ ]?(?:filter|policy|management)|invalid_prompt|responsibleai|moderation|flagged|guardrail"
    r"|prohibited_content|data_inspection_failed",
    re.IGNORECASE,
)
_OF_A_SETTING = re.compile(
    r"unknown (?:name|field|parameter|argument)|unrecogni[sz]ed|extra inputs|invalid (?:value|type|json|enum)"
    r"|validation ?(?:error|exception)|unexpected keyword|not a valid|guardrail ?(?:identifier|version|config)",
    re.IGNORECASE,
)


@dataclass
class Rejection(Exception):
    """A request that failed, after any retries."""

    status: int | None
    """None where no answer came."""
    said: str
    """Its message."""
    body: str = ""
    retry_after: float = 0
    """The seconds that the server asked to wait."""


def is_passing(status: int | None) -> bool:
    """Whether a failure may be gone at the next try."""
    return status is None or status in (408, 409, 429) or status >= 500


def is_filtered(rejection: Rejection) -> bool:
    """A mistyped setting for moderation or guardrails is rejected in much the same words."""
    if rejection.status not in (400, 403, 422, 451):
        return False
    return bool(_FILTER.search(f"{rejection.said} {rejection.body}")) and not _OF_A_SETTING.search(rejection.said)


def seconds_in(retry_after: object) -> float:
    """A Retry-After header may also hold a date, or be absent."""
    with suppress(ValueError):
        return max(0.0, float(str(retry_after)))
    return 0.0


def retried(call: Callable[[], Result], retries: int) -> Result:
    """It calls again after a `Rejection` that may pass."""
    for tried in range(retries):
        try:
            return call()
        except Rejection as rejection:
            if not is_passing(rejection.status) or NO_QUOTA in rejection.body:
                raise
            time.sleep(min(_LONGEST_ASKED_WAIT, rejection.retry_after) or min(_LONGEST_WAIT, 0.5 * 2**tried))
    return call()


class RemoteModel(ABC):
    fingerprinted = False

    def __init__(self, options: ModelOptions, place: str) -> None:
        """`place` is what messages call the server."""
        self._options, self._place = options, place
        self._reached = False
        self._fatal: str | None = None

    @abstractmethod
    def _ask(self, request: Request, sampling: Sampling) -> Reply:
        """A failure that may pass is a reply with an error. Any other is raised."""

    @property
    def can_prefill(self) -> bool:
        return False

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        return []

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        if sampling.prefill and not self.can_prefill:
            raise ConsistencyError(
                "Only a vLLM server can be given a `prefill`. Say in the suite how to ask without one, such as "
                '`without_prefill: {instruction: "Reply with the letter only.", max_tokens: 16}`.'
            )
        if self._fatal:
            raise ConsistencyError(self._fatal)
        start = 0
        if not self._reached:  # one request alone, so that a wrong key, name or address costs one call
            if (reply := self._ask(requests[0], sampling)).failed:
                self._fatal = self._gave_up(str(reply.error))
                raise ConsistencyError(self._fatal)
            self._reached, start = True, 1
            yield 0, reply
        failed, ask = 0, partial(self._ask, sampling=sampling)
        for index, reply in concurrently(ask, requests[start:], self._options.concurrency):
            failed += reply.failed
            # A resumed run has few requests left, and one more failure among them decides nothing.
            if failed > max(MOST_MISSING * len(requests), self._options.concurrency):
                raise ConsistencyError(self._gave_up(f"{failed} requests failed, the last with: {reply.error}"))
            yield start + index, reply

    def _gave_up(self, cause: str) -> str:
        return (
            f"No reply from {self._place} after {self._options.retries} retries. {cause}\nCheck the server, or "
            "change --consistency-retries, -timeout or -concurrency. The next run asks only for what is missing."
        )
