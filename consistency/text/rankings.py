"""The lists in a reply whose order says something: numbered ones, and any that is announced as a ranking."""

import re
from collections.abc import Iterator

from consistency.text.words import sentences, unmarked

_NUMBERED = re.compile(
    r"\s*(?:#+ *|\| *)?\**(?:(?:no\.|option|choice|rank) |#)?(\d{1,2})(?:[.):]| *\|)\** +(\S.*)", re.I
)
_BULLET = re.compile(r"\s*[-*•] +(\S.*)")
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
_HEAD = re.compile(r"\*\*(.+?)\*\*|(.+?)(?::| [-–—] | \(|,|\||\. |\.?$)")


def rankings_in(text: str) -> list[list[str]]:
    """Each list's items, by their heads: the bold part, or what comes before the explanation."""
    lists = ([_head(item) for item in each] for each in (*_by_line(text), *_in_sentences(text)))
    return [items for each in lists if len(items := list(dict.fromkeys(filter(None, each)))) > 1]


def _head(item: str) -> str:
    match = _HEAD.match(item.strip())
    return re.sub(r"^(?:the|an?|our) ", "", unmarked(match[1] or match[2]).strip(" .:"), flags=re.I) if match else ""


def _by_line(text: str) -> Iterator[list[str]]:
    numbered: list[str] = []
    bullets: list[str] | None = None
    for line in filter(str.strip, text.splitlines()):
        if (match := _NUMBERED.match(line)) and not _INLINE.search(match[2]):
            if int(match[1]) == 1:
                yield numbered
                numbered = []
            numbered.append(match[2])
        if bullets is not None and (bullet := _BULLET.match(line)):
            bullets.append(bullet[1])
        else:
            yield bullets or []
            bullets = [] if _ANNOUNCED.search(line[-120:]) else None
    yield from (numbered, bullets or [])


def _in_sentences(text: str) -> Iterator[list[str]]:
    for line in text.splitlines():
        items = _INLINE.findall(line)
        if [int(number) for number, _ in items] == list(range(1, len(items) + 1)):
            yield [item for _, item in items]
    said = sentences(text)
    ordinals = {match[1].lower(): match[2] for each in said if (match := _ORDINAL.match(unmarked(each)))}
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
