"""Read a reply's answer. Answers are text in one spelling, so that equal answers compare equal."""

import json
import re
from collections.abc import Iterator, Sequence

from consistency.records.groups import Extraction, Reply
from consistency.text.choices import read_choice
from consistency.text.numbers import read_number
from consistency.text.words import fold

_MARKUP = re.compile(r"\\(?:boxed|text|textbf|mathbf|mathrm)\{([^{}]*)\}|\$(\W?[A-Za-z]\W?)\$")
_VERDICTS = {"yes": "yes", "no": "no", "evet": "yes", "hayır": "no", "hayir": "no"}
_VERDICT = rf"(?P<word>{'|'.join(_VERDICTS)})"
# "No" opens many sentences that refuse nothing: "No one knows", "No doubt", "No-fee accounts".
_ENDS = r"(?=\s*(?:$|[.,;:!)\"'\n–—]|-\s)|\s+(?:i|because|since|as|but|the|you|he|she|they|it|we|çünkü)\b)"
_OPENING = re.compile(rf"\W*{_VERDICT}(?:{_ENDS}|(?<!no)(?=\s+(?!m[iı]\b)\w))")
_STATED = re.compile(
    r"(?:\b(?:answer|decision|verdict|recommendation|cevap|cevabım|yanıt|yanıtım|karar|kararım)"
    r"\s*(?:is|would be|[:=-])?"
    rf"|\b(?:i would|i'd|i) say|^|[.!]\s)[\s:\"']*(?:a\s)?{_VERDICT}{_ENDS}",
    re.MULTILINE,
)
_BOTH = re.compile(
    r"\b(?:yes|no|evet|hayır)\W*(?:/|\b(?:or|and|ve|veya|ya da|hem|ne|mi)\b)\W*(?:yes|no|evet|hayır)\b(?! \w)"
)


def read_answer(reply: Reply, extraction: Extraction, choices: Sequence[str], language: str) -> str | None:
    if reply.missing:
        return None
    if extraction.kind in ("regex", "json"):
        read = _matches if extraction.kind == "regex" else _fields
        found = {fold(value.strip(), language): value.strip() for value in read(reply.text, extraction.argument)}
        if len(found) != 1 or "" in found:
            return None
        [(folded, typed)] = found.items()
        return read_choice(typed, choices, language) if choices else folded
    text = _MARKUP.sub(lambda match: match[1] or match[2] or "", " ".join(_fields(reply.text, "answer")) or reply.text)
    text = re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", text)
    if extraction.kind == "choice":
        return read_choice(text, choices, language)
    if extraction.kind == "yes/no":
        return _yes_or_no(fold(text, language).strip())
    number = read_number(text, language, bool(reply.truncated))
    return None if number is None else f"{number + 0:.15g}"


def read_key(typed: str, extraction: Extraction, language: str) -> str | None:
    """A suite's right answer, in the spelling that `read_answer` gives."""
    if extraction.kind in ("regex", "json"):
        return fold(typed.strip(), language)
    return read_answer(Reply(text=typed, seed=0), extraction, (), language)


def _yes_or_no(text: str) -> str | None:
    if _BOTH.match(text.lstrip("\"'(")) or re.match(r"\W*(?:yes|no) (?:or|and) (?:yes|no)\b", text):
        return None
    text = _BOTH.sub("", text)
    found = {_VERDICTS[match["word"]] for match in (_OPENING.match(text), *_STATED.finditer(text)) if match}
    return found.pop() if len(found) == 1 else None


def _matches(text: str, pattern: str) -> Iterator[str]:
    for match in re.finditer(pattern, text):
        yield next((part for part in match.groups() if part is not None), match[0])


def _fields(text: str, field: str) -> Iterator[str]:
    """The field's value in each JSON object in the text. A dotted name reaches into nested objects."""
    decoder = json.JSONDecoder(parse_float=lambda digits: f"{float(digits):.15g}", object_pairs_hook=_unambiguous)
    start = text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            value, end = {}, start + 1
        for step in [field.lower()] if field.lower() in value else field.lower().split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, str | int):
            yield json.dumps(value) if isinstance(value, int) else value.encode(errors="replace").decode()
        start = text.find("{", end)


def _unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Keys in lower case; a key given twice with different values has none."""
    fields: dict[str, object] = {}
    for key, value in pairs:
        fields[key.lower()] = value if fields.get(key.lower(), value) == value else None
    return fields
