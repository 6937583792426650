"""A person's corrections to labels and spans. They are kept apart from the corpus, in a file that is a source too."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sagelib.corpora.rows import with_predictions
from sagelib.corpora.sources import Reader
from sagelib.errors import UserError, located
from sagelib.formats.exports import plain_records
from sagelib.formats.layout import AS_HEADED
from sagelib.formats.records import json_object, parsed_json
from sagelib.formats.tables import TABLES
from sagelib.storage.work import Block, BlockFile, BySentence


class Corrections(BlockFile[Any]):
    """For each corrected text, all of its right answer: its label, its entities or its metaphors.

    Each task's `corpus.corrections(path)` gives its own. The file is corrections-TASK.jsonl, unless another is named.
    A table that was corrected in Excel can be read as corrections too.
    """

    separator = "\n"

    def __init__(self, reader: Reader, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(Path(path or f"corrections-{reader.task}.jsonl"))
        self.reader, self.column = reader, reader.answers[0]

    def table(self) -> pd.DataFrame:
        """The corrected texts, as a corpus to train on."""
        return pd.DataFrame(self.load().items(), columns=["text", self.column], dtype=object)

    def apply(self, corpus: pd.DataFrame) -> pd.DataFrame:
        """Return a copy in which the corrections take the place of the labels."""
        return corpus.assign(**{self.column: self._applied(corpus, self.column)[0]})

    def correct(self, found: pd.DataFrame) -> pd.DataFrame:
        """Return a copy of a model's rows with the corrections as `predicted`, and `corrected` true for those rows."""
        predicted, corrected = self._applied(found, "predicted")
        columns = {name: found[name] for name in found.attrs.get("added", []) if name in found}
        columns |= {"predicted": predicted, "corrected": corrected}
        if "scores" in columns:  # a person's marks have none
            triples = zip(columns["scores"], predicted, corrected, strict=True)
            columns["scores"] = [[None] * len(finds) if is_ours else own for own, finds, is_ours in triples]
        return with_predictions(found, str(self.reader.task), found.attrs.get("threshold"), **columns)

    def _applied(self, rows: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series]:
        """Return each row's answer, and whether a correction went into it.

        Spans count however the text is cut: a corrected paragraph in its sentences, and a sentence in its paragraph.
        """
        whole = dict(self.load())
        parts = {text: own for entry in whole.items() for _, text, own in self._sentences(*entry)}
        right, move = BySentence(parts | whole, self._fitted), self.reader.move

        def corrected(text: str, answer: Any) -> tuple[Any, bool]:
            if text in right:
                return right[text], True
            sentences = self._sentences(text, answer) if right else []
            if not (move and any(sentence in right for _, sentence, _ in sentences)):
                return answer, False
            return [x for at, sentence, own in sentences for x in move(right.get(sentence, own), at, text)], True

        pairs = list(map(corrected, rows["text"], rows[column]))
        answers, flags = [answer for answer, _ in pairs], [flag for _, flag in pairs]
        return pd.Series(answers, rows.index, dtype=object), pd.Series(flags, rows.index, dtype=bool)

    def _entries(self) -> dict[str, Any]:
        if self.path.suffix.lower() not in TABLES or not self.path.exists():
            return super()._entries()
        rows = self.reader.read(self.path).dropna(subset=self.column)
        return dict(zip(rows["text"], rows[self.column], strict=True))

    def _content_with(self, values: Mapping[str, Any]) -> str:
        if self.path.suffix.lower() in TABLES:
            raise UserError(f"Not saved. {self.path.name} is a table; the tools save corrections in a .jsonl file.")
        return super()._content_with(values)

    def _sentences(self, text: str, answer: Any) -> list[tuple[int, str, Any]]:
        """Return the offset, text and spans of each sentence. A label is of its whole text, and gives none."""
        parts = self.reader.divide({"text": text, self.column: answer}) if isinstance(answer, list) else []
        return [(offset, row["text"], row[self.column]) for offset, row in parts]

    def _fitted(self, value: Any, text: str, other: str) -> Any:
        by = other.find(other.strip()) - text.find(text.strip())
        return self.reader.move(value, by, other) if self.reader.move else value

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
        return re.search(rf'"\s*{re.escape(json.dumps(text.strip(), ensure_ascii=False)[1:-1])}\s*"', lines) is not None


Named: TypeAlias = Corrections | str | os.PathLike[str]


def corrections_named(given: Named | None, reader: Reader) -> Corrections | None:
    """Return the corrections that a user names, if any. A file that is missing, or is of another kind, is refused."""
    if not given:
        return None
    right = given if isinstance(given, Corrections) else Corrections(reader, given)
    if right.reader.task != reader.task:
        raise UserError(f"these corrections are for the task {right.reader.task}, and not for {reader.task}")
    if right is not given and not right.path.is_file():
        raise UserError(f"--corrections needs a file, and {given} is none")
    if not right.load() and right.faults:
        raise UserError(f"{right.path.name} holds no correction for the task {reader.task} that can be read")
    return right
