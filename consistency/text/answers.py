"""Read a reply's answer. Answers are text in one spelling, so that equal answers compare equal."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import regex

from consistency.errors import ConsistencyError
from consistency.records.groups import Extraction, Reply, Variant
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


def read_named(reply: Reply, extraction: Extraction, choices: Sequence[str], language: str) -> str | None:
    """One under `answers`, which may be in a tool call, and may be a list or an object. Those are given as JSON."""
    if reply.error or reply.refused or (reply.missing and not reply.tool_calls):
        return None
    if extraction.kind == "tool":
        name, _, field = extraction.argument.partition(".")
        calls = [each.arguments for each in reply.tool_calls or () if each.name == name]
        if not field:  # a reply that was cut off may have been about to call it
            return "yes" if calls else None if reply.truncated else "no"
        values = [field_of(next(objects_in(each), {}), field) for each in calls]
        return _spelt(values if values[1:] else next(iter(values), None), language)
    if extraction.kind == "json":
        found = {_spelt(field_of(each, extraction.argument), language) for each in objects_in(reply.text)} - {None}
        return found.pop() if len(found) == 1 else None
    return read_answer(reply, extraction, choices if extraction.kind == "choice" else (), language)


def _spelt(value: Any, language: str) -> str | None:
    def plain(each: Any) -> Any:
        if isinstance(each, dict):
            return {key: plain(inner) for key, inner in each.items()}
        return list(map(plain, each)) if isinstance(each, list) else fold((as_text(each) or "").strip(), language)

    if isinstance(value, list | dict):
        return json.dumps(plain(value), ensure_ascii=False, sort_keys=True)
    return plain(value) or None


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


def with_answers(
    reply: Reply, variant: Variant, extraction: Extraction | None, named: Mapping[str, Extraction], language: str
) -> Reply:
    """The reply with all its answers but those that a judge is asked for."""
    language = variant.language or language
    answer = read_answer(reply, extraction, variant.choices, language) if extraction else None
    by_rule = {name: each for name, each in named.items() if each.kind != "ask"}
    answers = {name: read_named(reply, each, variant.choices, language) for name, each in by_rule.items()}
    return reply.but(answer=answer, answers=answers)
