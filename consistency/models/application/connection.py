"""One exchange with an application: its credentials, and whether what came back is a whole answer."""

import inspect
import json
import ssl
import threading
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from consistency.errors import USER_FAULTS, ConsistencyError, redact, user_traceback
from consistency.models.application.description import Description
from consistency.models.application.events import DONE, Event, any_meets, events_of
from consistency.models.application.protocols import Protocol, protocols, recognised
from consistency.models.concurrency import wait
from consistency.models.options import ModelOptions
from consistency.models.providers.function import find_function
from consistency.models.providers.http import HttpClient
from consistency.models.providers.remote import Rejection, seconds_in

_FAILED = "error || errors || type == 'error' || event == 'error'"
_ENDING = 4
"""In events. To try every protocol on each of a long stream's would take longer than to read the reply."""


class Answer(NamedTuple):
    events: Sequence[Event]
    protocol: Protocol
    is_refused: bool


class Connection:
    def __init__(self, description: Description, folder: Path, options: ModelOptions) -> None:
        self._description, self._keys, self._timeout = description, description.keys, options.timeout
        self.secrets = description.secrets
        """They grow with every token that `auth` gives."""
        self._client = HttpClient(options.timeout, options.concurrency, is_a_model=False, tls=self._tls(folder))
        auth = self._keys.auth
        self._sign_in = find_function(auth.removeprefix("python:"), "`auth`")[0] if auth else None
        self._credentials: Mapping[str, str] | None = None
        self._signing_in = threading.Lock()
        self._ends_with_done = False

    def _tls(self, folder: Path) -> ssl.SSLContext | None:
        if not self._keys.cert:
            return None
        context = httpx2.create_ssl_context()
        try:
            context.load_cert_chain(folder / self._keys.cert, password="")
        except OSError as error:
            cause = "it is not a certificate with its key" if isinstance(error, ssl.SSLError) else error.strerror
            remedy = "Give one PEM file that holds both, with no passphrase."
            raise self._description.source.error(
                ("cert",), f"cannot use {self._keys.cert}: {cause}. {remedy}"
            ) from None
        return context

    def exchange(self, values: Mapping[str, Any], cookies: httpx2.Cookies) -> Answer:
        """Send one request, and raise a `Rejection` unless it was answered in full or refused."""
        credentials = self._signed_in(expired=None)
        response = self._send(values, credentials, cookies)
        if response.status_code == 401 and self._sign_in:
            response = self._send(values, self._signed_in(expired=credentials), cookies)
        if response.is_success:
            return self._checked(events_of(response))
        if self._keys.refused and any_meets(self._keys.refused, events := events_of(response)):
            return Answer(events, Protocol(), is_refused=True)
        pause = seconds_in(response.headers.get("retry-after"))
        raise Rejection(response.status_code, response.text or response.reason_phrase, response.text, pause)

    def _signed_in(self, expired: Mapping[str, str] | None) -> Mapping[str, str]:
        """Of the requests that meet one expired token, only the first asks for another."""
        if self._sign_in is None:
            return {}
        with self._signing_in:
            if self._credentials is None or self._credentials is expired:
                try:
                    given = self._sign_in()
                    given = wait(given) if inspect.isawaitable(given) else given
                except USER_FAULTS as fault:
                    raise ConsistencyError(redact(f"`auth` failed:\n{user_traceback(fault)}", self.secrets)) from None
                if not isinstance(given, Mapping) or not all(_is_a_header(*pair) for pair in given.items()):
                    raise self._description.source.error(
                        ("auth",), 'it did not return headers. Return a dict such as {"Authorization": "Bearer ..."}.'
                    )
                self._credentials = dict(given)
                self.secrets += [piece for value in given.values() for piece in (value, *value.split()[-1:]) if piece]
            return self._credentials

    def _send(
        self, values: Mapping[str, Any], credentials: Mapping[str, str], cookies: httpx2.Cookies
    ) -> httpx2.Response:
        request = self._description.request(values)
        request.headers.update(credentials)
        cookies.set_cookie_header(request)
        request.extensions["timeout"] = httpx2.Timeout(self._timeout).as_dict()
        try:  # a redirect is not followed, since it could take the secrets to another host
            response = self._client.send(request, follow_redirects=False)
        except httpx2.HTTPError as error:
            raise Rejection(None, str(error) or type(error).__name__) from None
        cookies.extract_cookies(response)
        return response

    def _checked(self, events: list[Event]) -> Answer:
        """At a stream's end, any protocol's word for a failure or a block counts, whichever the file names."""
        keys = self._keys
        protocol = protocols()[keys.protocol] if keys.protocol else recognised(events)

        def first_that_is(state: str, *conditions: str | None) -> Event | None:
            of_others = [known.keys.get(state) for known in protocols().values()]
            anywhere = (event for event in events if any(map(event.meets, conditions)))
            at_the_end = (event for event in events[-_ENDING:] if any(map(event.meets, of_others)))
            return next(chain(anywhere, at_the_end), None)

        if first_that_is("refused", keys.refused):
            return Answer(events, protocol, is_refused=True)
        if failure := first_that_is("failed", keys.failed, _FAILED):
            raise Rejection(None, f"The application sent an error: {json.dumps(failure.data)}")
        if all(event.data == "" for event in events):
            raise Rejection(None, "The application sent an empty body.")
        has_done, done = events[-1].data == DONE, keys.done or protocol.keys.get("done")
        self._ends_with_done |= has_done
        # What ended one stream must end them all, where nothing else is known.
        if not any_meets(done, events) if done else self._ends_with_done and not has_done and len(events) > 1:
            raise Rejection(None, "The stream stopped before its last event.")
        return Answer(events, protocol, is_refused=False)


def _is_a_header(name: object, value: object) -> bool:
    return isinstance(name, str) and isinstance(value, str) and value.isascii() and value.isprintable()
