"""Entity corpora as DataFrames: `text`, and `entities`, a sorted list of `Entity` (or None for unlabelled text)."""

import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sagelib.corpora.public import CORPORA, SONG
from sagelib.corpora.sources import Reader
from sagelib.formats.layout import Layout
from sagelib.formats.records import Record
from sagelib.formats.sentences import cut
from sagelib.ner.entities import Entity, within
from sagelib.ner.formats import MAX_CHARACTERS, records_of, to_corpus


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    entities = row["entities"]
    for offset, text in cut(row["text"], (entity[:2] for entity in entities or [])):
        here = within(entities or [], offset, offset + len(text))
        moved = [Entity.at(text, start - offset, end - offset, kind) for start, end, kind, _ in here]
        yield offset, row | {"text": text, "entities": None if entities is None else moved}


READER = Reader("ner", records_of, to_corpus, _divide, MAX_CHARACTERS)


def read(source: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """Read texts and their entities.

    Args:
        source: a file, a corpus by name (`sample`, `song-gaoseng-zhuan`, `c-clue`), or one split (`c-clue:dev`).
        layout: `text_column` and `sheet` say where to look in a file whose headers do not settle it.
            `sentences=True` cuts paragraphs and cells into sentences, and `wrapped=True` joins hard-wrapped lines.

    Returns:
        A row for each text, with `text`, `entities` and the source's other columns.
    """
    return READER.read(source, Layout(**layout)).corpus


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return SONG if CORPORA[SONG].is_present() else "sample"
