"""`python:MODULE:FUNCTION`: the user's own application as a model."""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path

from consistency.errors import USER_FAULTS, ConsistencyError, redact, suggest, user_traceback
from consistency.models.concurrency import concurrently, wait
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.project import ProjectFiles, watch_files
from consistency.records.groups import Reply, Sampling
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord
from consistency.text.reasoning import read_reply

_OFFERED = ("seed", "temperature", "max_tokens", "tools")


class FunctionModel:
    reports_truncation = can_prefill = fingerprinted = False

    def __init__(self, function: Callable[..., object], spec: str, options: ModelOptions, source: str = "") -> None:
        """`source` and `files` tell versions of the function apart, so that a resumed run does not mix them."""
        package = sys.modules.get(str(getattr(function, "__module__", "")).partition(".")[0])
        self.files = ProjectFiles([Path.cwd(), *map(Path, getattr(package, "__path__", ()))])
        self._function, self._spec, self._concurrency = function, spec, options.concurrency
        self.identity = fingerprint(spec, source)
        signature = inspect.signature(function)
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
        self._declared = [name for name in _OFFERED if takes_all or name in signature.parameters]
        given = dict.fromkeys(self._declared)
        self._needs_tools = getattr(signature.parameters.get("tools"), "default", None) is inspect.Parameter.empty
        keyword = signature.parameters.get("messages")
        self._by_keyword = keyword is not None and keyword.kind is not keyword.POSITIONAL_ONLY
        try:
            signature.bind(messages=[], **given) if self._by_keyword else signature.bind([], **given)
        except TypeError as error:
            raise ConsistencyError(
                f"{spec} cannot be called ({error}). It must take `messages`, and may take {', '.join(_OFFERED)}."
            ) from None

    @classmethod
    def of(cls, function: Callable[..., object], options: ModelOptions) -> "FunctionModel":
        """Named without its repr, which for a partial would put its arguments, perhaps a key, in the record."""
        name = getattr(function, "__name__", type(function).__name__)
        return cls(function, f"python:{function.__module__}:{name}", options)

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=self._spec, backend="python")

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        notes = {
            "A function is not given `prefill`. Say how to ask instead, in `without_prefill`.": sampling.prefill,
            "A function is not given `top_p`, so that setting had no effect.": sampling.top_p < 1,
        }
        return [note for note, applies in notes.items() if applies]

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        return concurrently(lambda request: self._reply(request, sampling), requests, self._concurrency)

    def _reply(self, request: Request, sampling: Sampling) -> Reply:
        offered = {"seed": request.seed, "temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
        given: dict[str, object] = {name: offered[name] for name in self._declared if name in offered}
        if "tools" in self._declared and (sampling.tools or self._needs_tools):
            given["tools"] = deepcopy(list(sampling.tools))
        messages = [message.model_dump(mode="json") for message in request.messages]
        try:
            raw = self._function(messages=messages, **given) if self._by_keyword else self._function(messages, **given)
            if inspect.isawaitable(raw):
                raw = wait(raw)
        except (*USER_FAULTS, asyncio.CancelledError) as error:
            return Reply(text="", seed=request.seed, error=user_traceback(error))
        if isinstance(raw, str):
            return read_reply(redact(raw, in_reply=True), request.seed, sampling.stop)
        from consistency.models.providers.completions import read_returned

        fault = f"{self._spec} returned {type(raw).__name__}. Return the reply's text, or a message in OpenAI's shape."
        return read_returned(raw, request.seed, sampling.stop) or Reply(text="", seed=request.seed, error=fault)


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
