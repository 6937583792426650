"""Tables for other programs: the user's own columns with ours beside them, as Excel opens them."""

import csv
import datetime
import hashlib
import io
import json
import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from sagelib import paths
from sagelib.errors import UserError, located
from sagelib.formats.faults import faultless
from sagelib.formats.layout import Cells, Layout, by_name, unused
from sagelib.formats.records import SourceFile
from sagelib.formats.tables import FORMULA, TABLES
from sagelib.storage.files import digest, write_bytes
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

MAX_ROWS, MAX_CELL = 1_048_575, 32_767  # Excel's own limits, less the header row


def own_columns(path: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """A file under its own headers, with its cells as they were typed. Its rows are numbered as `read` numbers them."""
    with located(path):
        if layout.get("sentences"):
            raise UserError("has no rows of its own for sentences; `read` gives them with their paragraphs' columns")
        return as_typed(cells for _, cells in faultless(SourceFile(paths.expanded(path), Layout(**layout)).rows()))


def as_typed(typed: Iterable[Cells]) -> pd.DataFrame:
    return pd.DataFrame(map(by_name, typed), dtype=object)


def beside(own: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """All of `own`, and then `new`'s columns for the rows of the same number, renamed where a name is taken."""
    return own.join(new.rename(columns=lambda name: unused(name, own.columns)))


def plain_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows without their trees. A missing value is None, and a named tuple becomes a dict."""
    table = _without_trees(table).astype(object)
    rows = table.where(table.notna(), None).to_dict("records")
    return [{key: _plain(cell) for key, cell in row.items()} for row in rows]


def write_table(table: pd.DataFrame, path: str | os.PathLike[str], keep_changes: bool = True) -> Path | None:
    """As .xlsx, .csv or .tsv. No text becomes a formula, and an old file stays until the new one is whole.

    With `keep_changes`, an old file that is not as this function left it is first copied, with a warning.
    Returns that copy, if one was made.
    """
    path, table = paths.expanded(path), _without_trees(table)
    if (ending := path.suffix.lower()) not in TABLES:
        raise UserError(f"{path}: a table is saved as {' or '.join(TABLES)}")
    rows = [
        list(map(_cell, table.columns)),
        *([_cell(value) for value in row.values()] for row in plain_records(table)),
    ]
    with located(path):
        data = _workbook(rows) if ending == ".xlsx" else _delimited(rows, "\t" if ending == ".tsv" else ",")
    receipt = paths.cache() / "exports" / digest(str(path.resolve()))  # holds the hash of what was last written there
    copy = _copy_if_changed(path, receipt) if keep_changes and path.is_file() else None
    write_bytes(path, data)
    with suppress(UserError):  # with no receipt, the next export only makes a needless copy
        write_bytes(receipt, hashlib.sha256(data).digest())
    return copy


def _copy_if_changed(path: Path, receipt: Path) -> Path | None:
    found = hashlib.sha256(data := path.read_bytes())
    if receipt.is_file() and receipt.read_bytes() == found.digest():
        return None
    write_bytes(copy := path.with_stem(f"{path.stem}-yours-{found.hexdigest()[:6]}"), data)
    log.warning("%s may hold changes of yours, so it is kept as %s.", path.name, copy.name)
    return copy


def _without_trees(table: pd.DataFrame) -> pd.DataFrame:
    """A column of the user's own that happens to be named `tree` stays."""
    is_ours = "tree" in table and all(isinstance(cell, Tree) for cell in table["tree"].dropna())
    return table.drop(columns="tree") if is_ours else table


def _plain(cell: Any) -> Any:
    """A field that is optional, and was not given, is left out."""
    if hasattr(cell, "_asdict"):
        given = {name: x for name, x in cell._asdict().items() if x is not None or name not in cell._field_defaults}
        return {name: _plain(value) for name, value in given.items()}
    return list(map(_plain, cell)) if isinstance(cell, list) else cell


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel would round it
        return str(value)
    native = (int, float, datetime.date, datetime.time, datetime.timedelta)
    if value is None or isinstance(value, native):
        return value
    return str(value).encode("utf-8", "backslashreplace").decode()  # no table holds half of an emoji


def _delimited(rows: list[list[Any]], delimiter: str) -> bytes:
    """The first mark tells Excel that this is UTF-8. CSV has no types, so an apostrophe disarms a formula."""

    def disarmed(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(disarmed, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _workbook(rows: list[list[Any]]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    if len(rows) - 1 > MAX_ROWS:
        raise UserError(f"a sheet holds {MAX_ROWS:,} rows, and there are {len(rows) - 1:,}; save them as .jsonl")
    rows = [[_escaped(value) if isinstance(value, str) else value for value in row] for row in rows]
    for number, row in enumerate(rows, 1):
        if any(isinstance(value, str) and len(value) > MAX_CELL for value in row):
            raise UserError(f"row {number}: a cell holds at most {MAX_CELL:,} characters; save it as .jsonl")
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(*rows[:100], strict=True), 1):
        # A Chinese character is two bytes in this encoding, and two columns wide.
        widest = max(len(value.encode("gb18030")) if isinstance(value, str) else 10 for value in column)
        sheet.column_dimensions[openpyxl.utils.get_column_letter(number)].width = min(60, widest + 2)
    for row in rows:
        cells = [WriteOnlyCell(sheet, None if value == "" else value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type, cell.quotePrefix = "s", cell.data_type == "f"  # so it stays text when edited, too
        sheet.append(cells)
    book.save(data)
    return data.getvalue()


def _escaped(text: str) -> str:
    """XML cannot hold a control code, so a workbook spells it as _x000D_."""
    unsafe = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    return re.sub(unsafe, lambda match: f"_x{ord(match[0]):04X}_", text)
