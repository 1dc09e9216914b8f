"""Give up on a call that takes too long. Python cannot stop a thread, so such a call is left to end by itself."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from types import FrameType
from typing import Any, TypeVar
from weakref import finalize

Result = TypeVar("Result")
_Job = tuple[Callable[[], Any], Future[Any]]


class Overdue(BaseException):
    """It is no Exception, so that the `except Exception` of the code that it interrupts lets it through."""


class _Helper:
    """A thread that makes another's calls, for as long as that one keeps it."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[_Job | None] = SimpleQueue()
        threading.Thread(target=_work, args=[self.jobs], daemon=True).start()
        finalize(self, self.jobs.put, None)


def _work(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        call, outcome = job
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)


_OWN = threading.local()


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """It raises Overdue. The call is made in a helper thread, the same for all of the caller's calls."""
    if not hasattr(_OWN, "helper"):
        _OWN.helper = _Helper()
    outcome: Future[Result] = Future()
    _OWN.helper.jobs.put((call, outcome))
    try:
        outcome.exception(seconds)
    except TimeoutError:
        raise Overdue from None
    finally:
        if not outcome.done():  # the helper is still busy with it
            del _OWN.helper
    return outcome.result()


def within_on_this_thread(seconds: float, call: Callable[[], Result]) -> Result:
    """As `within`, for a user's code, which may be tied to the main thread, as an SQLite connection is.

    There an alarm interrupts it, unless the system has none or something else, such as pytest-timeout, has set one.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")):
        return within(seconds, call)
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        return call()

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise Overdue

    earlier = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
