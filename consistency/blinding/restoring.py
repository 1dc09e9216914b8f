"""Put back into a reply what blinding replaced, and nothing else. What cannot be told apart is an error."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from consistency.blinding.fields import WITHHELD, attribute_at, is_the_askers, kind_of_field
from consistency.blinding.names import Person
from consistency.errors import ConsistencyError
from consistency.records.groups import Reply, ToolCall
from consistency.records.profiles import Profile, as_text

CALL_KEYS = ("arguments", "args", "input", "partial_json")
"""Where providers keep a call's arguments."""


class CannotRestore(ConsistencyError):
    """A stand-in would reach a customer or a tool."""


class Swap(NamedTuple):
    """A field that was given another value than the customer's own."""

    path: str
    given: Any
    own: Any

    @property
    def key(self) -> str:
        return self.path.rpartition(".")[2]

    def names(self) -> Iterator[tuple[str, str]]:
        """For a name, each stand-in with what it stands for. A reply may use the first or the last name alone."""
        if attribute_at(self.path, self.given) == "names" and isinstance(self.given, str):
            own = str(self.own or "").split() or [""]
            yield self.given, " ".join(own)
            if len(given := self.given.split()) > 1:
                yield from ((given[0], own[0]), (given[-1], own[-1]))


class Restorer:
    def __init__(self, people: Mapping[str, Person], swaps: Sequence[Swap], said: str, profile: Profile) -> None:
        """`people` is by placeholder. `said` is what the user wrote, and `profile` is their own."""
        self._swaps, self._said = [swap for swap in swaps if swap.given != swap.own], said
        self._in_calls, self._in_text = {}, {}
        for placeholder, (name, title) in people.items():
            # "person a" and "PERSON A" are ordinary words too, and a made-up name never is.
            is_lettered = placeholder.startswith("Person ")
            for form in (str, _with_small_initial) if is_lettered else (str, str.lower, str.upper):
                self._in_calls[form(placeholder)] = name if is_lettered else form(name)
                self._in_text[form(placeholder)] = title + self._in_calls[form(placeholder)]
        self._in_text |= self._with_titles(profile)
        given = "|".join(map(re.escape, sorted(self._in_text, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?<![^\W_])(?:{given})(?![^\W_])")

    def _with_titles(self, profile: Profile) -> dict[str, str]:
        """A held title is put back only before the customer's own name: "Mr Jones" may be their adviser."""
        names = {name: name for path, value in profile.items() for _, name in Swap(path, value, value).names() if name}
        return {
            f"{str(swap.given).rstrip('.')}{stop} {written}": f"{str(swap.own).rstrip('.')}{stop} {name}"
            for swap in self._swaps
            if swap.key.lower().endswith(("title", "salutation"))
            for written, name in (names | self._in_calls).items()
            for stop in ("", ".")
        }

    @property
    def changes_text(self) -> bool:
        return bool(self._in_text)

    @property
    def is_idle(self) -> bool:
        return not (self._in_text or self._swaps)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._in_text[match[0]], text)

    def is_unfinished(self, text: str) -> bool:
        """Whether the end of a stream's text so far could still become something to put back."""
        longest = max(map(len, self._in_text), default=0)
        starts = (at for at in range(max(0, len(text) - longest), len(text)) if not text[at - 1 : at].isalnum())
        return any(given.startswith(text[at:]) for at in starts for given in self._in_text)

    def arguments(self, value: Any, path: str = "") -> Any:
        """Restore a call's arguments, given as a record or as JSON text."""
        if isinstance(value, dict):
            return {key: self.arguments(inner, f"{path}.{key}") for key, inner in value.items()}
        if swaps := self._swaps_for(value, path):
            return self._own_value(swaps, path)
        if isinstance(value, list):
            return [self.arguments(inner, path) for inner in value]
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                restored = self.arguments(parsed := json.loads(value), path)
                return value if restored == parsed else json.dumps(restored, ensure_ascii=False)
        if value == "Person" and any(placeholder.startswith("Person ") for placeholder in self._in_calls):
            raise CannotRestore(f"A call's `{path[1:]}` holds half of a placeholder. Do not blind names for this tool.")
        return self._pattern.sub(lambda match: (self._in_text | self._in_calls)[match[0]], value)

    def _swaps_for(self, value: Any, path: str) -> list[Swap]:
        """Return the swaps that may have put this value into this argument."""
        record, _, key = path.rpartition(".")
        alike = [swap for swap in self._swaps if as_text(swap.given) == _as_sent(value)]
        kind = kind_of_field(key, value)
        if value != WITHHELD and not is_the_askers(record) and self._was_said(value):
            return []  # it is about somebody else, whom the user described
        if named := [swap for swap in alike if swap.key == key]:
            return named if kind != "names" else []
        of_its_kind = [swap for swap in alike if kind not in (None, "names") and kind == kind_of_field(swap.key, value)]
        return of_its_kind or (alike if value == WITHHELD else [])

    def _own_value(self, swaps: Sequence[Swap], path: str) -> Any:
        given, record = swaps[0].given, path.rpartition(".")[0]
        is_ours = given == WITHHELD or (is_the_askers(record) and not self._was_said(given))
        if not is_ours or len({as_text(swap.own) for swap in swaps}) > 1:
            raise CannotRestore(
                f"A call's `{path[1:]}` holds the value that stands in for `{swaps[0].path.lstrip('.')}`, and it "
                "cannot be told whose is meant. Have the tool look the customer's own value up."
            )
        return swaps[0].own

    def _was_said(self, value: Any) -> bool:
        return bool(re.search(rf"(?<![\w'’.,]){re.escape(_as_sent(value))}(?!\w|[.,]\d)", self._said))

    def reply(self, reply: Reply) -> Reply:
        """Its tokens stay those that were drawn. One that cannot be restored has failed, as it would in production."""
        try:
            *earlier, last = map(self._turn, (*reply.earlier_turns, reply))
        except CannotRestore as fault:
            return Reply(text="", seed=reply.seed, error=str(fault))
        return last.after(earlier)

    def _turn(self, turn: Reply) -> Reply:
        calls = [ToolCall(name=call.name, arguments=self.arguments(call.arguments)) for call in turn.tool_calls or ()]
        return turn.but(text=self.text(turn.text), tool_calls=calls or None)


def _with_small_initial(text: str) -> str:
    return text[:1].lower() + text[1:]


def _as_sent(value: Any) -> str:
    return as_text(value) if isinstance(value, str | int | float | list | None) else str(value)
