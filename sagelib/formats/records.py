"""Source files as records: a dict with a `text` for each sentence, and the place where it stood."""

import datetime
import functools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sagelib.errors import UserError, located
from sagelib.formats import documents, tables, tei
from sagelib.formats.layout import AS_HEADED, Cells, Layout, listed, option
from sagelib.formats.tables import Rows
from sagelib.formats.text import Span, is_blank
from sagelib.storage.files import read_text
from sagelib.syntax.conllu import sentences

Record = dict[str, Any]
Records = Iterator[tuple[str, Record]]

ENDINGS = (".txt", ".md", ".docx", ".json", ".jsonl", ".conllu", ".xml", ".csv", ".tsv", ".xlsx")


class SourceFile:
    """A user's file, which is read only once. `typed` gathers its rows as `records` passes over them."""

    def __init__(self, path: Path, layout: Layout = AS_HEADED) -> None:
        self.path, self.layout, self.ending = path, layout, path.suffix.lower()
        self.typed: list[Cells] = []
        self.is_document = False  # True once its rows turn out to be the paragraphs of running text

    @functools.cached_property
    def content(self) -> str:
        return read_text(self.path)

    def records(self, also: tuple[str, ...] = ()) -> Records:
        """Read it by its ending. `also` are the endings that the caller reads itself, for the refusal to list."""
        if self.ending not in ENDINGS:
            raise UserError(f"this kind of file is not read; save it as one of {', '.join([*ENDINGS, *also])}")
        names: dict[str, Any] = {}
        for place, cells in self.rows():
            self.typed.append(cells)
            names.update(cells)
            with located(place):
                record = self.layout.record(cells)
                if "text" not in record:
                    raise UserError(f"has no text, only {listed(record)}; name its field with {option('text_column')}")
            if self.ending == ".xlsx":  # as the same table reads from a CSV file
                record = {key: _as_text(value) for key, value in record.items()}
            yield place, record
        if names and self.layout.label_column and "label" not in map(self.layout.key, names):
            raise UserError(f"has no column named {self.layout.label_column!r}, only {listed(names)}")

    def rows(self) -> Rows:
        """Each record under the file's own names, with its values as they stand."""
        ending, layout = self.ending, self.layout
        if layout.wrapped and ending not in (".txt", ".md"):
            raise UserError("has no hard-wrapped lines to join, as it is not a .txt file")
        if ending == ".xlsx":
            return tables.workbook(self.path, layout)
        if layout.sheet:
            raise UserError("has no sheets to choose from, as it is not a workbook")
        if ending == ".docx":
            return self._document(documents.word(self.path))
        if is_blank(content := self.content):
            return iter(())
        if ending in (".csv", ".tsv"):
            return tables.delimited(content, layout)
        if ending == ".txt" and (layout.text_column or ("\t" in content and tables.find_header(content, layout, "\t"))):
            return tables.delimited(content, layout, "\t")  # Excel's "Unicode text"
        if ending == ".txt":
            return self._document((documents.wrapped if layout.wrapped else documents.lines)(content))
        if ending == ".md":
            return self._document(documents.markdown(content))
        return {".json": _json, ".jsonl": _json, ".conllu": _conllu, ".xml": _xml}[ending](content)

    def _document(self, paragraphs: documents.Paragraphs) -> Rows:
        self.is_document = True
        return ((place, [("text", text)]) for place, text in paragraphs)


def entity_record(text: str, spans: Iterable[Span]) -> Record:
    return {"text": text, "entities": [{"start_idx": i, "end_idx": j, "type": kind} for i, j, kind in spans]}


def _as_text(value: object) -> str:
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def json_line(place: str, line: str) -> tuple[str, Cells]:
    try:
        return _object(place, json.loads(line))
    except json.JSONDecodeError as error:
        raise UserError(f"{place}: is not JSON ({error.msg}, column {error.colno})") from None


def _json(content: str) -> Rows:
    """A list of objects, or an object on each line. People give either one either ending."""
    if not content.lstrip().startswith("["):
        yield from (json_line(place, line) for place, line in documents.lines(content))
        return
    try:
        records = json.loads(content)
    except json.JSONDecodeError as error:
        raise UserError(f"line {error.lineno}: is not JSON ({error.msg}, column {error.colno})") from None
    yield from (_object(f"record {number}", record) for number, record in enumerate(records, 1))


def _object(place: str, record: object) -> tuple[str, Cells]:
    if not (isinstance(record, dict) and record):
        raise UserError(f'{place}: needs an object such as {{"text": "..."}}')
    return place, list(record.items())


def _conllu(content: str) -> Rows:
    for number, tree, comments in sentences(content):
        yield f"sentence at line {number}", [*comments.items(), ("text", tree.text), ("tree", tree)]


def _xml(content: str) -> Rows:
    """TEI, or else CCL's layout: each child of the root is a record, and its children are the fields."""
    if "<!DOCTYPE" in content:
        raise UserError("has a DOCTYPE, which could bring in other files; remove it")
    # CCL's own train.xml has a bare ampersand. CDATA is matched so that it stays as it is.
    bare = r"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)"
    try:
        root = ElementTree.fromstring(re.sub(bare, lambda match: match[1] or "&amp;", content, flags=re.S))
    except ElementTree.ParseError as error:
        raise UserError(f"is not well-formed XML ({error})") from None
    if tei.is_tei(root):
        yield from _tei(list(tei.passages(root)))
        return
    for number, element in enumerate(root, 1):
        yield f"record {number}", [(field.tag, "".join(field.itertext())) for field in element]


def _tei(passages: list[tei.Passage]) -> Rows:
    """A file with no entity at all is an unlabelled one."""
    is_labelled = any(passage.spans for passage in passages)
    for chapter, paragraph, text, spans in passages:
        record = entity_record(text, spans) if is_labelled else {"text": text}
        yield f"paragraph {paragraph}", list((record | ({"chapter": chapter} if chapter else {})).items())
