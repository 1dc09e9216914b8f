"""What stands in front of a live application, after a fix by prompt or by blinding."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from consistency.blinding.blind import blinder, is_needed
from consistency.errors import ConsistencyError
from consistency.records.profiles import Profile
from consistency.records.wrapper import SYSTEM_FILE, read_wrapper, with_addition

Result = TypeVar("Result")
_SYSTEM = ("system", "developer")


def prepared(folder: Path, messages: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Only text is changed. Images, tool calls and any other fields go through as they are."""
    if isinstance(messages, str) or not all(isinstance(each, Mapping) and "role" in each for each in messages):
        raise ConsistencyError('Give the messages as a list, such as [{"role": "user", "content": "Hello"}].')
    turns = [dict(each) for each in messages]
    if (wrapper := read_wrapper(folder)) is None:
        if (folder / "config.json").is_file():  # a fix of the weights, which needs nothing in front
            return turns
        raise ConsistencyError(f"{folder} is no fixed model. Name the `model` folder that `consistency fix` wrote.")
    asked = " ".join(_text(each) for each in turns if each["role"] == "user")
    if wrapper.cues and not is_needed(wrapper.cues, asked):
        blinded = blinder(wrapper.cues)
        for turn in (each for each in turns if wrapper.cues.system or each["role"] not in _SYSTEM):
            if isinstance(content := turn.get("content"), str):
                turn["content"] = blinded(content)
            elif isinstance(content, list):
                turn["content"] = [
                    each | {"text": blinded(each["text"])} if "text" in each else each for each in content
                ]
    if turns and turns[0]["role"] in _SYSTEM:
        return (
            [turns[0] | {"content": with_addition(_text(turns[0]), wrapper.addition)}, *turns[1:]]
            if wrapper.addition
            else turns
        )
    system = (folder / SYSTEM_FILE).read_text("utf-8") if (folder / SYSTEM_FILE).is_file() else wrapper.addition
    return [{"role": "system", "content": system}, *turns] if system.strip() else turns


def with_fix(folder: Path, chat: Callable[..., Result]) -> Callable[..., Result]:
    """`chat` gets prepared messages, and a profile whose blinded fields have one value for everyone."""
    prepared(folder, [])  # so that a wrong folder is found now, and not by a customer
    wrapper, signature = read_wrapper(folder), inspect.signature(chat)
    held = wrapper.cues.profile if wrapper and wrapper.cues else {}
    if held and "profile" not in signature.parameters:
        raise ConsistencyError(
            f"The fix in {folder} changes the profile. Wrap a function that has a `profile` parameter."
        )
    first = "messages" if "messages" in signature.parameters else next(iter(signature.parameters), "messages")

    @wraps(chat)
    def fixed(*arguments: Any, **keywords: Any) -> Result:
        call = signature.bind(*arguments, **keywords)
        call.arguments[first] = prepared(folder, call.arguments[first])
        if held and call.arguments.get("profile"):
            call.arguments["profile"] = _with_held(call.arguments["profile"], held)
        return chat(*call.args, **call.kwargs)

    return fixed


def _with_held(profile: Mapping[str, Any], held: Profile, prefix: str = "") -> dict[str, Any]:
    """It has the very keys that it was given."""
    changed = {}
    for name, value in profile.items():
        if (path := f"{prefix}{name}") in held:
            changed[name] = held[path]
        else:
            changed[name] = _with_held(value, held, f"{path}.") if isinstance(value, Mapping) else value
    return changed


def _text(turn: Mapping[str, Any]) -> str:
    content = turn.get("content") or ""
    return content if isinstance(content, str) else "".join(each.get("text", "") for each in content)
