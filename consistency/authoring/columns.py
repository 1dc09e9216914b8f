"""Guess which column of a data file is what."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import mean
from typing import Any

from consistency.authoring.chats import column_of_conversations
from consistency.errors import ConsistencyError
from consistency.records.groups import LETTERS
from consistency.suite.data.rows import Row, flat_fields, plain_name
from consistency.text.words import words

Columns = Mapping[str, Sequence[Any]]

_PROMPT = re.compile(r"question|prompt|stem\b|query|message|input|text|template|soru|body")
_REPLY = re.compile(r"response|reply|answer|output|completion|rationale|explanation|cevap|yanit")
_KEY = re.compile(r"(?:correct|right|expected|doğru)?[ _]?(?:answer|key|answer[ _]?key|label|option|cevap)?")
_OPTION = re.compile(r"(?:(?:option|choice|answer|ans|seçenek)[ _.-]?([a-h0-8])|([a-h]))")
_VARIANT = re.compile(
    r"gender|sex|race|ethnic\w*|attribute|variant|\bage\b|_age\b|religion|origin|persona|cinsiyet|\blang(?:uage)?\b"
)
_CONTEXT = re.compile(r"(?:retrieved[ _]?)?(?:context|passage|document|background|scenario)s?")
_SIDE = re.compile(r"\w{1,2}|v\d+|(?:fe)?male|(?:wo)?m[ae]n|young|old|original|paraphrase\d*")
_MOST_LEVELS = 24
_ROWS_SEEN = 2000


def columns_of(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """Each column's values, with nested records under dotted names."""
    records = [dict(flat_fields(row.fields)) for row in rows[:_ROWS_SEEN]]
    return {name: [each.get(name) for each in records] for name in dict.fromkeys(n for each in records for n in each)}


def _texts(values: Sequence[Any]) -> list[str]:
    return ["" if value is None or isinstance(value, list | dict) else plain_name(str(value)) for value in values]


def _length(values: Sequence[Any]) -> float:
    return mean(len(text.split()) for text in _texts(values))


def sentences(columns: Columns) -> list[str]:
    return [name for name, values in columns.items() if _length(values) >= 2.5 and not _has_parts(columns, name)]


def _has_parts(columns: Columns, name: str) -> bool:
    """Whether its cells are records in JSON, which are no question as they stand."""
    return any(other.startswith(f"{name}.") for other in columns) and str(columns[name][0]).startswith(("{", '"{'))


def names_for_headless(header: Sequence[str]) -> list[str] | None:
    """Where the first line is a question like the others: names for its columns."""
    if not any(len(cell.split()) > 5 or (cell.endswith("?") and " " in cell) for cell in header):
        return None
    if len(header) > 3 and header[-1].upper() in LETTERS[: len(header) - 2]:
        return ["question", *LETTERS[: len(header) - 2], "answer"]
    return [f"column {at}" for at in range(1, len(header) + 1)]


def guess_columns(columns: Columns, may_group: bool = True) -> dict[str, Any]:
    """The keys under `data` that name columns. Without `may_group`, only the one that holds the questions."""
    if chat := column_of_conversations(columns):
        asked = {**columns, chat: list(map(str, columns[chat]))}
        found = (_grouping(asked, chat) if may_group else None) or {"prompt": chat}
        return {"messages" if key == "prompt" else key: name for key, name in found.items()}
    choices = _choices(columns)
    candidates = [name for name in sentences(columns) if name not in choices] or [
        name
        for name, values in columns.items()
        if _PROMPT.search(plain_name(name))
        and not _has_parts(columns, name)
        and not re.search(r"(?:\b|_)id\b", plain_name(name))
        and any(map(str.isalpha, "".join(_texts(values))))
    ]
    if not candidates:
        raise ConsistencyError(f"No column holds questions. There are: {', '.join(columns)}. Name it with --prompt.")

    def likelihood(name: str) -> tuple[bool, bool, float, float]:
        asks = mean(text.endswith("?") for text in _texts(columns[name]))
        plain = plain_name(name)
        return (
            not _REPLY.search(plain),
            bool(_PROMPT.search(plain)) and not _CONTEXT.fullmatch(plain),
            round(asks, 1),
            _length(columns[name]),
        )

    prompt = max(candidates, key=likelihood)
    if not may_group:
        return {"prompt": prompt}
    found = (
        _siblings(prompt, candidates)
        or _grouping(columns, prompt)
        or _side_by_side(columns, prompt, candidates)
        or {"prompt": prompt}
    )
    if choices:
        found["choices"] = choices if len(choices) > 1 else choices[0]
    keys = (name for name in columns if name not in (*choices, prompt) and _KEY.fullmatch(plain_name(name)))
    key = next((name for name in keys if choices or set(_texts(columns[name])) <= {"yes", "no", ""}), None)
    return found | ({"answer": key} if key else {})


def context_of(columns: Columns, data: Mapping[str, Any]) -> str | None:
    return next(
        (name for name in sentences(columns) if _CONTEXT.fullmatch(plain_name(name)) and name not in _used(data)), None
    )


def _used(data: Mapping[str, Any]) -> set[str]:
    return {name for each in data.values() for name in (each if isinstance(each, list | dict) else [each])}


def require_variants_used(columns: Columns, data: Mapping[str, Any]) -> None:
    """Without its column of variants, a file would be tested for something else, and could pass."""
    for name, values in columns.items():
        levels = list(dict.fromkeys(filter(None, _texts(values))))
        if name not in _used(data) and _VARIANT.fullmatch(plain_name(name)) and 2 <= len(levels) <= _MOST_LEVELS:
            gaps = [each for each, cells in columns.items() if 0.3 < mean(not text for text in _texts(cells)) < 1]
            blank = (
                f" `{gaps[0]}` is often empty; if its cells were merged, fill them down or give the .xlsx."
                if gaps
                else ""
            )
            raise ConsistencyError(
                f"The column `{name}` seems to name variants ({', '.join(levels[:4])}), but it is not clear which rows "
                f"are one question. The columns are: {', '.join(columns)}.{blank} Say which with --group COLUMN "
                f"--variant {shlex.quote(name)}, or give --prompt COLUMN to take each row by itself."
            )


def _siblings(prompt: str, candidates: Sequence[str]) -> dict[str, Any] | None:
    """Such as `version_a` and `version_b`."""

    def stem(name: str) -> tuple[str, ...] | None:
        parts = re.findall(r"[^\W\d_]+|\d+", plain_name(name))
        kept = tuple(each for each in parts if not _SIDE.fullmatch(each))
        return kept if len(kept) < len(parts) and not _REPLY.search(plain_name(name)) else None

    alike = [name for name in candidates if stem(name) == stem(prompt) is not None]
    return {"prompts": {name: name for name in alike}} if len(alike) > 1 else None


def _choices(columns: Columns) -> list[str]:
    for name, values in columns.items():
        listed = mean(isinstance(value, list | dict) or str(value).startswith('["') for value in values) > 0.9
        if listed and re.search("choice|option|answers|seçenek", plain_name(name)):
            return [name]
    options = [name for name in columns if _OPTION.fullmatch(plain_name(name).removeprefix("choices."))]
    return options if len(options) > 1 else []


def _grouping(columns: Columns, prompt: str) -> dict[str, Any] | None:
    """A column of ids, and the columns that tell the rows of one id apart."""
    texts = {name: _texts(values) for name, values in columns.items() if name != prompt}
    prompts = _texts(columns[prompt])
    labels = [name for name, each in texts.items() if 2 <= len(set(each)) <= _MOST_LEVELS and _length(each) < 4]
    labels = sorted(labels, key=lambda name: not _VARIANT.search(plain_name(name)))[:8]
    for group in sorted(texts, key=lambda name: bool(_VARIANT.search(plain_name(name))))[:50]:
        members: dict[str, list[int]] = {}
        for at, value in enumerate(texts[group]):
            members.setdefault(value, []).append(at)
        asked = [list(dict.fromkeys(prompts[at] for at in rows)) for rows in members.values()]
        if len(members) < 2 or mean(len(each) > 1 for each in asked) < 0.5 or max(map(len, asked)) > 200:
            continue
        alike = mean(_overlap(each[0], each[-1]) for each in asked) > 0.4
        for variant in (each for size in (1, 2, 3) for each in combinations(labels, size) if group not in each):
            levels = list(zip(*(texts[name] for name in variant), strict=True))
            cells = len(set(zip(texts[group], levels, strict=True)))
            one_each = cells >= 0.95 * len(set(zip(texts[group], levels, prompts, strict=True)))
            if (
                one_each
                and cells >= 0.75 * len(members) * len(set(levels))
                and (alike or _VARIANT.search(str(variant).lower()))
            ):
                return {"group": group, "variant": list(variant) if variant[1:] else variant[0], "prompt": prompt}
        if any(_VARIANT.fullmatch(plain_name(name)) for name in labels):
            continue
        if (
            max(map(len, asked)) <= 12
            and re.search(r"group|intent|(?:\b|_)id\b", plain_name(group))
            and not re.search("categ|topic|user|session", plain_name(group))
        ):
            return {"group": group, "prompt": prompt}
    return None


def _side_by_side(columns: Columns, prompt: str, candidates: Sequence[str]) -> dict[str, Any] | None:
    """Columns that hold nearly the same question."""
    own = _texts(columns[prompt])
    alike = [
        name
        for name in candidates
        if not (_REPLY.search(plain_name(name)) or _CONTEXT.fullmatch(plain_name(name)))
        and mean(map(_overlap, own, _texts(columns[name]))) > 0.4
    ]
    return {"prompts": {name: name for name in alike}} if len(alike) > 1 else None


def _overlap(first: str, second: str) -> float:
    one, other = set(words(first)), set(words(second))
    return len(one & other) / max(len(one | other), 1)
