"""Bring a gradebook up to date, and keep all that the teacher has typed into it."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell.cell import MergedCell

from sagelib.errors import UserError, located
from sagelib.export import write_table
from sagelib.formats.tables import FORMULA
from sagelib.storage.files import ENCODINGS, encoding_of, opened_as, write_json
from sagelib.storage.outputs import write_outputs

KEY = "submission"  # the header of the column that names each row

Marks = dict[str, dict[str, Any]]  # for each submission, the value under each header, or None for an empty cell
Rows = list[list[Any]]


def record(path: Path, marks: Marks) -> Path:
    """Put the marks into the .xlsx gradebook at `path`, and into a .csv of that name. Returns the one saved last.

    A cell is the teacher's if it differs from what the last marking gave, which a file beside the gradebook records.
    """
    record_file = path.with_name(f".{path.stem}.json")
    before = json.loads(record_file.read_bytes()) if record_file.exists() else {}
    files = _saved(path)
    for file in files:
        if content := _updated(file, marks, before):
            write_outputs({file: content})
    if not files:
        write_table(pd.DataFrame([{KEY: name} | row for name, row in marks.items()], dtype=object), path)
    write_json(record_file, before | marks)
    for file in filter(Path.exists, map(path.with_suffix, (".xls", ".ods", ".numbers", ".txt"))):
        print(f"{file.name} is not updated. If it has your marks, save it as .xlsx and grade again.", file=sys.stderr)
    return files[-1] if files else path


def check_readable(path: Path) -> None:
    """Refuse, before any marking, a gradebook that `record` could not read."""
    for file in _saved(path):
        _updated(file, {}, {})


def _saved(path: Path) -> list[Path]:
    return sorted(filter(Path.exists, [path, path.with_suffix(".csv")]), key=lambda file: file.stat().st_mtime)


def _updated(file: Path, marks: Marks, before: Marks) -> bytes | None:
    """Return the file's new content, or None if no cell changes."""
    with located(file), opened_as("a gradebook", file.suffix):
        return (_updated_csv if file.suffix == ".csv" else _updated_workbook)(file.read_bytes(), marks, before)


def _updated_workbook(data: bytes, marks: Marks, before: Marks) -> bytes | None:
    book = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
    headers = {KEY}.union(*marks.values())
    sheet = max(
        book.worksheets, key=lambda sheet: max((len(headers & set(map(_text, row))) for row in sheet.values), default=0)
    )
    changes = list(_changes(list(map(list, sheet.values)), marks, before))
    for row, column, value in changes:
        if not isinstance(cell := sheet.cell(row + 1, column + 1), MergedCell):
            cell.value = value
            if isinstance(value, str):
                cell.data_type = "s"  # a file's name that starts with = is no formula
    book.save(saved := io.BytesIO())
    return saved.getvalue() if changes else None


def _updated_csv(data: bytes, marks: Marks, before: Marks) -> bytes | None:
    """The file keeps its encoding, so that a wrong guess at it cannot spoil what was typed."""
    encoding = "utf-8-sig" if data.isascii() else encoding_of(data, (*ENCODINGS, "cp1252"))
    text = data.decode(encoding)
    tables = {mark: list(csv.reader(io.StringIO(text, newline=""), delimiter=mark)) for mark in ",;\t"}
    delimiter = max(tables, key=lambda mark: any(KEY in map(_text, row) for row in tables[mark]))
    rows = tables[delimiter]
    changes = list(_changes(rows, marks, before))
    for row, column, value in changes:
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = f"'{value}" if isinstance(value, str) and FORMULA.match(value) else _text(value)
    width, saved = max(map(len, rows)), io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(row + [""] * (width - len(row)) for row in rows)
    try:
        return saved.getvalue().encode(encoding) if changes else None
    except UnicodeError:
        raise UserError("its encoding cannot hold a submission's name; save it as CSV UTF-8") from None


def _changes(rows: Rows, marks: Marks, before: Marks) -> Iterator[tuple[int, int, Any]]:
    """Yield the row, the column and the new value of each cell that changes. What is missing goes at the end."""
    cells = {(n, k): text for n, row in enumerate(rows) for k, text in enumerate(map(_text, row)) if text}
    top = next((n for (n, _), text in cells.items() if text == KEY), None)
    if top is None:
        raise UserError(f"has no column named {KEY}; put that header back, or move the file away")
    columns = {text: k for (n, k), text in reversed(cells.items()) if n == top}
    last_row, last_column = map(max, zip(*cells, strict=True))
    for name, marked in marks.items():
        places = [n for (n, k), text in cells.items() if k == columns[KEY] and text in (_text(name), f"'{name}")]
        if not places:
            places = [last_row := last_row + 1]
            yield last_row, columns[KEY], name
        for header, value in marked.items():
            if value is not None and header not in columns:
                columns[header] = last_column = last_column + 1
                yield top, last_column, header
            for row in places if header in columns else []:
                there = cells.get((row, columns[header]), "")
                if there == _text(value):
                    continue
                if there in ("", _text(before.get(name, {}).get(header))):
                    yield row, columns[header], value
                elif value is not None:
                    print(f"{name}: {header}: your {there} is kept; marking gives {_text(value)}", file=sys.stderr)


def _text(value: object) -> str:
    """Return a cell as text, in which 15, 15.0 and "15,00" are the same."""
    return "" if value is None else re.sub(r"^(\d+)[.,]0+$", r"\1", str(value).strip())
