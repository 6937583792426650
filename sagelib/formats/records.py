"""Source files as records: a dict with a `text` for each sentence, and the place where it stood."""

import datetime
import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sagelib.errors import UserError
from sagelib.formats import brat, documents, editions, tables, tags, tei, web, word, workbooks
from sagelib.formats.annotation_tools import SPAN_FIELDS, from_label_studio
from sagelib.formats.faults import Placed, each
from sagelib.formats.layout import AS_HEADED, Cells, Layout, Record, listed, option, plain
from sagelib.formats.offsets import decoded
from sagelib.formats.tables import Rows
from sagelib.formats.text import entity_record, is_blank
from sagelib.storage.files import read_text, with_line_feeds

Records = Iterator[Placed[Record]]
TreeReader = Callable[[str], Iterable[Placed[tuple[Any, dict[str, str]]]]]  # CoNLL-U -> each tree, with its comments

DOCUMENTS = (".txt", ".md", ".docx", ".html", ".htm", ".xhtml", ".epub")
CONLL_WORD = re.compile(r"^1(?:\t[^\t\n]*){5}\t(?:\d+\t.*|_(?:\t[^\t\n]*){3})$", re.M)  # its head is in column 7


class SourceFile:
    """A user's file, which is read only once. `typed` gathers its rows as `records` passes over them.

    Trees are made in `syntax`, which stands on this package, so their reader is passed in as `trees`.
    """

    def __init__(self, path: Path, layout: Layout = AS_HEADED, trees: TreeReader | None = None) -> None:
        self.path, self.layout, self.trees, self.ending = path, layout, trees, path.suffix.lower()
        self.typed: list[Cells] = []
        self.is_document = False  # True once its rows turn out to be the paragraphs of running text

    @property
    def is_cut(self) -> bool:
        """Whether its rows are to be cut into sentences. This is known once the first of them has been read."""
        return self.is_document if self.layout.sentences is None else self.layout.sentences

    @functools.cached_property
    def raw(self) -> str:
        """Its text, with the line ends that it has."""
        return read_text(self.path, self.layout.encoding, keep_line_ends=True)

    @functools.cached_property
    def content(self) -> str:
        return with_line_feeds(self.raw)

    def records(self) -> Records:
        names: dict[str, Any] = {}

        def record(cells: Cells) -> Record:
            self.typed.append(cells)
            names.update(cells)
            if "text" not in (fields := self.layout.record(cells)):
                raise UserError(f"has no text, only {listed(fields)}; name its field with {option('text_column')}")
            fields = _unwrapped(fields) if self.layout.wrapped else fields
            if self.ending in workbooks.READERS:  # as the same table reads from a CSV file
                return {key: _as_text(value) for key, value in fields.items()}
            return fields

        yield from each(record, self.rows())
        column = self.layout.label_column
        if names and column and not self.layout.unlabelled and "label" not in self.layout.keys(names):
            raise UserError(f"has no column named {column!r}, only {listed(names)}")

    def rows(self) -> Rows:
        """Each record under the file's own names, with its values as they stand."""
        ending, layout = self.ending, self.layout
        if ending not in READERS:
            raise UserError(f"this kind of file is not read; save it as one of {', '.join(READERS)}")
        if layout.sheet and ending not in workbooks.READERS:
            raise UserError("has no sheets to choose from, as it is not a workbook")
        is_empty = ending not in (*workbooks.READERS, ".docx", ".epub", ".ann") and is_blank(self.content)
        return iter(()) if is_empty else READERS[ending](self)

    def document(self, paragraphs: documents.Paragraphs) -> Rows:
        self.is_document = True
        return ((place, [("text", text)]) for place, text in paragraphs)


def is_tree(cell: object) -> bool:
    return hasattr(cell, "heads")


def json_object(record: object) -> Cells:
    if not (isinstance(record, dict) and record):
        raise UserError('needs an object such as {"text": "..."}')
    return list(from_label_studio(record).items())


def parsed_json(text: str, parse: Callable[[str], Any] = json.loads) -> Any:
    try:
        return parse(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}: " * ("\n" in text)
        raise UserError(f"{line}is not JSON ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise UserError("has lists or objects that are nested too deeply to read; flatten them") from None
    except ValueError:
        raise UserError("has a number with too many digits to read; put it in quotation marks") from None


def _unwrapped(record: Record) -> Record:
    """Join the lines of a text in a table or in JSON."""
    if not (isinstance(text := record["text"], str) and "\n" in text):
        return record
    labels = [decoded(record[name]) for name in record if plain(name) in (*SPAN_FIELDS, "metaphors", "tree")]
    if any(label and not isinstance(label, str | int | float) for label in labels):
        raise UserError("has spans, which would move if its lines were joined; leave out --wrapped")
    return record | {"text": "\n".join(line for _, line in documents.wrapped(with_line_feeds(text)))}


def _as_text(value: object) -> str:
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def _plain_text(file: SourceFile) -> Rows:
    """People give the ending .txt to every layout. What none of them fits is a document."""
    content, layout = file.content, file.layout
    if re.match(r'\s*(\[\s*)?\{\s*"', content):
        return _json(file)
    if editions.is_edition(content):
        return file.document(editions.paragraphs(content))
    if _has_header(file, delimiter := "\t" if "\t" in content else ","):
        return tables.delimited(file.raw, layout, delimiter)
    if layout.wrapped:
        return file.document(documents.wrapped(content))
    if _has_a_token_layout(file):
        return _columns(file)
    lines = documents.without_numbers(list(documents.lines(content)))
    if layout.text_column or 2 * sum("\t" in line.strip() for _, line in lines) > len(lines):
        return tables.delimited(file.raw, layout, "\t")  # which lists its columns, if none is the text
    return file.document(iter(lines))


def _formatted(file: SourceFile, paragraphs: documents.Paragraphs) -> Rows:
    """Text that was pasted from a PDF has a paragraph, or a line break, for each printed line."""
    if file.layout.wrapped:
        lines = [(place, line) for place, text in paragraphs for line in text.split("\n") if not is_blank(line)]
        paragraphs = documents.rejoined(lines)
    return file.document(paragraphs)


def _tabs(file: SourceFile) -> Rows:
    if file.content.startswith("#FORMAT=WebAnno"):
        raise UserError("is in INCEpTION's WebAnno TSV, which is not read; export it from INCEpTION as CoNLL 2002")
    is_table = _has_header(file, "\t") or not _has_a_token_layout(file)
    return tables.delimited(file.raw, file.layout) if is_table else _columns(file)


def _has_header(file: SourceFile, delimiter: str) -> bool:
    """Prose has commas too, so with those it must be the first line. A header over single tags is a tag file's."""
    top = tables.top_rows(file.raw, delimiter)
    if not (found := tables.find_header(top, file.layout)):
        return False
    number, header = found
    if delimiter == ",":
        return number <= 1 < len(header)
    return not all(tags.TAG.fullmatch(row[-1]) for row in top[number:] if row)


def _has_a_token_layout(file: SourceFile) -> bool:
    return not file.layout.text_column and (_is_conllu(file.content) or tags.is_tagged(file.content))


def _is_conllu(content: str) -> bool:
    return (first := CONLL_WORD.search(content)) is not None and not tags.TAG.fullmatch(first[0].split()[-1])


def _columns(file: SourceFile) -> Rows:
    """A token on each line, with its head or with its tags."""
    if _is_conllu(file.content):
        return _conllu(file)
    found = tags.sentences(file.content, not file.layout.unlabelled)
    return each(lambda sentence: list(entity_record(*sentence).items()), found)


def _brat(file: SourceFile) -> Rows:
    return ((place, list(record.items())) for place, record in brat.lines(file.path, file.layout))


def _json(file: SourceFile) -> Rows:
    """A list of objects, an object on each line, or objects over several lines. People give each either ending."""
    lines = list(documents.lines(file.content))
    first = lines[0][1].strip()
    if not first.startswith("[") and (first.endswith("}") or 2 * sum(line[0] == "{" for _, line in lines) > len(lines)):
        return each(lambda line: json_object(parsed_json(line)), lines)
    values = parsed_json(file.content, _json_values)
    records = [record for value in values for record in (value if isinstance(value, list) else [value])]
    return each(json_object, ((f"record {number}", record) for number, record in enumerate(records, 1)))


def _json_values(content: str) -> list[Any]:
    values, end, decode, gap = [], 0, json.JSONDecoder().raw_decode, re.compile(r"\S")
    while start := gap.search(content, end):
        value, end = decode(content, start.start())
        values.append(value)
    return values


def _conllu(file: SourceFile) -> Rows:
    def cells(sentence: tuple[Any, dict[str, str]]) -> Cells:
        tree, comments = sentence
        return [*comments.items(), *([("text", tree.text), ("tree", tree)] if tree else [])]

    if file.trees is None:
        raise UserError("holds trees, which are of no use here")
    return each(cells, file.trees(file.content))


def _xml(file: SourceFile) -> Rows:
    """TEI, or else CCL's layout: each child of the root is a record, and its children are the fields."""
    if "<!DOCTYPE" in file.content:
        raise UserError("has a DOCTYPE, which could bring in other files; remove it")
    # CCL's own train.xml has a bare ampersand. CDATA is matched, closed or not, so that it stays as it is.
    bare = r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)"
    try:
        root = ElementTree.fromstring(re.sub(bare, lambda match: match[1] or "&amp;", file.content, flags=re.S))
        if tei.is_tei(root):
            return _tei(file, list(tei.passages(root)))
    except ElementTree.ParseError as error:
        raise UserError(f"is not well-formed XML ({error})") from None
    except RecursionError:
        raise UserError("has elements that are nested too deeply to read") from None
    return ((f"record {n}", [(f.tag, "".join(f.itertext())) for f in element]) for n, element in enumerate(root, 1))


def _tei(file: SourceFile, passages: list[tei.Passage]) -> Rows:
    """A file with no entity at all is an unlabelled document."""
    file.is_document = not any(passage.spans for passage in passages)
    for chapter, paragraph, text, spans, split, _ in passages:
        divisions = {name: value for name, value in {"chapter": chapter, "split": split}.items() if value}
        record = entity_record(text, None if file.is_document else spans) | divisions
        yield f"paragraph {paragraph}", list(record.items())


READERS: dict[str, Callable[[SourceFile], Rows]] = {
    ".txt": _plain_text,
    ".md": lambda file: file.document(documents.markdown(file.content)),
    ".docx": lambda file: _formatted(file, word.paragraphs(file.path)),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda file: _formatted(file, web.page(file.content))),
    ".epub": lambda file: _formatted(file, web.book(file.path, file.layout.encoding)),
    ".json": _json,
    ".jsonl": _json,
    ".csv": lambda file: tables.delimited(file.raw, file.layout),
    ".tsv": _tabs,
    **dict.fromkeys(workbooks.READERS, lambda file: workbooks.rows(file.path, file.layout)),
    ".xml": _xml,
    ".conllu": _conllu,
    **dict.fromkeys((".conll", ".conllx", ".bio", ".bioes", ".bmes", ".iob"), _columns),
    ".ann": _brat,
}
