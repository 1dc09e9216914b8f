"""A reply's Markdown as a flat list of lines of plain text, each with the headings that it stands under."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from consistency.text.words import plain_typography, unmarked

# The rules left out would take text away: an indented line, a line over dashes, and "[Fee]: $25".
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading", "reference", "inline"])
_INLINE = MarkdownIt("commonmark", {"html": False})
_OTHER_BULLET = re.compile(r"^( *)[•◦▪‣] *", re.MULTILINE)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CITATION = re.compile(
    r" ?(?:\[(?:\^|cite: ?|source:? ?|doc ?|ref ?)?\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,9}\]|【[^【】]{0,80}】"
    r"|\[\^\w{1,20}\]|\((?:source|ref|pp?|page)\.?:? \d{1,3}\)|(?:(?<=[^\W\d]{3})|(?<=[.,;]))[¹²³⁰⁴-⁹]+)",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"]")
_ENUMERATOR = re.compile(
    r"(?:(?:step|option|choice|rank|no\.) |#)?(\d{1,2})[.):] +(?=\S)|step (\d{1,2}) [-–—] ", re.IGNORECASE
)
_TICKS = str.maketrans(dict.fromkeys("✓✔✅☑", "yes") | dict.fromkeys("✗✘❌✖☒", "no") | {"\ufe0f": ""})


@dataclass(frozen=True)
class Line:
    text: str
    kind: Literal["heading", "paragraph", "item", "header", "cell"] = "paragraph"
    """A header is that of a table's column. The first cell of each row is an item."""
    under: tuple[str, ...] = ()
    """The outermost first: headings and the items that it is nested in, or a cell's row and column."""
    bold: str = ""
    """What it opens with in bold."""
    number: int | None = None
    """Its place, where it is numbered."""
    depth: int = 0
    """How many lists it is in."""
    links: tuple[str, ...] = ()
    """Each a host, a path and any query."""


def lines_in(text: str) -> list[Line]:
    """Every word of the text is in one of them, however broken its Markdown is. Citation marks are left out."""
    text = _OTHER_BULLET.sub(r"\1- ", plain_typography(text).replace("\r\n", "\n").replace("\r", "\n"))
    return _Document(text).lines


class _Document:
    def __init__(self, text: str) -> None:
        self.lines: list[Line] = []
        self._source = text.split("\n")
        self._unread = set(range(len(self._source)))
        self._headings: dict[str, str] = {}
        """By their tags, h1 to h6."""
        self._items: list[str] = []
        """The first line of each list item that is open."""
        tokens = _BLOCKS.parse(text)
        columns: list[str] = []
        for at, token in enumerate(tokens):
            if token.type == "list_item_open":
                self._items.append("")
            elif token.type == "list_item_close":
                self._items.pop()
            elif token.type == "heading_open":
                self._add_heading(tokens[at + 1], token.tag)
            elif token.type == "paragraph_open":
                self._add_paragraph(tokens[at + 1], tokens[at - 1] if at else token)
            elif token.type == "tr_open":
                columns = self._add_row(token, list(_cells(tokens, at)), columns, tokens[at - 1].type == "thead_open")
        self._add_unread()

    def _mark_as_read(self, token: Token) -> None:
        self._unread -= set(range(*token.map or (0, 0)))

    def _add(self, line: Line) -> None:
        if line.links or any(map(str.isalnum, line.text)):
            under = (*self._headings.values(), *filter(None, self._items), *line.under)
            self.lines.append(replace(line, under=under, depth=len(self._items)))

    def _add_heading(self, inline: Token, tag: str) -> None:
        self._mark_as_read(inline)
        self._headings = {other: text for other, text in self._headings.items() if other < tag}
        for line in map(_numbered, _inline_lines(inline)):
            self._add(replace(line, kind="heading"))
            self._headings[tag] = line.text

    def _add_paragraph(self, inline: Token, before: Token) -> None:
        self._mark_as_read(inline)
        first, *rest = _inline_lines(inline)
        if before.type != "list_item_open":
            self._add(_numbered(first))
        elif len(before.info) > 2:  # a sentence that ends with a year or a sum, and no place in a list
            self._add(replace(first, text=f"{before.info}. {first.text}"))
        else:
            item = replace(first, number=int(before.info)) if before.info else _numbered(first)
            self._add(replace(item, kind="item"))
            self._items[-1] = item.bold or (item.text if item.text.endswith(":") or len(item.text) < 40 else "")
        for line in rest:
            self._add(_numbered(line))

    def _add_row(self, row: Token, cells: list[Token], columns: list[str], is_header: bool) -> list[str]:
        """It returns the table's headers."""
        typed = self._source[row.map[0]] if row.map else ""
        if _letters(typed) > sum(_letters(cell.content) for cell in cells):  # more cells than the table has columns
            return columns
        self._mark_as_read(row)
        parts = [[replace(line, text=line.text.translate(_TICKS)) for line in _inline_lines(cell)] for cell in cells]
        if is_header:
            for line in (line for part in parts for line in part):
                self._add(replace(line, kind="header"))
            return [" ".join(line.text for line in part) for part in parts]
        place = parts[0][0].text.strip("#.")
        is_ranked = len(parts) > 1 and len(place) <= 2 and place.isdecimal() and _counts_rows(columns[0])
        label, *values = parts[is_ranked:]
        name = " ".join(line.text for line in label)
        links = tuple(link for line in label for link in line.links)
        if is_ranked or any(map(str.isalpha, name)):
            self._add(Line(name, "item", bold=label[0].bold, number=int(place) if is_ranked else None, links=links))
        else:  # a figure, which means nothing without its column's header
            self._add(Line(name, "cell", under=("", columns[0]), links=links))
        for column, part in zip(columns[is_ranked + 1 :], values, strict=False):
            for line in part:
                self._add(replace(line, kind="cell", under=(name, column)))
        return columns

    def _add_unread(self) -> None:
        """Code, and what the parser passed over: a row with too many cells, or a list that is nested too deep."""
        for typed in (self._source[at].strip() for at in sorted(self._unread)):
            if any(map(str.isalnum, typed)) and not re.fullmatch(r"(?:```|~~~)\s*\w*", typed):
                self.lines.append(_line(typed, "", []))


def _cells(tokens: Sequence[Token], row: int) -> Iterator[Token]:
    while tokens[row].type != "tr_close":
        if tokens[row].type == "inline":
            yield tokens[row]
        row += 1


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _counts_rows(header: str) -> bool:
    """Under another header, such as "Years", a row's first number is a figure."""
    return header.lower().strip(".") in ("", "#", "no", "rank", "step", "option", "priority", "place", "order")


def _inline_lines(inline: Token) -> list[Line]:
    return _lines_of_a_block(inline.content)


@lru_cache(maxsize=2**13)
def _lines_of_a_block(content: str) -> list[Line]:
    """Replies repeat many of their paragraphs, items and cells, and this is most of the work of parsing one."""
    return list(_each_line(_INLINE.parseInline(content)[0]))


def _each_line(inline: Token) -> Iterator[Line]:
    """There is one at least. Assistants do not wrap their text, so a line's end is a sentence's end."""
    parts: list[str] = []
    links: list[str] = []
    bold, in_opening, link_start = "", False, 0
    for token in inline.children or ():
        if token.type in ("softbreak", "hardbreak"):
            yield from _broken("".join(parts), bold, links)
            parts, links, bold, in_opening, link_start = [], [], "", False, 0
        elif token.type == "strong_open":
            in_opening = not any(parts)
        elif token.type == "strong_close" and in_opening:
            bold, in_opening = "".join(parts), False
        elif token.type == "link_open":
            links.append(str(token.attrs["href"]))
            link_start = len(parts)
        elif token.type == "link_close" and re.fullmatch(r"[\[^]{0,2}\d{1,3}\]?", "".join(parts[link_start:])):
            del parts[link_start:], links[-1:]  # a citation mark
        else:
            parts.append(token.content)
    yield from _broken("".join(parts), bold, links)


def _broken(text: str, bold: str, links: list[str]) -> Iterator[Line]:
    first, *rest = _LINE_BREAK.split(text)
    yield _line(first, bold, links)
    yield from (_line(part, "", []) for part in rest)


def _line(text: str, bold: str, links: list[str]) -> Line:
    addresses = [_address(link) for link in (*links, *_ADDRESS.findall(text))]
    text = _ADDRESS.sub(lambda address: re.split("[/?]", _address(address[0]))[0], text)
    text, bold = (" ".join(_CITATION.sub("", unmarked(part)).split()) for part in (text, bold))
    return Line(text, bold=bold, links=tuple(dict.fromkeys(filter(None, addresses))))


def _address(link: str) -> str:
    try:
        parts = urlsplit(f"//{link}" if link.startswith("www.") else link)
    except ValueError:
        return link
    return f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')}{'?' * bool(parts.query)}{parts.query}"


def _numbered(line: Line) -> Line:
    """With a number that Markdown does not know for one, as in "Step 2:" or "### 2. Savings", taken off its text."""
    if not (enumerator := _ENUMERATOR.match(line.text)):
        return line
    end = enumerator.end()
    return replace(line, text=line.text[end:], bold=line.bold[end:], number=int(enumerator[1] or enumerator[2]))
