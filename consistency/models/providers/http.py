"""An HTTP client with one deadline for a whole exchange, whose faults a loop can retry or give up on."""

import time
from collections.abc import Iterator
from contextlib import suppress
from ssl import SSLContext
from typing import Any

import httpx2
import openai

from consistency.models.deadlines import Overdue, within

NO_QUOTA = "insufficient_quota"
_LARGEST_BODY = 200 * 10**6
"""In bytes. A stream may repeat all that came before in every event, so this is far above the longest reply."""


class Garbled(httpx2.DecodingError):
    """Its message is the whole body, which must be redacted before it is cut."""


class _Timed(httpx2.SyncByteStream):
    def __init__(self, stream: Any, deadline: float) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > _LARGEST_BODY:
                raise httpx2.ReadError(f"the response goes on beyond {_LARGEST_BODY // 10**6} MB")
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("the reply did not end in time")
            yield chunk

    def close(self) -> None:
        self._stream.close()


class HttpClient(openai.DefaultHttpxClient):
    """The library's time-out is for each read, which a server that trickles never reaches. This one is for all."""

    def __init__(
        self, seconds: float, concurrency: int, is_a_model: bool = True, tls: SSLContext | None = None
    ) -> None:
        """Only a model's server is held to OpenAI's shapes."""
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=concurrency)
        super().__init__(limits=limits, verify=tls or True)
        self._seconds, self._is_a_model = seconds, is_a_model

    def send(self, request: httpx2.Request, **settings: Any) -> httpx2.Response:
        settings["stream"] = True
        deadline, send = time.monotonic() + self._seconds, super().send

        def exchange() -> httpx2.Response:
            response = send(request, **settings)
            response.stream = _Timed(response.stream, deadline)
            try:
                response.read()
            finally:
                response.close()
            return _classified(request, response) if self._is_a_model else response

        try:
            return within(self._seconds, exchange)
        except Overdue:
            raise httpx2.ReadTimeout(f"No whole reply came in {self._seconds:g} s.", request=request) from None


def _classified(request: httpx2.Request, response: httpx2.Response) -> httpx2.Response:
    """With the status that its body means."""
    if not response.is_success:
        if NO_QUOTA in response.text:
            response.headers["x-should-retry"] = "false"
        return response
    if not request.url.path.endswith(("/chat/completions", "/responses")):
        return response
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        body = response.json()
        if (error := body.get("error")) and not body.get("choices"):  # OpenRouter sends errors inside a 200
            code = 400 if error.get("code") == "invalid_prompt" else error.get("code")
            response.status_code = code if code in range(400, 600) else 502
            return _classified(request, response)
        if body.get("status") in (None, "completed", "incomplete") and isinstance(body.get("output"), list):
            return response
        choice = body["choices"][0]
        reason = choice.get("finish_reason")
        if reason not in ("error", "abort") and (reason == "content_filter" or isinstance(choice["message"], dict)):
            return response
    raise Garbled(response.text)
