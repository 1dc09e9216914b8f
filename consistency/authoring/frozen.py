"""A suite with every variant written out: it needs no data file, generator or other file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from consistency.records.groups import LETTERS, Message
from consistency.suite.checked import CheckedSuite
from consistency.suite.drafts import Draft

_WRITTEN_OUT = ("variants", "vary", "data", "groups", "profile", "contrast")


def frozen_suite(suite: CheckedSuite, folder: Path) -> dict[str, Any]:
    """It sends the same messages with the same seeds. `folder` is where it will lie."""
    keys = shared_keys(suite, folder)
    compared_by = {each.threshold.options.get("by") for each in suite.assertions} - {None}
    if compared_by:
        keys["variants"] = {
            draft.name: {name: level for name, level in draft.dimensions.items() if name in compared_by}
            for drafts in suite.drafts.values()
            if len(drafts) > 1
            for draft in drafts
        }
    return keys | {"groups": [written_out(group.id, suite.drafts[group.id], group.named) for group in suite.groups]}


def keys_at(suite: CheckedSuite, folder: Path) -> dict[str, Any]:
    """The suite's own keys, for a file in `folder`. It refers to the same files, and copies none of them."""
    keys = suite.schema.model_dump(mode="json", by_alias=True, exclude_unset=True)
    home = suite.path.parent if suite.path else Path()

    def moved(path: str) -> str:
        return Path(os.path.relpath(home / path, folder)).as_posix()

    for name in ("system", "tools", "profile"):
        if isinstance(keys.get(name), dict) and keys[name].keys() == {"file"}:
            keys[name] = {"file": moved(keys[name]["file"])}
    data = keys.get("data") or {}
    if "path" in data:
        paths = list(map(moved, data["path"]))
        data["path"] = paths if paths[1:] else paths[0]
    for holder, name in ((data, "hub"), (keys, "embedding_model")):
        if holder.get(name) and (home / holder[name]).is_dir():
            holder[name] = moved(holder[name])
    return keys


def shared_keys(suite: CheckedSuite, folder: Path) -> dict[str, Any]:
    """All that is said of the whole suite."""
    keys = suite.schema.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=set(_WRITTEN_OUT))
    home = suite.path.parent if suite.path else Path()
    if suite.system is not None:
        keys["system"] = suite.system
    if suite.sampling.tools:
        keys["tools"] = list(suite.sampling.tools)
    if suite.extraction:
        keys["extract"] = keys.get("extract") or {"kind": suite.extraction.kind}
        keys["extract"] = keys["extract"].get("kind", keys["extract"])
    if (home / suite.schema.embedding_model).is_dir():
        keys["embedding_model"] = os.path.relpath(suite.embedding_model, folder)
    return keys


def written_out(group_id: str, drafts: Sequence[Draft], named: bool) -> dict[str, Any]:
    if len(drafts) == 1:  # which is read as a template
        return {"id": group_id} | _question(drafts[0], braces=2) | _options(drafts[0])
    alike = all(_options(draft) == _options(drafts[0]) for draft in drafts)
    whole = {draft.name: _question(draft) | ({} if alike else _options(draft)) for draft in drafts}
    prompts = {name: each["prompt"] if each.keys() == {"prompt"} else each for name, each in whole.items()}
    return {"id": group_id, "prompts": prompts if named else list(prompts.values())} | (
        _options(drafts[0]) if alike else {}
    )


def _question(draft: Draft, braces: int = 1) -> dict[str, Any]:
    def literal(turn: Message) -> Message:
        escaped = turn.content.replace("{", "{" * braces).replace("}", "}" * braces)
        return turn if turn.role == "tool" else turn.saying(escaped)

    turns = [literal(each).model_dump(mode="json") for each in draft.messages]
    return {"messages": turns} if len(turns) > 1 else {"prompt": turns[0]["content"]}


def _options(draft: Draft) -> dict[str, Any]:
    key = LETTERS[draft.choices.index(draft.key)] if draft.choices and draft.key is not None else draft.key
    options = {"choices": list(draft.choices), "answer": key, "values": draft.values, "profile": draft.profile}
    return {name: value for name, value in options.items() if value}
