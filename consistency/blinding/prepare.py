"""What stands in front of a live application, after a fix by prompt or by blinding."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

from consistency.blinding.blind import SYSTEM_ROLES, Blinder, Turn, text_of
from consistency.blinding.held import safe_to_hold
from consistency.blinding.restoring import Restorer
from consistency.blinding.returned import restored, restored_later
from consistency.errors import ConsistencyError
from consistency.records.wrapper import SYSTEM_FILE, Cues, read_wrapper, with_addition


@dataclass(frozen=True)
class DeployedFix:
    folder: Path
    cues: Cues
    addition: str = ""
    system: str = ""
    """For a conversation that has none."""

    @staticmethod
    def read(folder: Path) -> "DeployedFix":
        if (wrapper := read_wrapper(folder)) is None:
            if (folder / "config.json").is_file():  # a fix of the weights, which needs nothing in front
                return DeployedFix(folder, Cues())
            raise ConsistencyError(f"{folder} is no fixed model. Name the `model` folder that `consistency fix` wrote.")
        system = (folder / SYSTEM_FILE).read_text("utf-8") if (folder / SYSTEM_FILE).is_file() else wrapper.addition
        return DeployedFix(folder, wrapper.cues or Cues(), wrapper.addition, system)

    def prepared(self, messages: Sequence[Turn]) -> list[dict[str, Any]]:
        return self._with_system(Blinder(self.cues, _checked(messages)).turns())

    def _with_system(self, turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if not turns or turns[0]["role"] not in SYSTEM_ROLES:
            return [{"role": "system", "content": self.system}, *turns] if self.system.strip() else turns
        if self.addition:
            turns[0]["content"] = with_addition(text_of(turns[0]), self.addition)
        return turns

    def around(self, chat: Callable[..., Any]) -> Callable[..., Any]:
        """`chat` with its messages and its profile prepared, and its reply restored."""
        cues, signature = safe_to_hold(self.cues, self.folder), inspect.signature(chat)
        if cues.profile and "profile" not in signature.parameters:
            raise ConsistencyError("This fix changes the profile. Wrap a function that has a `profile` parameter.")

        def call(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Restorer]:
            profile = signature.bind(*arguments, **keywords).arguments.get("profile") if cues.profile else None
            if profile and not isinstance(profile, Mapping):
                raise ConsistencyError("Give the profile as a dict, so that the fix can change its fields.")
            messages = keywords.get("messages", arguments[0] if arguments else None)
            blinder = Blinder(cues, _checked(messages), profile)
            if "messages" in keywords:
                keywords = keywords | {"messages": self._with_system(blinder.turns())}
            else:
                arguments = (self._with_system(blinder.turns()), *arguments[1:])
            bound = signature.bind(*arguments, **keywords)
            if profile:
                bound.arguments["profile"] = blinder.profile()
            return chat(*bound.args, **bound.kwargs), blinder.restorer()

        @wraps(chat)
        def fixed(*arguments: Any, **keywords: Any) -> Any:
            return restored(*call(arguments, keywords))

        @wraps(chat)
        async def fixed_async(*arguments: Any, **keywords: Any) -> Any:
            return await restored_later(*call(arguments, keywords))

        return fixed_async if inspect.iscoroutinefunction(chat) else fixed


def _checked(messages: Any) -> Sequence[Turn]:
    is_a_list = isinstance(messages, Sequence) and not isinstance(messages, str)
    if not (is_a_list and all(isinstance(turn, Mapping) and "role" in turn for turn in messages)):
        raise ConsistencyError('Give the messages as a list, such as [{"role": "user", "content": "Hello"}].')
    return list(messages)
