"""From what a user names, a file or a corpus, to a task's DataFrame."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib import paths
from sagelib.corpora.public import CORPORA
from sagelib.corpora.splits import select
from sagelib.errors import UserError, located
from sagelib.formats.layout import Cells, Layout
from sagelib.formats.records import Records, SourceFile


class Source(NamedTuple):
    corpus: pd.DataFrame
    typed: list[Cells]  # a file's rows under its own headers, for an export; empty if it has none


class Reader(NamedTuple):
    """How one task reads its sources."""

    task: str
    records_of: Callable[[SourceFile], Records]
    to_corpus: Callable[[Records], pd.DataFrame]  # checks each record

    def read(self, source: str | os.PathLike[str], layout: Layout) -> Source:
        """A file, a corpus by its name, or one split of a corpus as NAME:SPLIT."""
        names = ["sample", *(name for name, corpus in CORPORA.items() if self.task in corpus.readers)]
        name, _, split = str(source).partition(":")
        if name in names and isinstance(source, str):
            with located(source):
                if any(layout):
                    raise UserError("is a corpus, and only a file has columns or sheets to choose")
                corpus = self.to_corpus(self._named(name))
                return Source(select(corpus, split) if split else corpus, [])
        if not (path := Path(source).expanduser()).is_file():
            raise UserError(f"{source} is neither a file nor a corpus ({', '.join(names)})")
        file = SourceFile(path, layout)
        with located(path):
            if (corpus := self.to_corpus(self.records_of(file))).empty:
                raise UserError("holds no sentences")
        return Source(corpus, file.typed)

    def _named(self, name: str) -> Records:
        if name == "sample":
            return SourceFile(paths.bundled("data") / "sample" / f"{self.task}.jsonl").records()
        records = CORPORA[name].readers[self.task](CORPORA[name].checked_folder())
        return ((f"record {number}", record) for number, record in enumerate(records, 1))
