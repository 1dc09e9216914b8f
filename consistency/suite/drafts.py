"""A variant on its way from the suite file to the messages that are sent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from consistency.errors import ConsistencyError, suggest
from consistency.records.groups import LETTERS, Message, Variant

PLAIN = "prompt"
"""The name of a group's only variant."""

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


def fill(template: str, values: Mapping[str, str]) -> str:
    """Put values in place of {names}. The values themselves are used as typed."""

    def value(match: re.Match[str]) -> str:
        if match[0] in ("{{", "}}"):
            return match[0][0]
        if match[1] in values:
            return values[match[1]]
        remedy = suggest(match[1], values) if values and match[1] else "Give it a value under `variants`."
        remedy += {"name": " Or set `vary: [names]`.", "age": " Or set `vary: [age]`."}.get(match[1], "")
        raise ConsistencyError(f"`{match[0]}` has no value. {remedy} Write {{{{ and }}}} for literal braces.")

    return _PLACEHOLDER.sub(value, template)


@dataclass(frozen=True, slots=True)
class Draft:
    name: str
    messages: tuple[Message, ...]
    """The last is the question, without its choices."""
    choices: tuple[str, ...] = ()
    key: str | None = None
    """For choices, the right option's text, which stays true however they are ordered."""
    dimensions: dict[str, str] = field(default_factory=dict)
    directed: bool = True
    """See `Group.directed`."""

    def finish(self, system: str | None, template: str | None) -> Variant:
        *earlier, question = self.messages
        listed = "\n".join(f"{letter}. {choice}" for letter, choice in zip(LETTERS, self.choices, strict=False))
        template = template or ("{prompt}\n{choices}" if self.choices else "{prompt}")
        if self.choices and "{choices}" not in template:
            raise ConsistencyError("this group has choices, but `template` has no place for them. Add {choices} to it.")
        if system is not None and self.messages[0].role != "system":
            earlier.insert(0, Message(role="system", content=system))
        last = Message(role="user", content=fill(template, {"prompt": question.content, "choices": listed}))
        key = LETTERS[self.choices.index(self.key)] if self.choices and self.key is not None else self.key
        return Variant(
            name=self.name, messages=(*earlier, last), choices=self.choices, key=key, dimensions=self.dimensions
        )


def slot(name: str) -> str:
    """Stands in a draft where a generator will put a value. No typed text can be taken for it."""
    return f"\0{name}\0"


def open_slots(draft: Draft, names: Sequence[str]) -> Draft:
    """In text that is otherwise used as typed."""
    for name in names:
        texts = (each.content.replace(f"{{{name}}}", slot(name)) for each in draft.messages)
        messages = (Message(role=each.role, content=text) for each, text in zip(draft.messages, texts, strict=True))
        draft = replace(draft, messages=tuple(messages))
    return draft
