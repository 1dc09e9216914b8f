"""Rows from a grid of cells: CSV, TSV and xlsx, as people save them."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from consistency.errors import ConsistencyError, suggest
from consistency.suite.data.rows import MOST_BYTES, TWICE, Row, RowError, plain_name
from consistency.suite.files import read_bytes

Line = tuple[int, Sequence[Any]]
"""Its number in the file, and its cells."""

_SEPARATORS = ",;\t|"
_LINES_SEEN = 50
_MOST_TITLES = 5
_NAME = re.compile(r"[^\W\d][\w/-]*(?: [\w/()-]+){0,2}")
_SEPARATES = re.compile(r'\t|\||^\s*"|[,;](?!\s)(?!(?<=\d,)\d{3}\b)|^\s*\w*\d\w*[,;] ')


@dataclass(frozen=True)
class Layout:
    wanted: Sequence[str] = ()
    """Columns that the header must hold."""
    columns: Sequence[str] = ()
    """Names for a file that has no header."""
    sheet: str | None = None
    encoding: str | None = None


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def _width(cells: Sequence[Any]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if _filled(cell)), default=0)


def _found(cells: Sequence[Any], layout: Layout) -> int:
    return len({plain_name(str(cell)) for cell in cells} & set(map(plain_name, layout.wanted)))


def _header(lines: Sequence[Line], layout: Layout) -> tuple[int, Sequence[Any]]:
    """How many lines come before the data, and the columns' names. A title may stand above them."""
    if layout.columns:
        return 0, layout.columns
    counts = [sum(map(_filled, cells)) for _, cells in lines]
    usual = Counter(counts).most_common(1)[0][0]
    at = max(range(len(lines)), key=lambda at: (_found(lines[at][1], layout), counts[at] >= min(usual, 2), -at))
    if counts[at] < usual:  # a title of several cells, if a row of names for all the columns follows
        best = _found(lines[at][1], layout)
        for later in range(at + 1, min(at + _MOST_TITLES, len(lines))):
            if counts[later] >= usual:
                is_header = _is_names(lines[later][1]) and _found(lines[later][1], layout) >= best
                return (later + 1, lines[later][1]) if is_header else (at + 1, lines[at][1])
    return at + 1, lines[at][1]


def _is_names(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and _NAME.fullmatch(cell.strip()) for cell in filter(_filled, cells))


def _is_one_column_of_prose(text: str, layout: Layout) -> bool:
    """Whether its lines are sentences, whose commas and semicolons are their own: "I earn $42,500, so ..."."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), _LINES_SEEN))
    if not lines or len(layout.columns) > 1 or any(_SEPARATES.search(line) for line in lines):
        return False
    return len(layout.columns) == 1 or all(len(line.split()) > 3 and line.strip()[-1] in ".?!" for line in lines[:2])


def _rows(name: str, lines: Iterable[Line], layout: Layout) -> Iterator[Row]:
    lines = (line for line in lines if any(map(_filled, line[1])))
    if not (first := list(islice(lines, _LINES_SEEN))):
        return
    start, header = _header(first, layout)
    names = [str(cell).strip() if _filled(cell) else "" for cell in header]
    repeated = {name: TWICE for name, count in Counter(names).items() if name and count > 1}
    for number, cells in chain(first[start:], lines):
        if cells == header:  # files that were joined end to end
            continue
        fault = None
        if _width(cells) > len(names):
            fault = f"this row has {_width(cells)} cells for {len(names)} columns. Quote text that holds the separator."
        fields = dict.fromkeys(names) | dict(zip(names, cells, strict=False)) | repeated
        fields.pop("", None)
        yield Row(f"{name}:{number}", fields, fault)


def _lines(path: Path, text: str, separator: str, quoted: bool, spaced: bool = True) -> Iterator[Line]:
    quotechar = '"' if quoted else None
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quotechar, strict=True, skipinitialspace=spaced
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise RowError(
            f'{path}:{number}: cannot read this row ({error}). Close each quote, and write " inside quotes as "".'
        ) from None


def read_delimited(path: Path, text: str, layout: Layout) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    separators = _SEPARATORS
    if _is_one_column_of_prose(text, layout):
        return list(_rows(str(path), _lines(path, text, "\t", quoted=False, spaced=False), layout))
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way of saying it
        separators, text = declared[1], "\n" + text[declared.end() :]

    def fit(separator: str) -> tuple[int, bool, float, int]:
        """By the suite's own columns. A sniffer sees only the text, and splits a lone column of prose at its commas."""
        lines: list[Line] = []
        with suppress(RowError):
            lines.extend(islice((x for x in _lines(path, text, separator, True) if _width(x[1])), _LINES_SEEN))
        if not lines:
            return -1, False, 0, 0
        start, header = _header(lines, layout)
        even = sum(len(cells) == len(header) for _, cells in lines[start:]) / max(len(lines) - start, 1)
        return _found(header, layout), len(header) > 1 and even > 0.5, even, len(header)

    separator = max(separators, key=fit)
    # A space after every separator of the header, or before a quote, is the file's style. Any other is a prompt's own.
    mark = re.escape(separator)
    spaced = bool(
        re.search(rf'\A(?:[^\n{mark}]*\n)*[^\n{mark}]*(?:{mark} [^\n{mark}]*)+$|(?:^|{mark}) +"(?!")', text, re.M)
    )
    try:
        return list(_rows(str(path), _lines(path, text, separator, True, spaced), layout))
    except RowError as error:
        # Most programs write tab-separated text with its quotes as they are.
        rows = list(_rows(str(path), _lines(path, text, "\t", False, spaced), layout))
        if path.suffix.lower() != ".tsv" and separator != "\t":
            raise
        if not rows or any(row.fault or None in row.fields.values() for row in rows):
            raise error from None
        return rows


def read_workbook(path: Path, layout: Layout) -> list[Row]:
    sheets = {name: list(_rows(f"{path}[{name}]", lines, layout)) for name, lines in _sheets(path).items()}
    if layout.sheet is not None:
        by_name = {plain_name(name): rows for name, rows in sheets.items()}
        if plain_name(layout.sheet) not in by_name:
            raise ConsistencyError(f"{path} has no sheet `{layout.sheet}`. {suggest(layout.sheet, sheets)}")
        return by_name[plain_name(layout.sheet)]
    found = {name: _found(list(rows[0].fields), layout) for name, rows in sheets.items() if rows}
    best = [name for name, count in found.items() if count == max(found.values())]
    if not layout.wanted and best:
        return max(sheets.values(), key=len)
    if len(best) > 1 and found[best[0]] == len(set(map(plain_name, layout.wanted))):
        raise ConsistencyError(f"several sheets of {path} fit: {', '.join(best)}. Name one, as `sheet` under `data`.")
    return sheets[best[0]] if best else []


def _fill_down(grid: list[list[Any]], left: int, top: int, right: int, bottom: int) -> None:
    """A cell that is merged over several rows belongs to each. A title is merged over columns."""
    for row in grid[top:bottom] if left == right else ():
        if any(map(_filled, row)) and left <= len(grid[top - 1]):
            row += [None] * (left - len(row))
            row[left - 1] = grid[top - 1][left - 1]


def _sheets(path: Path) -> dict[str, list[Line]]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    packed = io.BytesIO(read_bytes(path, MOST_BYTES))
    try:
        with zipfile.ZipFile(packed) as archive, warnings.catch_warnings():
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"unpacked, it is larger than {MOST_BYTES // 10**6:,} MB")
            warnings.simplefilter("ignore")  # about styles and drawings
            sheets = {}
            for sheet in openpyxl.load_workbook(packed, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs declare a wrong size
                grid = [list(row) for row in sheet.iter_rows(values_only=True)]
                # A workbook that is read as a stream does not give its merged cells.
                for merged in re.findall(rb'mergeCell ref="([\w:]+)"', archive.read(cast(Any, sheet)._worksheet_path)):
                    _fill_down(grid, *cast(Any, range_boundaries(merged.decode())))
                sheets[sheet.title] = list[Line](enumerate(grid, 1))
            return sheets
    except Exception as error:  # a damaged workbook raises many kinds
        raise ConsistencyError(f"cannot read the workbook {path}: {error}. Save it again as .xlsx or CSV.") from None
