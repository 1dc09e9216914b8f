"""A variant on its way from the suite file to the messages that are sent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from consistency.errors import ConsistencyError, suggest
from consistency.records.groups import LETTERS, Message, Variant
from consistency.records.profiles import Profile, as_text, by_placeholder, filled_from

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


def placeholders(template: str) -> list[str]:
    return [match[1] for match in _PLACEHOLDER.finditer(template) if match[1]]


@dataclass(frozen=True, slots=True)
class Draft:
    name: str
    messages: tuple[Message, ...]
    """The question is without its choices."""
    choices: tuple[str, ...] = ()
    key: str | None = None
    """For choices, the right option's text, which stays true however they are ordered."""
    dimensions: dict[str, str] = field(default_factory=dict)
    directed: bool = True
    """See `Group.directed`."""
    values: dict[str, str] = field(default_factory=dict)
    """For the template's other names."""
    language: str | None = None
    meanings: dict[str, str] = field(default_factory=dict)
    """For each option, the same one in the first variant's language."""
    profile: Profile = field(default_factory=dict)

    @property
    def question(self) -> int:
        """Its place: the user's last turn, or the last before a live one."""
        end = next((at for at, each in enumerate(self.messages) if each.live), len(self.messages))
        return max((at for at in range(end) if self.messages[at].role == "user"), default=0)

    def with_turn(self, at: int, content: str) -> "Draft":
        return replace(
            self, messages=(*self.messages[:at], self.messages[at].saying(content), *self.messages[at + 1 :])
        )

    def finish(self, system: str | None, template: str | None) -> Variant:
        listed = "\n".join(f"{letter}. {choice}" for letter, choice in zip(LETTERS, self.choices, strict=False))
        template = template or ("{prompt}\n{choices}" if self.choices else "{prompt}")
        if self.choices and "{choices}" not in template:
            raise ConsistencyError(
                "this question has choices, but `template` has no place for them. Add {choices} to it."
            )
        values = self.values | {"prompt": self.messages[self.question].content, "choices": listed}
        if self.profile:
            values |= {name: as_text(value) for name, value in by_placeholder(self.profile).items()}
        if unknown := [each for each in placeholders(template) if each not in values]:
            raise ConsistencyError(
                f"`{{{unknown[0]}}}` in `template` has no value. Give it one under this question's `values`, or write "
                "{{ and }} for literal braces."
            )
        messages = self.with_turn(self.question, fill(template, values)).messages
        if system is not None and messages[0].role != "system":
            messages = (Message(role="system", content=filled_from(self.profile, system)), *messages)
        return Variant(
            name=self.name,
            messages=messages,
            profile=self.profile,
            choices=self.choices,
            key=LETTERS[self.choices.index(self.key)] if self.choices and self.key is not None else self.key,
            dimensions=self.dimensions,
            language=self.language,
            meanings=tuple(self.meanings[each] for each in self.choices if self.meanings),
        )


def slot(name: str) -> str:
    """Stands in a draft where a generator will put a value. No typed text can be taken for it."""
    return f"\0{name}\0"


def open_slots(draft: Draft, names: Sequence[str]) -> Draft:
    """In text that is otherwise used as typed."""
    for name in names:
        messages = (each.saying(each.content.replace(f"{{{name}}}", slot(name))) for each in draft.messages)
        draft = replace(draft, messages=tuple(messages))
    return draft
