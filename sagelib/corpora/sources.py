"""From what a user names, a file or a corpus, to a task's DataFrame."""

import logging
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pandas as pd

from sagelib import paths
from sagelib.corpora.doubts import warn_of_doubts
from sagelib.corpora.public import CORPORA
from sagelib.corpora.splits import select
from sagelib.errors import UserError, located
from sagelib.formats import documents
from sagelib.formats.faults import each
from sagelib.formats.layout import Cells, Layout, Record, unused
from sagelib.formats.records import Records, SourceFile
from sagelib.formats.text import MAX_PARAGRAPH, check_length
from sagelib.storage.files import with_line_feeds
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

PLACE = ("paragraph", "offset")  # the columns that say where a sentence stood


class Source(NamedTuple):
    corpus: pd.DataFrame
    typed: list[Cells]  # a file's rows under its own headers, for an export; empty if it has none


class Reader(NamedTuple):
    """How one task reads its sources."""

    task: str
    records_of: Callable[[SourceFile], Records]
    to_corpus: Callable[[Records], pd.DataFrame]  # checks each record
    divide: Callable[[Record], Iterable[tuple[int, Record]]]  # a checked row -> each sentence's offset and row
    limit: int  # of characters in a text that is not cut

    def read(self, source: str | os.PathLike[str], layout: Layout) -> Source:
        """A file, a corpus by its name, or a part of a corpus as NAME:SPLIT or NAME:CHAPTER."""
        names = ["sample", *(name for name, corpus in CORPORA.items() if self.task in corpus.readers)]
        name, _, part = str(source).partition(":")
        if name in names and isinstance(source, str):
            with located(source):
                if any(layout._replace(sentences=False, unlabelled=False)):
                    raise UserError("is a corpus, and only a file has columns, sheets, labels or an encoding to choose")
                is_book = name in CORPORA and CORPORA[name].is_book
                layout = layout._replace(sentences=layout.sentences or is_book)
                corpus = self._checked(self._named(name), layout)
                found = Source((_chapter if is_book else select)(corpus, part) if part else corpus, [])
        elif (path := paths.expanded(source)).is_file():
            file = SourceFile(path, layout)
            with located(path):
                if (corpus := self._checked(self.records_of(file), layout)).empty:
                    raise UserError("holds no sentences")
            warn_of_doubts(file, corpus)
            found = Source(corpus, file.typed)
        else:
            raise UserError(f"{source} is neither a file nor a corpus ({', '.join(names)})")
        return self._in_sentences(found, layout) if layout.sentences else found

    def read_for_prediction(self, source: str | os.PathLike[str], layout: Layout) -> Source:
        """Labels that cannot be understood are kept as ordinary columns, since a prediction needs none."""
        try:
            return self.read(source, layout)
        except UserError as error:
            found = self.read(source, layout._replace(unlabelled=True))
            log.warning("Its labels are not read, and stay as they are. %s", " ".join(str(error).split("\n  ")[:2]))
            return found

    def read_text(self, text: str, wrapped: bool) -> pd.DataFrame:
        """The sentences of a string, as those of a .txt file."""
        paragraphs = (documents.wrapped if wrapped else documents.lines)(with_line_feeds(text))
        layout = Layout(sentences=True)
        if (corpus := self._checked(((place, {"text": line}) for place, line in paragraphs), layout)).empty:
            raise UserError("the text is blank")
        return self._in_sentences(Source(corpus, []), layout).corpus

    def _in_sentences(self, source: Source, layout: Layout) -> Source:
        """A row for each sentence, with its paragraph's other columns. A column of the user's is never replaced."""
        corpus = source.corpus.rename(columns={name: unused(name, source.corpus) for name in PLACE})
        rows, typed = [], []
        for number, paragraph in enumerate(corpus.to_dict("records")):
            is_parsed = isinstance(paragraph.get("tree"), Tree)  # and so is one sentence
            for offset, row in [(0, paragraph)] if is_parsed else self.divide(paragraph):
                place = dict(zip(PLACE, (number + 1, offset), strict=True))
                rows.append(row | place)
                if source.typed:
                    own = source.typed[number]
                    keyed = zip(layout.keys(name for name, _ in own), own, strict=True)
                    cells = [(name, row["text"] if key == "text" else cell) for key, (name, cell) in keyed]
                    typed.append([*cells, *place.items()])
        return Source(pd.DataFrame(rows, dtype=object), typed)

    def _checked(self, records: Records, layout: Layout) -> pd.DataFrame:
        def short_enough(record: Record) -> Record:
            if isinstance(record["text"], str):
                check_length(record["text"], MAX_PARAGRAPH if layout.sentences else self.limit)
            return record

        return self.to_corpus(each(short_enough, records))

    def _named(self, name: str) -> Records:
        if name == "sample":
            return SourceFile(paths.bundled("data") / "sample" / f"{self.task}.jsonl").records()
        records = CORPORA[name].readers[self.task](CORPORA[name].checked_folder())
        return ((f"record {number}", record) for number, record in enumerate(records, 1))


def has_positions(rows: pd.DataFrame) -> bool:
    return all(name in rows for name in PLACE)


def positions(rows: pd.DataFrame) -> list[tuple[Any, Any]]:
    """Each row's paragraph and offset. A text that was not cut is a paragraph of its own."""
    if has_positions(rows):
        return list(zip(*(rows[name] for name in PLACE), strict=True))
    return [(number, 0) for number in range(1, len(rows) + 1)]


def without_label(row: Record, column: str) -> Record:
    """A label of several sentences together is true of no one of them, so it moves to a column that says so."""
    if pd.isna(row.get(column)):
        return row
    return row | {column: None, unused(f"paragraph_{column}", row): row[column]}


def _chapter(book: pd.DataFrame, name: str) -> pd.DataFrame:
    """By its number, its title, or both."""
    rows = book[book["chapter"].map(lambda chapter: name in (chapter, *chapter.split()))]
    if rows.empty:
        first, last = book["chapter"].iloc[[0, -1]]
        raise UserError(f"has no chapter {name!r}; give a number or a title, from {first} to {last}")
    return rows.reset_index(drop=True)
