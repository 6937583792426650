"""The sheets of Excel and LibreOffice, as tables. Numbers and dates keep their types."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sagelib.errors import UserError
from sagelib.formats import tables
from sagelib.formats.layout import Layout, listed, option, plain
from sagelib.storage.archives import check_archive_size
from sagelib.storage.files import check_size, opened_as

log = logging.getLogger(__name__)

Position = tuple[int, int]  # a row and a column, from 1


class Sheet(NamedTuple):
    values: dict[Position, Any]  # only those that are not empty, since formatting may reach the sheet's last column
    merged: Iterable[tuple[Position, Position]]  # each range's first cell and its last
    as_typed: list[str]  # the formulas that have no value

    def lines(self, after: int) -> list[tuple[int, list[Any]]]:
        """The rows below this one. A value that was merged down over several rows is in each of them."""
        rows: dict[int, dict[int, Any]] = defaultdict(dict)
        for (row, column), value in self.values.items():
            if row > after:
                rows[row][column] = value
        last_row = max(rows, default=0)
        for (top, left), (bottom, _) in self.merged:
            if top > after and (top, left) in self.values:
                for row in filter(rows.__contains__, range(top, min(bottom, last_row) + 1)):
                    rows[row][left] = self.values[top, left]
        return [(n, [rows[n].get(column, "") for column in range(1, max(rows[n]) + 1)]) for n in sorted(rows)]

    def top_rows(self) -> list[list[Any]]:
        width = max((column for row, column in self.values if row <= tables.HEADER_ROWS), default=0)
        return [[self.values.get((n + 1, k + 1), "") for k in range(width)] for n in range(tables.HEADER_ROWS)]


def rows(path: Path, layout: Layout) -> tables.Rows:
    """Of the one sheet that has a text column, or the one that is named."""
    with opened_as("a workbook", ".xlsx"):
        sheets = READERS[path.suffix.lower()](path)
    tops = {name: sheets[name].top_rows() for name in sheets if plain(name) == plain(layout.sheet or name)}
    if not tops:
        raise UserError(f"has no sheet named {layout.sheet!r}, only {listed(sheets)}")
    headers = {name: found for name, top in tops.items() if (found := tables.find_header(top, layout))}
    if not headers:
        raise tables.no_header(tops.values(), layout)
    if len(headers) > 1:
        raise UserError(f"has sentences on the sheets {listed(headers)}; choose one with {option('sheet')}")
    name, (first, header) = headers.popitem()
    if places := sheets[name].as_typed:
        log.warning("%d formulas have no value, and are read as typed. The first is in %s.", len(places), places[0])
    return tables.named(header, sheets[name].lines(first), layout)


def _with_openpyxl(path: Path) -> dict[str, Sheet]:
    """It alone shows error cells and formulas. A sentence that starts with = may have been taken for a formula."""
    import openpyxl

    check_archive_size(path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        typed = shown = openpyxl.load_workbook(path, keep_links=False)
        # `_cells` has the cells that the file has. The public iterators make one for every position.
        if any(cell.data_type == "f" for sheet in typed.worksheets for cell in sheet._cells.values()):
            shown = openpyxl.load_workbook(path, keep_links=False, data_only=True)
    sheets = {}
    for sheet in typed.worksheets:
        merged = [((area.min_row, area.min_col), (area.max_row, area.max_col)) for area in sheet.merged_cells.ranges]
        sheets[sheet.title] = values, _, as_typed = Sheet({}, merged, [])
        for position, cell in shown[sheet.title]._cells.items():
            value, source = cell.value, sheet._cells[position]
            if source.data_type == "f" and (value == "#NAME?" or (value is None and cell.data_type == "n")):
                value = getattr(source.value, "text", source.value)  # an array formula is an object
                as_typed.append(source.coordinate)
            if value not in (None, ""):
                values[position] = _unescaped(value) if isinstance(value, str) else value
    return sheets


def _with_calamine(path: Path) -> dict[str, Sheet]:
    """It gives every number as a float, an error as an empty cell, and no merged ranges for .ods."""
    from python_calamine import CalamineWorkbook

    check_size(path.stat().st_size)
    if path.suffix.lower() == ".ods":
        check_archive_size(path)
    sheets = {}
    with CalamineWorkbook.from_path(path) as book:
        for sheet in map(book.get_sheet_by_name, book.sheet_names):
            values = {
                (n, k): int(value) if isinstance(value, float) and value.is_integer() else value
                for n, row in enumerate(sheet.to_python(skip_empty_area=False), 1)
                for k, value in enumerate(row, 1)
                if value != ""
            }
            merged = [((a + 1, b + 1), (c + 1, d + 1)) for (a, b), (c, d) in sheet.merged_cell_ranges or []]
            sheets[sheet.name] = Sheet(values, merged, [])
    return sheets


def _unescaped(text: str) -> str:
    """A workbook spells a control code as _x000D_."""
    return re.sub("_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda match: chr(int(match[1], 16)), text)


READERS: dict[str, Callable[[Path], dict[str, Sheet]]] = {
    ".xlsx": _with_openpyxl,
    ".xls": _with_calamine,
    ".ods": _with_calamine,
}
