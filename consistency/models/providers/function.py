"""`python:MODULE:FUNCTION`: the user's own application as a model."""

import asyncio
import importlib
import inspect
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

from consistency.errors import USER_FAULTS, ConsistencyError, suggest, user_traceback
from consistency.models.concurrency import concurrently, wait
from consistency.models.deadlines import Overdue, within_on_this_thread
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.project import ProjectFiles, watch_files
from consistency.records.groups import MOST_MISSING, Reply, Sampling
from consistency.records.hashing import file_with_hash, fingerprint
from consistency.records.profiles import nested
from consistency.records.run import ModelRecord
from consistency.text.reasoning import read_sent

_OFFERED = ("seed", "temperature", "max_tokens", "tools")
_MISTAKES = (
    AssertionError,
    AttributeError,
    ImportError,
    LookupError,
    NameError,
    TypeError,
    ValueError,
    ArithmeticError,
)
_LONGEST_PAUSE = 30


class FunctionModel:
    reports_truncation = can_prefill = fingerprinted = False

    def __init__(self, function: Callable[..., object], spec: str, options: ModelOptions, source: str = "") -> None:
        """`source` and `files` tell versions of the function apart, so that a resumed run does not mix them."""
        package = sys.modules.get(str(getattr(function, "__module__", "")).partition(".")[0])
        self.files = ProjectFiles([Path.cwd(), *map(Path, getattr(package, "__path__", ()))])
        self._function, self._spec, self._options = function, spec, options
        self._source, self._retries = _source_of(function), options.retries
        self.identity = fingerprint(spec, source)
        signature = inspect.signature(function)
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
        self._declared = [name for name in _OFFERED if takes_all or name in signature.parameters]
        # Only by name, since a function may hand all its other keywords on to a provider's client.
        self._takes_profile = "profile" in signature.parameters
        given = dict.fromkeys([*self._declared, *["profile"] * self._takes_profile])
        self._needs_tools = getattr(signature.parameters.get("tools"), "default", None) is inspect.Parameter.empty
        self._needs_profile = getattr(signature.parameters.get("profile"), "default", None) is inspect.Parameter.empty
        keyword = signature.parameters.get("messages")
        self._by_keyword = keyword is not None and keyword.kind is not keyword.POSITIONAL_ONLY
        try:
            signature.bind(messages=[], **given) if self._by_keyword else signature.bind([], **given)
        except TypeError as error:
            raise ConsistencyError(
                f"{spec} cannot be called ({error}). It must take `messages`, and may take {', '.join(_OFFERED)} "
                "and profile."
            ) from None

    @classmethod
    def of(cls, function: Callable[..., object], options: ModelOptions) -> "FunctionModel":
        """Named without its repr, which for a partial would put its arguments, perhaps a key, in the record."""
        return cls(function, f"python:{_name_of(function)}", options)

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=self._spec, backend="python")

    def takes(self, profile_field: str) -> bool:
        return self._takes_profile

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        notes = {
            "A function is not given `prefill`. Say how to ask instead, in `without_prefill`.": sampling.prefill,
            "A function is not given `top_p`, so that setting had no effect.": sampling.top_p < 1,
        }
        return [note for note, applies in notes.items() if applies]

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        overdue = 0
        for index, reply in concurrently(partial(self._reply, sampling=sampling), requests, self._options.concurrency):
            overdue += reply.error == self._too_slow
            if overdue > max(MOST_MISSING * len(requests), self._options.concurrency):
                raise ConsistencyError(f"{self._too_slow} That happened {overdue} times, so the run was stopped.")
            yield index, reply.but(source=self._source)

    @property
    def _too_slow(self) -> str:
        return f"{self._spec} did not return in {self._options.timeout:g} s. Mend it, or raise --consistency-timeout."

    def _reply(self, request: Request, sampling: Sampling) -> Reply:
        """A call that fails is tried again. Once that has been in vain, no other is, until one succeeds."""
        for tried in count():
            try:
                raw = within_on_this_thread(self._options.timeout, partial(self._call, request, sampling))
            except Overdue:
                error, pause = self._too_slow, 0.0
            except (*USER_FAULTS, asyncio.CancelledError) as fault:
                error, pause = user_traceback(fault), _first_pause(fault)
            else:
                self._retries = self._options.retries
                return self._read(raw, request, sampling)
            if tried >= self._retries or pause == inf:
                break
            time.sleep(min(_LONGEST_PAUSE, pause * 2**tried))
        self._retries = 0
        return Reply(text="", seed=request.seed, error=error)

    def _call(self, request: Request, sampling: Sampling) -> object:
        offered = {"seed": request.seed, "temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
        given: dict[str, object] = {name: offered[name] for name in self._declared if name in offered}
        if "tools" in self._declared and (sampling.tools or self._needs_tools):
            given["tools"] = deepcopy(list(sampling.tools))
        if self._takes_profile and (request.profile or self._needs_profile):
            given["profile"] = nested(deepcopy(request.profile))
        messages = [message.model_dump(mode="json") for message in request.messages]
        raw = self._function(messages=messages, **given) if self._by_keyword else self._function(messages, **given)
        return wait(raw) if inspect.isawaitable(raw) else raw

    def _read(self, raw: object, request: Request, sampling: Sampling) -> Reply:
        if isinstance(raw, str):
            return read_sent(raw, request.seed, sampling.stop)
        from consistency.models.providers.returned import UnknownShape, read_returned

        try:
            return read_returned(raw, request.seed, sampling.stop)
        except UnknownShape as shape:
            fault = f"{self._spec} returned {shape}. Return the reply's text, or a message in OpenAI's shape."
            return Reply(text="", seed=request.seed, error=fault)


def _first_pause(fault: BaseException) -> float:
    """In seconds. It is long for a service that is busy or away, and endless for a mistake that no retry mends."""
    status = getattr(fault, "status_code", None)
    if isinstance(status, int):
        return 0.5 if status in (408, 409, 429) or status >= 500 else inf
    if any(re.search("Timeout|Connect|RateLimit", kind.__name__) for kind in type(fault).__mro__):
        return 0.5
    return inf if isinstance(fault, _MISTAKES) or not isinstance(fault, Exception) else 0.002


def _innermost(function: Any) -> Any:
    """The user's own function or class, behind any partial or decorator."""
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    return function if hasattr(function, "__qualname__") else type(function)


def _name_of(function: Callable[..., object]) -> str:
    own = _innermost(function)
    return f"{own.__module__}:{own.__qualname__.rpartition('<locals>.')[2]}"


def _source_of(function: Callable[..., object]) -> str:
    path = Path(getattr(sys.modules.get(_innermost(function).__module__), "__file__", None) or "")
    name = _name_of(function)
    return f"{name.partition(':')[2]} in {file_with_hash(path)}" if path.is_file() else name


def import_function(target: str, options: ModelOptions) -> FunctionModel:
    watch_files()
    function, source = find_function(target, "model")
    return FunctionModel(function, f"python:{target}", options, source)


def find_function(target: str, role: str) -> tuple[Callable[..., object], str]:
    """MODULE:FUNCTION, and its module's source."""
    module_name, _, name = target.partition(":")
    if not module_name or not name:
        raise ConsistencyError(f"Cannot read the {role} `python:{target}`. Write python:MODULE:FUNCTION.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        module = importlib.import_module(module_name)
    except USER_FAULTS as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise ConsistencyError(f"There is no module `{module_name}`. Run from the folder that holds it.") from None
        raise ConsistencyError(f"Importing `{module_name}` failed:\n{user_traceback(error)}") from None
    if not callable(function := getattr(module, name, None)):
        known = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        remedy = suggest(name, known) if known else "Define it there."
        raise ConsistencyError(f"`{module_name}` has no function `{name}`. {remedy}")
    path = Path(getattr(module, "__file__", None) or "")
    return function, path.read_text(errors="replace") if path.is_file() else ""
