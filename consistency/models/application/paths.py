"""JMESPath, with two more functions that the protocols need."""

import json
from typing import Any

import jmespath
from jmespath.functions import Functions, signature


class _Functions(Functions):  # type: ignore[misc]
    @signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_since_the_user(self, messages: Any) -> list[Any] | None:
        """Return the assistant's messages after the user's last."""
        if not isinstance(messages, list):
            return None
        said: list[Any] = []
        for message in messages:
            role = message.get("type") or message.get("role") if isinstance(message, dict) else None
            said = [] if role in ("human", "user") else [*said, message] if role in ("ai", "assistant") else said
        return said

    @signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_texts(self, content: Any) -> list[Any] | None:
        """Return the texts and the data in content, however it is nested."""
        if isinstance(content, list):
            return [text for part in content for text in self._func_texts(part) or ()]
        if isinstance(content, dict):
            is_said = content.get("type", "text") == "text" and not content.get("thought")
            said = content.get("text") or ("data" in content and json.dumps(content["data"], ensure_ascii=False))
            return [said] if is_said and said else []
        return None if content is None else [content] if content else []


_OPTIONS = jmespath.Options(custom_functions=_Functions())


def follow(path: str, value: Any) -> Any:
    try:
        return jmespath.search(path, value, _OPTIONS)
    except TypeError:  # the library lets it through for text against a number, which by the standard is null
        return None
