"""Tables as people save them, in delimited text or an Excel workbook: each row's place, and its cells by header."""

import csv
import io
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from sagelib.errors import UserError, first_line
from sagelib.formats.layout import NAMES, Cells, Layout, listed, option, plain
from sagelib.formats.text import is_blank
from sagelib.storage.files import MAX_BYTES, check_archive_size

log = logging.getLogger(__name__)

Rows = Iterator[tuple[str, Cells]]

HEADER_ROWS = 10  # a table's header may follow a title, but no further down than this


def delimited(content: str, layout: Layout, delimiters: str = ",;\t") -> Rows:
    if not (found := find_header(content, layout, delimiters)):
        top = content.split("\n", HEADER_ROWS)[:HEADER_ROWS]
        raise _no_header([line.split(delimiter) for line in top for delimiter in delimiters], layout)
    first, delimiter = found
    csv.field_size_limit(MAX_BYTES)  # a text that is too long gets a better message later
    body = io.StringIO(content.split("\n", first - 1)[-1])
    rows, number = csv.reader(body, delimiter=delimiter, strict=True), first
    try:
        header = next(rows)
        for number, cells in enumerate(rows, first + 1):
            if is_blank("".join(cells)):
                continue
            if any(name.strip() for name in header[len(cells) :]):
                raise UserError(f"row {number}: has fewer cells than the header; is a {delimiter!r} missing?")
            if any(cell.strip() for cell in cells[len(header) :]):
                raise UserError(f"row {number}: has more cells than the header; quote a text that holds {delimiter!r}")
            yield f"row {number}", _named(header, cells)
    except csv.Error as error:
        raise UserError(f"row {number + 1}: a quotation mark is out of place ({error})") from None


def find_header(content: str, layout: Layout, delimiters: str) -> tuple[int, str] | None:
    """The line and the delimiter of the first row that names a text column."""
    for number, line in enumerate(content.split("\n", HEADER_ROWS)[:HEADER_ROWS], 1):
        for delimiter in delimiters:
            if _is_header([cell.strip().strip('"') for cell in line.split(delimiter)], layout):
                return number, delimiter
    return None


def workbook(path: Path, layout: Layout) -> Rows:
    """The one sheet that has a text column, or the one that is named. Numbers and dates keep their types."""
    import openpyxl

    try:
        check_archive_size(path)
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            shown, typed = (
                stack.enter_context(closing(openpyxl.load_workbook(path, read_only=True, data_only=computed)))
                for computed in (True, False)
            )
            name, first = _choose_sheet(shown, layout)
            header, *rows = islice(_values(shown[name], typed[name]), first - 1, None)
    except UserError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise UserError(
            f"cannot be read as a workbook ({first_line(error)}); save it again as .xlsx, with no password"
        ) from None
    for number, cells in enumerate(rows, first + 1):
        if not is_blank("".join(map(str, cells))):
            yield f"row {number}", _named(header, cells)


def _choose_sheet(book: Any, layout: Layout) -> tuple[str, int]:
    """Its name, and the number of its header row."""
    sheets = [sheet for sheet in book.worksheets if not layout.sheet or plain(sheet.title) == plain(layout.sheet)]
    if not sheets:
        raise UserError(f"has no sheet named {layout.sheet!r}, only {listed(book.sheetnames)}")
    headers, tops = dict[str, int](), []
    for sheet in sheets:
        for number, row in enumerate(islice(_cells(sheet), HEADER_ROWS), 1):
            tops.append(["" if cell.value is None else str(cell.value) for cell in row])
            if _is_header(tops[-1], layout):
                headers.setdefault(sheet.title, number)
    if not headers:
        raise _no_header(tops, layout)
    if len(headers) > 1:
        raise UserError(f"has sentences on the sheets {listed(headers)}; choose one with {option('sheet')}")
    return headers.popitem()


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    return sheet.iter_rows()


def _values(shown: Any, typed: Any) -> Iterator[list[Any]]:
    """What each cell shows. A sentence that starts with = may have been taken for a formula, which has no value."""
    places = []
    for cells, sources in zip(_cells(shown), _cells(typed), strict=True):
        row = []
        for cell, source in zip(cells, sources, strict=True):
            value = cell.value
            if source.data_type == "f" and (value == "#NAME?" or (value is None and cell.data_type == "n")):
                value = getattr(source.value, "text", source.value)  # an array formula is an object
                places.append(source.coordinate)
            row.append(_unescaped(value) if isinstance(value, str) else "" if value is None else value)
        yield row
    if places:
        log.warning("%d formulas have no value, and are read as typed. The first is in %s.", len(places), places[0])


def _unescaped(text: str) -> str:
    """A workbook spells a control code as _x000D_."""
    return re.sub("_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda match: chr(int(match[1], 16)), text)


def _is_header(cells: Sequence[str], layout: Layout) -> bool:
    return any(layout.key(cell) == "text" for cell in cells)


def _no_header(top_rows: list[list[str]], layout: Layout) -> UserError:
    fullest = max(([cell.strip() for cell in row if cell.strip()] for row in top_rows), key=len, default=[])
    if not fullest:
        return UserError(f"holds no sentences: its first {HEADER_ROWS} rows are empty")
    return UserError(
        f"has no header row with a column named {layout.text_column or ' or '.join(NAMES['text'])}. It has "
        f"{listed(fullest)}; name the column of sentences with {option('text_column')}, or add a header"
    )


def _named(header: Sequence[Any], cells: Sequence[Any]) -> Cells:
    pairs = enumerate(zip_longest(header, cells, fillvalue=""), 1)
    return [(str(name).strip() or f"column {n}", cell) for n, (name, cell) in pairs if f"{name}{cell}".strip()]
