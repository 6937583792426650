"""A person's corrections to labels and spans. They are kept apart from the corpus, in a file that is a source too."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from sagelib.corpora.sources import Reader
from sagelib.errors import UserError, located
from sagelib.formats.exports import plain_records
from sagelib.formats.layout import AS_HEADED
from sagelib.formats.records import json_object, parsed_json
from sagelib.storage.work import Block, BlockFile


class Corrections(BlockFile[Any]):
    """For each corrected text, all of its right answer: its label, its entities or its metaphors.

    Each task's `corpus.corrections(path)` gives its own. The file is corrections-TASK.jsonl, unless another is named.
    """

    separator = "\n"

    def __init__(self, reader: Reader, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(Path(path or f"corrections-{reader.task}.jsonl"))
        self.reader, self.column = reader, reader.answers[0]

    def table(self) -> pd.DataFrame:
        """The corrected texts, as a corpus to train on."""
        return pd.DataFrame(self.load().items(), columns=["text", self.column], dtype=object)

    def apply(self, corpus: pd.DataFrame) -> pd.DataFrame:
        """A copy in which the corrections take the place of the labels."""
        right = self.load()
        values = [right.get(text, value) for text, value in zip(corpus["text"], corpus[self.column], strict=True)]
        return corpus.assign(**{self.column: pd.Series(values, corpus.index, dtype=object)})

    def _split(self, content: str) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in enumerate(content.split("\n"), 1) if line.strip())

    def _parse(self, number: int, lines: str) -> Block[Any]:
        with located(place := f"line {number}"):
            cells = json_object(parsed_json(lines))
        (row,) = self.reader.to_corpus(iter([(place, {"text": None} | AS_HEADED.record(cells))])).to_dict("records")
        if row[self.column] is None:
            raise UserError(f"{place}: has no {self.column}")
        return Block(lines, row["text"], row[self.column])

    def _format(self, text: str, value: Any, old: Block[Any]) -> str:
        """Any other field that the user gave the line stays."""
        if value is None:
            return ""
        (record,) = plain_records(pd.DataFrame({"text": [text], self.column: [value]}))
        return json.dumps(AS_HEADED.record(list(json.loads(old.lines or "{}").items())) | record, ensure_ascii=False)

    def _is_about(self, text: str, lines: str) -> bool:
        return json.dumps(text, ensure_ascii=False) in lines
