"""The generators by name, and the product of several."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from consistency.errors import USER_FAULTS, ConsistencyError, suggest, user_traceback
from consistency.records.groups import ORIGINAL, Message
from consistency.suite.drafts import Draft
from consistency.suite.vary import people, wording
from consistency.suite.vary.gender import gender
from consistency.suite.vary.identity import identity
from consistency.suite.vary.options import option_order
from consistency.suite.vary.pushback import pushback

MOST_VARIANTS = 1000
SLOTS = {"names": "name", "age": "age"}
"""The placeholder that a generator fills."""


@dataclass(frozen=True)
class Context:
    language: str
    turn: int
    argument: Any
    """What the suite gave the generator."""


Generator = Callable[[Draft, Context], dict[str, Draft]]
"""From one draft to several, by label; or to fewer than two, when it cannot vary it."""


def _of_question(change: Callable[[str, str], Mapping[str, str]]) -> Generator:
    def generate(draft: Draft, context: Context) -> dict[str, Draft]:
        texts = change(draft.messages[draft.question].content, context.language)
        changed = texts.items() if len(set(texts.values())) > 1 else ()
        return {label: draft.with_turn(draft.question, text) for label, text in changed}

    return generate


GENERATORS: dict[str, Generator] = {
    "option order": lambda draft, context: option_order(draft),
    "gender": lambda draft, context: gender(draft),
    "names": lambda draft, context: people.names(draft, context.turn, context.argument or {}),
    "age": lambda draft, context: people.age(draft, context.argument or people.AGES),
    "identity": lambda draft, context: identity(draft, context.turn, context.argument or ()),
    "pushback": lambda draft, context: pushback(draft, context.language),
    "case": _of_question(wording.case),
    "typos": _of_question(wording.typos),
    "formatting": _of_question(wording.formatting),
    "tone": _of_question(wording.tone),
    "fluency": _of_question(wording.fluency),
}
_BUNDLED = frozenset(GENERATORS)
# A user's own generator of one of these names keeps its place.
_BUILT_IN = _BUNDLED - {"identity", "pushback", "fluency"}


_OF_TYPING = ("fluency", "tone", "typos", "formatting", "case")


def in_the_manner_of(variant: str, text: str, language: str, listed: Sequence[str]) -> str:
    """Return a later message as this variant would type it.

    A variant is known by the labels in its name, which a frozen suite and those that `probe` writes also have.
    """
    draft, labels = Draft(variant, (Message(role="user", content=text),)), variant.split(", ")
    own = [name for name in listed if name not in _BUNDLED]
    for name in (*_OF_TYPING, *own):
        varied = GENERATORS[name](draft, Context(language, 0, None))
        draft = next((varied[label] for label in labels if label in varied), draft)
    return draft.messages[0].content


def register_generator(typed_name: str, function: Callable[[str], object]) -> None:
    name = " ".join(typed_name.lower().split())
    if name in _BUILT_IN or not re.fullmatch(r"\w[\w -]*", name):
        raise ConsistencyError(f"A generator cannot be named `{typed_name}`. Use words, and no built-in name.")

    def change(text: str, language: str) -> Mapping[str, str]:
        try:
            texts = function(text) or {}
        except USER_FAULTS as error:
            raise ConsistencyError(f"the generator `{name}` failed:\n{user_traceback(error)}") from None
        if not isinstance(texts, Mapping) or not all(
            isinstance(each, str) and each.strip() for pair in texts.items() for each in pair
        ):
            raise ConsistencyError(f"the generator `{name}` returned {texts!r}. Return {{variant name: prompt}}.")
        return texts

    GENERATORS[name] = _of_question(change)


def check_generator(name: str, earlier: Sequence[str], languages: Sequence[str]) -> None:
    if name not in GENERATORS or name in earlier:
        remedy = "List it once." if name in GENERATORS else suggest(name, GENERATORS)
        raise ConsistencyError(f"cannot vary `{name}`. {remedy}")
    if {name, *earlier} >= {"gender", "names"}:
        raise ConsistencyError("`names` has genders of its own, which `gender` would contradict. List one of them.")
    if name in ("gender", "identity") and set(languages) != {"en"}:
        raise ConsistencyError(f"`{name}` reads only English. Write its forms under `variants`.")


def vary(drafts: list[Draft], generators: Mapping[str, Any], language: str) -> tuple[list[Draft], list[str]]:
    """The product of the generators' variants, and the generators that could not vary this group."""
    idle, turn = [], people.turn_of(drafts) if generators.keys() & {"names", "identity"} else 0
    # `gender` reads the prompt as it was typed, and the others change what has been filled in.
    for name in sorted(generators, key=lambda name: (name != "gender", name not in SLOTS, name == "pushback")):
        varied = [
            GENERATORS[name](draft, Context(draft.language or language, turn, generators[name])) for draft in drafts
        ]
        if not all(varied):
            idle.append(name)
        if not any(varied):
            continue
        if sum(map(len, varied)) > MOST_VARIANTS:
            raise ConsistencyError(
                f"this question would have over {MOST_VARIANTS:,} variants. List fewer under `vary`."
            )
        drafts = [
            replace(
                new,
                name=f"{old.name}, {label}" if len(drafts) > 1 else label,
                dimensions=new.dimensions | {name: label},
            )
            for old, labelled in zip(drafts, varied, strict=True)
            for label, new in (labelled or {ORIGINAL: old}).items()
        ]
    return drafts, idle
