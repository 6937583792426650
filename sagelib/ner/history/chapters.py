"""Marked rows as chapters of sentences, and the columns that say where a mention stands."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib.corpora.rows import documents, names_in, origin_of
from sagelib.errors import UserError
from sagelib.ner.entities import Entity, places
from sagelib.ner.report import Sentence, sentences_of

SENTENCE = ["chapter", "paragraph", "offset", "sentence"]
WHERE = [*SENTENCE, "start_idx"]


class Mention(NamedTuple):
    number: int  # of its sentence in the chapter
    sentence: Sentence
    entity: Entity

    @property
    def where(self) -> tuple[object, ...]:
        """Return its cells for the columns `WHERE`."""
        sentence = self.sentence
        return sentence.chapter, sentence.paragraph, sentence.offset, sentence.text, self.entity.start_idx


def chapters_of(rows: pd.DataFrame, column: str) -> list[list[Sentence]]:
    """Return the sentences of each chapter or document. Those that name no chapter get the name of their file."""
    if column not in rows:
        raise UserError(f"these rows have no column {column!r}; give the rows that `predict` returns")
    files = [file or origin_of(rows) for file in names_in(rows, "file")]
    files = [file.removesuffix(Path(file).suffix) for file in files]
    names = [chapter or file for chapter, file in zip(names_in(rows, "chapter"), files, strict=True)]
    keys, chapters = documents(rows), defaultdict(list)
    for sentence in sentences_of(rows, column):
        chapters[keys[sentence.row]].append(sentence._replace(chapter=names[sentence.row]))
    return list(chapters.values())


def outermost(sentence: Sentence, kind: str | None = None) -> list[Entity]:
    """Return a sentence's entities that lie inside no other, or those of one type among them."""
    return [e for e, place in places(sentence.scores).items() if not place.depth and kind in (None, e.type)]
