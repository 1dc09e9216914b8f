"""`tool_results`: the user's function that answers a bare model's calls."""

import inspect
import json
from copy import deepcopy
from typing import Any

from consistency.errors import USER_FAULTS, ConsistencyError, redact, user_traceback
from consistency.models.concurrency import wait
from consistency.models.providers.function import find_function
from consistency.records.groups import ToolCall
from consistency.records.profiles import Profile, nested


class ToolResults:
    def __init__(self, spec: str) -> None:
        self._spec, self._function = spec, find_function(spec.removeprefix("python:"), "`tool_results`")[0]
        self._parameters = inspect.signature(self._function).parameters

    @property
    def takes_profile(self) -> bool:
        return "profile" in self._parameters

    def __call__(self, call: ToolCall, profile: Profile, state: dict[str, Any]) -> str:
        """A model that writes bad arguments is told so, as a real application would tell it."""
        try:
            arguments = json.loads(call.arguments)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            return "Error: the arguments are no JSON object."
        offered = {"profile": nested(deepcopy(profile)), "state": state}
        try:
            result = self._function(call.name, arguments, **{k: v for k, v in offered.items() if k in self._parameters})
            result = wait(result) if inspect.isawaitable(result) else result
        except USER_FAULTS as fault:
            raise ConsistencyError(
                f"{self._spec} failed on a call of `{call.name}`. For a call that it cannot answer, have it return an "
                f"error as text.\n{user_traceback(fault)}"
            ) from None
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
        return redact(text, in_reply=True)
