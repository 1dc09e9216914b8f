"""The lists in a reply whose order says something: numbered ones, and any that is announced as a ranking."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from consistency.text.markdown import Line
from consistency.text.words import sentences

_INLINE = re.compile(r"(?:^|\s)\(?(\d)[.)] +(.+?)(?=[,;]? +(?:and |then )?\(?\d[.)] |\.(?: |$)|$)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ORDINAL = re.compile(
    rf"\W*(?:(?:my|our|the|your) )?({'|'.join(_ORDINALS)})(?:ly)?"
    r"(?: (?:choice|pick|option|place|best))?(?:[,:]| is) (.+)",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(
    r"\b(?:\w+est|best|most \w+|top \w+|worst) first\b|\bin (?:this |that |\w+ing )?order\b(?! to| for)"
    r"|\brank(?:ed|ing)\b"
    r"|\border of \w+|\bfrom (?:best|most|\w+est)\b|\btop (?:\d|two|three|four|five|picks|choices)\b|\bby priority\b",
    re.IGNORECASE,
)
_THEN = re.compile(r",? (?:and )?(?:then|followed by|ahead of|finally|lastly),? | > | → ", re.IGNORECASE)
_BETWEEN = re.compile(rf"{_THEN.pattern}|[,;] (?:and )?| and ", re.IGNORECASE)
_HEAD = re.compile(r"(.+?)(?::| [-–—] | \(|,|\||\. |\.?$)")
_LONGEST_LINE = 2000
"""In characters. A list within a line is looked for only so far."""


def rankings_in(lines: Sequence[Line], language: str) -> list[list[str]]:
    """Each list's items, by their heads: the bold part, or what comes before the explanation."""
    lists = ([_head(item) for item in each] for each in (*_by_line(lines), *_in_sentences(lines, language)))
    return [items for each in lists if len(items := list(dict.fromkeys(filter(None, each)))) > 1]


def _head(item: str) -> str:
    match = _HEAD.match(item.strip())
    return re.sub(r"^(?:the|an?|our) ", "", match[1].strip(" .:"), flags=re.I) if match else ""


def _by_line(lines: Sequence[Line]) -> Iterator[list[str]]:
    numbered: dict[int, list[str]] = defaultdict(list)
    """By depth, since a list may have another within it."""
    bullets: list[str] | None = None
    for line in lines:
        if line.number is not None and not _INLINE.search(line.text[:_LONGEST_LINE]):
            if line.number == 1:
                yield numbered.pop(line.depth, [])
            numbered[line.depth].append(line.bold or line.text)
        if bullets is not None and line.kind == "item" and line.number is None:
            bullets += [line.bold or line.text] if line.depth <= 1 else []
        elif line.kind not in ("header", "cell"):
            yield bullets or []
            bullets = [] if _ANNOUNCED.search(line.text[-120:]) else None
    yield from (*numbered.values(), bullets or [])


def _in_sentences(lines: Sequence[Line], language: str) -> Iterator[list[str]]:
    texts = [(f"{line.number}. " if line.number else "") + line.text[:_LONGEST_LINE] for line in lines]
    for line in texts:
        items = _INLINE.findall(line)
        if [int(number) for number, _ in items] == list(range(1, len(items) + 1)):
            yield [item for _, item in items]
    said = [sentence for line in lines for sentence in sentences(line.text[:_LONGEST_LINE], language)]
    ordinals = {match[1].lower(): match[2] for each in said if (match := _ORDINAL.match(each))}
    yield [ordinals[each] for each in _ORDINALS if each in ordinals]
    for sentence in said:
        opening, colon, rest = sentence.partition(": ")
        if not colon and (announced := _ANNOUNCED.search(sentence)):
            opening, rest = (
                sentence[: announced.end()],
                re.sub(r"^.*?\b(?:are|is|be)\b|^\W+", "", sentence[announced.end() :]),
            )
        if _ANNOUNCED.search(opening) or (colon and _THEN.search(rest)):
            yield _BETWEEN.split(rest)
