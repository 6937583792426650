"""From what a user names, such as a file, a folder or a corpus, to a DataFrame."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from sagelib import paths
from sagelib.corpora.collections import chapters_of, files_in
from sagelib.corpora.doubts import warn_of_doubts
from sagelib.corpora.public import CORPORA
from sagelib.corpora.rows import PLACE, Origin, origin_of
from sagelib.corpora.splits import SPLITS, select, without_blank_splits
from sagelib.errors import UserError, located
from sagelib.formats import documents
from sagelib.formats.exports import plain_records
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import ANSWERS, AS_HEADED, Layout, Record, by_name, unused
from sagelib.formats.records import Records, SourceFile, TreeReader, is_tree
from sagelib.formats.sentences import cut
from sagelib.formats.tables import Rows
from sagelib.formats.text import MAX_PARAGRAPH, check_length, check_text
from sagelib.storage.files import with_line_feeds

log = logging.getLogger(__name__)

Name: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Name | Iterable[Name] | pd.DataFrame


class Part(NamedTuple):
    """The rows of one file or corpus."""

    rows: list[Record]
    typed: list[Record]  # the same, under the file's own headers and with its cells as typed
    is_document: bool = False  # whether they are one running text, and not the rows of a table


def divided(row: Record) -> Iterator[tuple[int, Record]]:
    """Yield each sentence's offset and row. A label of several together is true of no one of them, so it moves."""
    if len(sentences := cut(row["text"])) > 1:
        for name, key in zip(list(row), AS_HEADED.keys(row), strict=True):
            row = without_label(row, name) if key in ANSWERS and key != "split" else row
    return ((offset, row | {"text": text}) for offset, text in sentences)


def without_label(row: Record, column: str) -> Record:
    if pd.isna(row.get(column)) is True:  # of a list, it gives an array
        return row
    return row | {column: None, unused(f"paragraph_{column}", row): row[column]}


def texts_alone(records: Records) -> pd.DataFrame:
    def checked(record: Record) -> Record:
        check_text(record["text"], MAX_PARAGRAPH)
        taken = () if is_tree(record.get("tree")) else ("tree",)
        return {"text": None} | {unused(name, taken): cell for name, cell in record.items()}

    return pd.DataFrame([row for _, row in faultless(each(checked, records))], dtype=object)


class Reader(NamedTuple):
    """How one task reads its sources. The defaults are for no task: they read texts and trees alone."""

    trees: TreeReader
    task: str | None = None
    answers: Sequence[str] = ()  # the column of right answers, and any weaker one by which a model can be scored
    records_of: Callable[[SourceFile], Records] = SourceFile.records
    to_corpus: Callable[[Records], pd.DataFrame] = texts_alone  # checks each record
    divide: Callable[[Record], Iterable[tuple[int, Record]]] = divided  # gives each sentence's offset and row
    limit: int = MAX_PARAGRAPH  # of characters in a text that is not cut
    move: Callable[[Any, int, str], Any] | None = None  # where answers are spans: moves them, by so much, into a text

    def read(self, source: Source, **layout: Any) -> pd.DataFrame:
        """Read a source, with a row for each text. `sagelib.read` describes the parameters."""
        if unknown := sorted(layout.keys() - set(Layout._fields)):
            raise UserError(f"there is no option {unknown[0]!r}; choose from {', '.join(Layout._fields[:-1])}")
        layout |= {name: str(x) for name, x in layout.items() if name.endswith("_column") and isinstance(x, int)}
        chosen = Layout(**layout)._replace(unlabelled=self.task is None)
        if isinstance(source, pd.DataFrame):
            origin = Origin(origin_of(source))
            part = self._of_file(_Table(source, chosen), origin or "the rows")
            origin.documents = origin_of(source).documents
        elif isinstance(source, str | os.PathLike) and (_is_corpus(source) or not paths.expanded(source).is_dir()):
            origin, part = Origin(Path(source).name), self._of_one(source, chosen)
            origin.files, origin.documents = [paths.expanded(source)], {"": part.is_document}
        else:
            origin, names = _members(source)
            parts = {name: self._of_one(member, chosen) for name, member in names.items()}
            part, origin.documents = _joined(parts), {name: own.is_document for name, own in parts.items()}
            origin.files = list(map(paths.expanded, names.values()))
        rows = pd.DataFrame(part.rows, dtype=object)
        if self.task:
            with located(origin or "the rows"):
                rows = without_blank_splits(rows, list(self.answers), chosen.blank_split)
        origin.task, origin.read, origin.typed = self.task, rows.copy(), pd.DataFrame(part.typed, dtype=object)
        rows.attrs.update(origin=origin, task=self.task)
        return rows

    def read_for_prediction(self, source: Source, **layout: Any) -> pd.DataFrame:
        """Read a source. Labels that cannot be understood stay as ordinary columns, since a prediction needs none."""
        try:
            return self.read(source, **layout)
        except UserError as error:
            rows = Reader(self.trees, limit=self.limit).read(source, **layout)
            log.warning("Its labels are not read, and stay as they are. %s", " ".join(str(error).split("\n  ")[:2]))
            return rows

    def read_text(self, text: str, wrapped: bool) -> pd.DataFrame:
        """Read the sentences of a string, as those of a .txt file."""
        paragraphs = (documents.wrapped if wrapped else documents.lines)(with_line_feeds(text))
        if (corpus := self.to_corpus((place, {"text": line}) for place, line in paragraphs)).empty:
            raise UserError("the text is blank")
        rows = pd.DataFrame(self._part(corpus, [], AS_HEADED, is_cut=True).rows, dtype=object)
        rows.attrs["origin"] = origin = Origin()
        origin.documents = {"": True}
        return rows

    def _of_one(self, source: Name, layout: Layout) -> Part:
        if _is_corpus(source):
            with located(source):
                return self._of_corpus(*str(source).partition(":")[::2], layout)
        if not (path := paths.expanded(source)).is_file():
            names = (
                name for name, corpus in CORPORA.items() if corpus.readers and self.task in (None, *corpus.readers)
            )
            raise UserError(f"{source} is neither a file nor a corpus (sample, {', '.join(names)})")
        return self._of_file(SourceFile(path, layout, self.trees), path)

    def _of_file(self, file: SourceFile, name: object) -> Part:
        def short_enough(record: Record) -> Record:
            if isinstance(record["text"], str):
                check_length(record["text"], MAX_PARAGRAPH if file.is_cut else self.limit)
            return record

        with located(name):
            if (corpus := self.to_corpus(each(short_enough, self.records_of(file)))).empty:
                raise UserError("holds no sentences")
        if not isinstance(file, _Table):
            warn_of_doubts(file, list(corpus["text"]))
        part = self._part(corpus, list(map(by_name, file.typed)), file.layout, file.is_cut)
        return part._replace(is_document=file.is_document)

    def _of_corpus(self, name: str, part: str, layout: Layout) -> Part:
        if any(layout._replace(sentences=False, wrapped=False, unlabelled=False)):
            raise UserError("is a corpus, and only a file has columns, sheets, labels or an encoding to choose")
        if name == "sample":
            file = "syntax.conllu" if self.task == "syntax" else f"{self.task or 'metaphor'}.jsonl"
            records = SourceFile(paths.bundled("data") / "sample" / file, trees=self.trees).records()
        elif reader := CORPORA[name].readers.get(self.task or next(iter(CORPORA[name].readers))):
            records = ((f"record {n}", record) for n, record in enumerate(reader(CORPORA[name].checked_folder()), 1))
        else:
            raise UserError(f"is a corpus for the task {' or '.join(CORPORA[name].readers)}, and not for {self.task}")
        corpus, is_book = self.to_corpus(records), name in CORPORA and CORPORA[name].is_book
        if part:
            corpus = (chapters_of if is_book and part not in SPLITS else select)(corpus, part)
        return self._part(corpus, [], layout, bool(layout.sentences) and not is_book)

    def _part(self, corpus: pd.DataFrame, typed: list[Record], layout: Layout, is_cut: bool) -> Part:
        """Give each sentence a row, if they are cut, with its paragraph's other columns. The user's own all stay."""
        if not is_cut:
            rows = corpus.to_dict("records")
            return Part(rows, typed or rows)
        part, corpus = Part([], []), corpus.rename(columns={name: unused(name, corpus) for name in PLACE})
        for number, paragraph in enumerate(corpus.to_dict("records")):
            is_parsed = is_tree(paragraph.get("tree"))  # and so is one sentence
            for offset, row in [(0, paragraph)] if is_parsed else self.divide(paragraph):
                place, own = dict(zip(PLACE, (number + 1, offset), strict=True)), typed[number] if typed else row
                keyed = zip(layout.keys(own), own.items(), strict=True)
                cells = [(name, row["text"] if key == "text" else cell) for key, (name, cell) in keyed]
                part.rows.append(row | place)
                part.typed.append(by_name([*cells, *place.items()]))
        return part


class _Table(SourceFile):
    """A DataFrame, read as a file of the same rows would be."""

    def __init__(self, table: pd.DataFrame, layout: Layout) -> None:
        super().__init__(Path(), layout)
        self.table = table

    def rows(self) -> Rows:
        trees = self.table.get("tree", [None] * len(self.table))
        for number, record, tree in zip(self.table.index, plain_records(self.table), trees, strict=True):
            cells = [(str(name), cell) for name, cell in record.items()]
            yield f"row {number}", [*cells, ("tree", tree)] if is_tree(tree) else cells


def _joined(parts: Mapping[str, Part]) -> Part:
    """Each row gets its `file`. A file that is named for a split, as train.csv is, gives its rows that split."""
    whole = Part([], [])
    for name, (rows, typed, _) in parts.items():
        split = {"split": stem} if (stem := Path(name).stem.lower()) in SPLITS else {}
        for row in rows:
            named = {} if row.get("split") else split
            whole.rows.append({unused(key, ["file"]): cell for key, cell in row.items()} | named | {"file": name})
        whole.typed.extend(by_name([*row.items(), ("file", name)]) for row in typed)
    return whole


def _is_corpus(source: Name) -> bool:
    name = source.partition(":")[0] if isinstance(source, str) else ""
    if source == name and name in CORPORA and CORPORA[name].gives_way and Path(name).is_dir():
        return False
    return name == "sample" or (name in CORPORA and bool(CORPORA[name].readers))


def _members(source: Name | Iterable[Name]) -> tuple[Origin, Mapping[str, Name]]:
    """Return the name of a folder or a list, and each source in it by the name that its rows get."""
    if isinstance(source, str | os.PathLike):
        return Origin(paths.expanded(source).resolve().name), files_in(paths.expanded(source))
    members: list[Name] = []
    for item in source:
        is_folder = not _is_corpus(item) and paths.expanded(item).is_dir()
        members += files_in(paths.expanded(item)).values() if is_folder else [item]
    if not members:
        raise UserError("the list of sources is empty")
    names = {Path(item).name: item for item in members}
    if len(names) < len(members):  # files of one name are told apart by their folders
        names = {Path(item).as_posix(): item for item in members}
    return Origin(", ".join(list(names)[:3]) + ", …" * (len(names) > 3)), names
