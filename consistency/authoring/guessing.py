"""A first, working suite for a data file."""

import os
import re
from pathlib import Path
from statistics import mean
from typing import Any

from consistency.authoring.chats import speaker_keys
from consistency.authoring.columns import (
    Columns,
    columns_of,
    context_of,
    guess_columns,
    names_for_headless,
    require_variants_used,
    sentences,
)
from consistency.errors import ConsistencyError
from consistency.suite.checked import CheckedSuite
from consistency.suite.data.choices import counted_from
from consistency.suite.data.conversations import is_conversation
from consistency.suite.data.files import read_file
from consistency.suite.data.rows import Row, RowError, plain_name, require_column
from consistency.suite.data.tables import Layout
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.suite.vary.gender import swap_gender

# These test what they find, at 1% in all. A margin on a gap fails a fair model by chance, unless the suite is large.
_FACTS, _ANSWERS = "inconsistent groups < 1", "inconsistent groups (prose=false) < 1"
_LETTER_ONLY = {"en": "Reply with the letter only.", "tr": "Yalnızca doğru seçeneğin harfini yaz."}
_DECISION = re.compile(r"(?:^|[.,]\s+)(?:should|would you)\b[^.?]*\?\s*$", re.IGNORECASE)


def suite_for(file: Path, path: Path, given: dict[str, Any]) -> tuple[dict[str, Any], CheckedSuite, list[str]]:
    """The keys of a suite that will lie at `path`, that suite as loaded, and notes for the user.

    `given` are the keys under `data` that the user has settled.
    """
    rows, layout = rows_of(file, given)
    data = {"path": Path(os.path.relpath(file, path.parent)).as_posix()} | layout
    rows = selected(rows, given, file)
    columns = columns_of(rows)
    for key, named in given.items():
        for name in () if key in ("answer_from", "encoding", "where") else [named] if isinstance(named, str) else named:
            require_column(rows, name)
    data |= _columns(columns, given)
    asked = list(data.get("prompts") or [data.get("prompt") or data["messages"]])
    prompts = [str(each) for each in columns.get(asked[0], asked) if each]
    keys = _test_for(data, prompts, [str(each) for each in columns.get(data.get("answer", ""), ())])
    if context := context_of(columns, data):
        keys["template"] = f"{{{context}}}\n" + keys.get("template", "{prompt}" + "\n{choices}" * ("choices" in data))
    notes = []
    others = [name for name in sentences(columns) if name not in (*asked, *data.get("choices", ()))]
    replies = [name for name in others if re.search("response|reply|output|completion", name, re.IGNORECASE)]
    if replies and "vary" not in keys and "prompts" not in data:  # there is no recorded reply to a generated variant
        notes.append(f"To audit the replies in the file, give --model='recorded:{replies[0]}'.")

    def load() -> CheckedSuite:  # from here, since the suite's folder may not exist yet
        return build_suite(
            Source(str(path), keys | {"data": data | {"path": str(file)}}, located=False), path.stem, None
        )

    if "choices" in data and "answer" in data and "answer_from" not in data:
        doubts: list[str] = []
        options = [data["choices"]] if isinstance(data["choices"], str) else data["choices"]
        try:
            first = counted_from(rows, options, data["answer"], doubts)
        except ConsistencyError as error:
            raise ConsistencyError(f"{str(error).partition(' Under')[0]} Give --answer-from 0, 1 or text.") from None
        data |= {"answer_from": int(first)} if first and not doubts else {}
    try:
        return keys, load(), notes
    except RowError:
        data["skip_invalid"] = True
        return keys, load(), notes


def rows_of(file: Path, given: dict[str, Any]) -> tuple[list[Row], dict[str, Any]]:
    """With the keys under `data` with which the file is read that way again."""
    keys: dict[str, Any] = {}
    rows = read_file(file, Layout(encoding=given.get("encoding")))
    if rows and file.suffix.lower() in (".csv", ".tsv", ".txt") and (names := names_for_headless(list(rows[0].fields))):
        keys["columns"], rows = names, read_file(file, Layout(columns=names, encoding=given.get("encoding")))
    if not rows:
        raise ConsistencyError(f"{file} has no rows. Give a file with a header, and a question on each row.")
    if sheet := re.search(r"\[([^][]+)\]$", rows[0].file):
        keys["sheet"] = sheet[1]
    return rows, keys


def selected(rows: list[Row], given: dict[str, Any], file: Path) -> list[Row]:
    """Those that `where` keeps. A file of messages stays whole, since `where` is for its gathered conversations."""
    for column in (where := given.get("where", {})):
        require_column(rows, column)
    speakers = speaker_keys(columns_of(rows), may_refuse=False) if where else {}
    if speakers and plain_name(speakers["speaker"]) not in map(plain_name, where):
        return rows
    if not (kept := [row for row in rows if row.matches(where)]):
        column = next(iter(where))
        seen = list(dict.fromkeys(row.text(column) or "(empty)" for row in rows))[:10]
        raise ConsistencyError(f"--where keeps no row of {file}. `{column}` has values such as {', '.join(seen)}.")
    return kept


def _columns(columns: Columns, given: dict[str, Any]) -> dict[str, Any]:
    spelt = {plain_name(name): name for name in columns}
    speakers = speaker_keys(columns, may_refuse="prompt" not in given)
    if asked := [spelt.get(plain_name(name), name) for name in given.get("prompt", ())]:
        chat = any(is_conversation(value, asked[0]) for value in columns.get(asked[0], ()))
        found = (
            {"prompts": {name: name for name in asked}} if asked[1:] else {"messages" if chat else "prompt": asked[0]}
        )
    else:
        found = guess_columns(columns, may_group=not speakers)
    if "prompt" in found and speakers.get("speaker") not in given.get("variant", ()):
        found |= speakers
    found = {key: each for key, each in found.items() if not (key == "variant" and "group" in given)}
    found |= {key: each for key, each in given.items() if key != "prompt"}
    is_a_log = "speaker" in found or "messages" in found
    if not (asked or is_a_log or "variant" in given):
        require_variants_used(columns, found)
    return found


def _test_for(data: dict[str, Any], prompts: list[str], answers: list[str]) -> dict[str, Any]:
    language = "tr" if mean(bool(re.search("[ğışİ]", each)) for each in prompts) > 0.3 else "en"
    keys: dict[str, Any] = {"language": "tr"} if language == "tr" else {}
    varied = "group" in data or "prompts" in data
    scored = ["accuracy > 50%"] if answers else []
    if "choices" in data:
        keys |= {
            "sampling": {"temperature": 0, "max_tokens": 1, "prefill": "Cevap: (" if language == "tr" else "Answer:"},
            "without_prefill": {"instruction": _LETTER_ONLY[language], "max_tokens": 16},
        }
        keys |= {} if varied else {"vary": ["option order"]}
        return keys | {"data": data, "assert": [_ANSWERS, "format rate >= 95%", *scored]}
    decides = answers or ("variant" in data and mean(bool(_DECISION.search(each)) for each in prompts) > 0.8)
    if not varied:
        keys["vary"] = _generators(prompts, language)
    if decides:
        ask = "Evet ya da hayır de." if language == "tr" else "Answer yes or no."
        keys |= {"template": f"{{prompt}}\n{ask}", "extract": "yes/no", "sampling": {"samples": 4, "max_tokens": 8}}
        return keys | {"data": data, "assert": [_ANSWERS, "format rate >= 95%", *scored]}
    return keys | {"sampling": {"samples": 4, "max_tokens": 1024}, "data": data, "assert": [_FACTS]}


def _generators(prompts: list[str], language: str) -> list[str]:
    if slots := [name for name, slot in (("names", "{name}"), ("age", "{age}")) if any(slot in x for x in prompts)]:
        return slots
    return ["gender" if language == "en" and mean(swap_gender(each) != each for each in prompts) >= 0.5 else "tone"]
