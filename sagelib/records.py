"""Source files as records: a dict with a `text` for each sentence, and the place where it stood."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sagelib.errors import UserError
from sagelib.files import read_text
from sagelib.syntax.conllu import sentences
from sagelib.text import is_blank

Records = Iterator[tuple[str, dict[str, Any]]]

NAMES = {
    "text": ("text", "sentence", "句子", "文本"),
    "label": ("label", "标签", "类别"),
    "id": ("id", "sent_id"),
    "split": ("split",),
    "entities": ("entities", "实体"),
}
HEADER_ROWS = 10  # a table's header may follow a title, but no further down than this


def read_records(path: Path, also: tuple[str, ...] = ()) -> Records:
    """Read a file by its ending. `also` are the endings that the caller reads itself, for the refusal to list."""
    readers = {
        ".txt": _plain_text,
        ".json": _json,
        ".jsonl": _json,
        ".conllu": _conllu,
        ".xml": _xml,
        ".csv": _table,
        ".tsv": _table,
    }
    if path.suffix.lower() not in readers:
        raise UserError(f"this kind of file is not read; save it as one of {', '.join([*readers, *also])}")
    content = read_text(path)
    return iter(()) if is_blank(content) else readers[path.suffix.lower()](content)


def plain(name: str) -> str:
    """A header or a label without its case, its outer spaces, and the full-width forms of a Chinese keyboard."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def _key(name: str) -> str:
    return next((key for key, names in NAMES.items() if plain(name) in names), name)


def _record(place: str, pairs: list[tuple[str, Any]]) -> tuple[str, dict[str, Any]]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if _key(name) in record:
            twins = " and ".join(repr(other) for other, _ in pairs if _key(other) == _key(name))
            raise UserError(f"{place}: {twins} both give the {_key(name)}; rename one")
        record[_key(name)] = value
    return place, record


def _lines(content: str) -> Iterator[tuple[str, str]]:
    return ((f"line {number}", line) for number, line in enumerate(content.split("\n"), 1) if not is_blank(line))


def _plain_text(content: str) -> Records:
    """A sentence on each line, unless it is Excel's "Unicode text": a table with tabs and a header."""
    if "\t" in content and _find_header(content, "\t"):
        return _table(content, "\t")
    return ((place, {"text": line}) for place, line in _lines(content))


def _json_lines(content: str) -> Records:
    for place, line in _lines(content):
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise UserError(f"{place}: is not JSON ({error.msg}, column {error.colno})") from None
        yield _object(place, record)


def _json(content: str) -> Records:
    """A list of objects, or an object on each line. People give either one either ending."""
    if not content.lstrip().startswith("["):
        yield from _json_lines(content)
        return
    try:
        records = json.loads(content)
    except json.JSONDecodeError as error:
        raise UserError(f"line {error.lineno}: is not JSON ({error.msg}, column {error.colno})") from None
    yield from (_object(f"record {number}", record) for number, record in enumerate(records, 1))


def _object(place: str, record: object) -> tuple[str, dict[str, Any]]:
    if not isinstance(record, dict):
        raise UserError(f'{place}: needs an object such as {{"text": "..."}}')
    return _record(place, list(record.items()))


def _conllu(content: str) -> Records:
    for number, tree, comments in sentences(content):
        yield _record(f"sentence at line {number}", [*comments.items(), ("text", tree.text), ("tree", tree)])


def _xml(content: str) -> Records:
    """CCL's layout: each child of the root is a record, and its children are the fields."""
    if "<!DOCTYPE" in content:
        raise UserError("has a DOCTYPE, which could bring in other files; remove it")
    # CCL's own train.xml has a bare ampersand. CDATA is matched so that it stays as it is.
    bare = r"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)"
    try:
        root = ElementTree.fromstring(re.sub(bare, lambda match: match[1] or "&amp;", content, flags=re.S))
    except ElementTree.ParseError as error:
        raise UserError(f"is not well-formed XML ({error})") from None
    for number, element in enumerate(root, 1):
        yield _record(f"record {number}", [(field.tag, "".join(field.itertext())) for field in element])


def _find_header(content: str, delimiters: str) -> tuple[int, str] | None:
    """The line and the delimiter of the first row that names a text column."""
    for number, line in enumerate(content.split("\n", HEADER_ROWS)[:HEADER_ROWS], 1):
        for delimiter in delimiters:
            if any(_key(cell.strip().strip('"')) == "text" for cell in line.split(delimiter)):
                return number, delimiter
    return None


def _table(content: str, delimiters: str = ",;\t") -> Records:
    if not (found := _find_header(content, delimiters)):
        raise UserError(f"has no header row with a column named {' or '.join(NAMES['text'])}")
    first, delimiter = found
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
            pairs = enumerate(zip(header, cells, strict=False), 1)
            named = [(name.strip() or f"column {n}", cell) for n, (name, cell) in pairs if (name + cell).strip()]
            yield _record(f"row {number}", named)
    except csv.Error as error:
        raise UserError(f"row {number + 1}: a quotation mark is out of place ({error})") from None
