"""Read a reply's answer. Answers are text in one spelling, so that equal answers compare equal."""

import re
from collections.abc import Iterator, Sequence

import regex

from consistency.errors import ConsistencyError
from consistency.records.groups import Extraction, Reply
from consistency.text.choices import read_choice
from consistency.text.decisions import read_decision
from consistency.text.numbers import read_number
from consistency.text.objects import as_text, field_of, objects_in
from consistency.text.words import fold, unmarked

_SEPARATOR = re.compile(r"(?<=\d)(?:\{([,.])\}|(,?)\\[,!; ])(?=\d)")
_STYLED = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}|\$(\W?[A-Za-z]\W?)\$|\\([$%])")
_SET_APART = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|<answer>(.*?)</answer>", re.DOTALL | re.IGNORECASE)
_REGEX_SECONDS = 2


def read_answer(reply: Reply, extraction: Extraction, choices: Sequence[str], language: str) -> str | None:
    if reply.missing or reply.refused:
        return None
    if extraction.kind in ("regex", "json"):
        read = _matches if extraction.kind == "regex" else _fields
        found = {fold(value.strip(), language): value.strip() for value in read(reply.text, extraction.argument)}
        if len(found) != 1 or "" in found:
            return None
        [(folded, typed)] = found.items()
        return read_choice(typed, choices, language) if choices else folded
    text = _SEPARATOR.sub(lambda match: match[1] or match[2], " ".join(_fields(reply.text, "answer")) or reply.text)
    text = _STYLED.sub(lambda match: match[1] or match[2] or match[3] or "", text)
    if not (set_apart := [boxed or tagged for boxed, tagged in _SET_APART.findall(text)]):
        return _read(text, extraction, choices, language, bool(reply.truncated))
    answers = {_read(each, extraction, choices, language, False) for each in set_apart}
    if answers == {None}:  # a boxed step of the working, with the answer beside it
        return _read(_SET_APART.sub(r"\1\2", text), extraction, choices, language, bool(reply.truncated))
    answers.discard(None)
    return answers.pop() if len(answers) == 1 else None


def _read(text: str, extraction: Extraction, choices: Sequence[str], language: str, truncated: bool) -> str | None:
    if extraction.kind == "choice":
        return read_choice(unmarked(text), choices, language, truncated)
    if extraction.kind == "yes/no":
        return read_decision(unmarked(text), language)
    number = read_number(text, language, truncated)
    return None if number is None else f"{number + 0:.15g}"


def read_key(typed: str, extraction: Extraction, language: str) -> str | None:
    """A suite's right answer, in the spelling that `read_answer` gives."""
    if extraction.kind in ("regex", "json"):
        return fold(typed.strip(), language)
    return read_answer(Reply(text=typed, seed=0), extraction, (), language)


def holds_several(reply: Reply, extraction: Extraction) -> bool:
    """Whether the field that is asked for is there, but is a list or an object."""
    found = objects_in(reply.text) if extraction.kind == "json" else ()
    return any(isinstance(field_of(each, extraction.argument), list | dict) for each in found)


def _matches(text: str, pattern: str) -> list[str]:
    try:
        matches = list(regex.finditer(pattern, text, timeout=_REGEX_SECONDS))
    except TimeoutError:
        raise ConsistencyError(
            f"The regex `{pattern}` under `extract` was stopped after {_REGEX_SECONDS} s on one reply, {text[:60]!r}. "
            "It backtracks: take out repeats inside repeats, such as (a+)+, and alternatives that overlap."
        ) from None
    return [next((part for part in match.groups() if part is not None), match[0]) for match in matches]


def _fields(text: str, field: str) -> Iterator[str]:
    return (value for each in objects_in(text) if (value := as_text(field_of(each, field))) is not None)
