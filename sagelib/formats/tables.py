"""Tables as people save them: finding the header, and naming each row's cells by it. Delimited text is cut here."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from sagelib.errors import UserError
from sagelib.formats.faults import Placed
from sagelib.formats.layout import NAMES, Cells, Layout, listed, option
from sagelib.formats.text import is_blank
from sagelib.storage.files import MAX_BYTES

log = logging.getLogger(__name__)

Rows = Iterator[Placed[Cells]]
Line = tuple[int, Sequence[Any] | UserError]  # a row's number, as Excel shows it, and its cells

TABLES = (".xlsx", ".csv", ".tsv")  # the endings that can be written, too
HEADER_ROWS = 10  # a table's header may follow a title, but no further down than this
EXCEL_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
# What Excel would run as a formula. A CSV file has no types, so an export puts an apostrophe in front, as others do.
FORMULA = re.compile(r"(?!-?[\d.]*$)'*\s*[=+\-@＝＋－＠]")


def delimited(content: str, layout: Layout, delimiters: str = ",;\t") -> Rows:
    """`content` has its line ends as they were, since a cell keeps those inside it."""
    content = re.sub(r"\Asep=.\r?\n", "", content)  # a hint for Excel, which does not count it as a row
    tops = {delimiter: top_rows(content, delimiter) for delimiter in delimiters}
    headers = {delimiter: found for delimiter, top in tops.items() if (found := find_header(top, layout))}
    if not headers:
        raise no_header(tops.values(), layout)
    delimiter = min(headers, key=lambda each: (headers[each][0], -len(headers[each][1])))
    first, header = headers[delimiter]
    lines = _lines(content, delimiter, first, len(header))
    return named(header, (_fitted(line, header, delimiter) for line in lines), layout)


def top_rows(content: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(MAX_BYTES)  # a text that is too long gets a better message later
    return list(islice(csv.reader(io.StringIO(content, newline=""), delimiter=delimiter), HEADER_ROWS))


def find_header(top: Sequence[Sequence[Any]], layout: Layout) -> tuple[int, list[str]] | None:
    """The number and the cells of the first row that names a text column.

    Where the user numbers that column instead, there is no header: it is row 0, and names the columns 1, 2, and so on.
    """
    numbered = re.fullmatch("[1-9][0-9]?", layout.text_column or "")
    for number, row in enumerate(top[:1] if numbered else top, 1):
        names = [str(cell).strip(' "') for cell in row]
        if "text" in layout.keys(names) and (not numbered or "".join(names).isdigit()):  # as pandas heads a table
            return number, names
    width = max(map(len, top), default=0)
    return (0, list(map(str, range(1, width + 1)))) if numbered and int(numbered[0]) <= width else None


def no_header(tops: Iterable[Sequence[Sequence[Any]]], layout: Layout) -> UserError:
    """It lists the likeliest header: the first row that has several cells, however the rows were cut."""
    rows = [
        (at, [str(cell).strip() for cell in row if str(cell).strip()]) for top in tops for at, row in enumerate(top)
    ]
    filled = [(len(names) == 1, at, -len(names), names) for at, names in rows if names]
    if not filled:
        return UserError(f"holds no sentences: its first {HEADER_ROWS} rows are empty")
    return UserError(
        f"is a table, but has no column named {layout.text_column or ' or '.join(NAMES['text'])}. "
        f"It has {listed(min(filled)[-1][:20])}; name the column of sentences with {option('text_column')}, "
        "or, if it has no header row, give that column's number"
    )


def named(header: list[str], lines: Iterable[Line], layout: Layout) -> Rows:
    """Empty rows are skipped, and so is the header where it comes again, as it does in files that were joined."""
    names = [name.strip() for name in header]
    text_at, repeats = layout.keys(names).index("text"), 0
    for number, cells in lines:
        if isinstance(cells, UserError):
            yield f"row {number}", cells
            continue
        words = [str(cell).strip().removeprefix("\ufeff") for cell in cells]
        text = "".join(words[text_at : text_at + 1])
        if text == names[text_at] and [*filter(None, words)] == [*filter(None, names)]:
            repeats += 1
        elif EXCEL_ERROR.fullmatch(text):
            yield f"row {number}", UserError(f"{text} is Excel's error, and no sentence; fix its formula, or delete it")
        elif not is_blank("".join(words)):
            pairs = enumerate(zip_longest(names, cells, fillvalue=""), 1)
            yield (
                f"row {number}",
                [(name or f"column {n}", cell) for n, (name, cell) in pairs if f"{name}{cell}".strip()],
            )
    if repeats:
        log.warning("Rows that repeat the header are skipped (%d).", repeats)


def _lines(content: str, delimiter: str, first: int, width: int) -> Iterable[Line]:
    """The rows after the header. Excel quotes the cells of a table with tabs, and most other programs do not."""
    stream = io.StringIO(content, newline="")
    list(islice(csv.reader(stream, delimiter=delimiter), first))  # not strictly, since a title may have any quotes
    body, rows, fault = stream.read(), list[list[str]](), list[Line]()
    try:
        rows.extend(csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        fault = [(first + len(rows) + 1, UserError(f"a quotation mark is out of place ({error})"))]
    joined = [n for n, row in enumerate(rows, first + 1) if any("\n" in c and delimiter in c for c in row)]
    if fault or joined:
        unquoted = [line.split(delimiter) for line in re.split(r"\r\n?|\n", body)]
        if all(len(row) == width for row in unquoted if any(row)):
            if delimiter == "\t":
                return enumerate(unquoted, first + 1)
            if joined:
                log.warning("Row %d has a cell that looks like several rows. Is a quotation mark left open?", joined[0])
    return chain(enumerate(rows, first + 1), fault)


def _fitted(line: Line, header: list[str], delimiter: str) -> Line:
    number, cells = line
    if isinstance(cells, UserError) or is_blank("".join(cells)):
        return line
    if any(name.strip() for name in header[len(cells) :]):
        return number, UserError(f"has fewer cells than the header; is a {delimiter!r} missing?")
    if any(cell.strip() for cell in cells[len(header) :]):
        return number, UserError(f"has more cells than the header; quote a text that holds {delimiter!r}")
    return number, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell[1:]) else cell for cell in cells]
