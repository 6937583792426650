"""Entity corpora as DataFrames: `text`, and `entities`, a sorted list of `Entity` (or None for unlabelled text)."""

import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.public import CORPORA, SONG
from sagelib.corpora.sources import Reader
from sagelib.formats.layout import Layout, Record
from sagelib.formats.sentences import cut
from sagelib.ner.entities import Entity, moved, within
from sagelib.ner.formats import MAX_CHARACTERS, records_of, to_corpus


def in_sentences(text: str, entities: list[Entity]) -> Iterator[tuple[int, str, list[Entity]]]:
    """Each sentence's offset, its text, and its entities. None is cut in two."""
    for offset, sentence in cut(text, (entity[:2] for entity in entities)):
        yield offset, sentence, moved(within(entities, offset, offset + len(sentence)), -offset)


def chapters(rows: pd.DataFrame, otherwise: str = "") -> list[str]:
    """Each row's chapter, where it names one."""
    if "chapter" not in rows:
        return [otherwise] * len(rows)
    return [
        str(name) if is_named else otherwise
        for name, is_named in zip(rows["chapter"], rows["chapter"].notna(), strict=True)
    ]


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    for offset, text, entities in in_sentences(row["text"], row["entities"] or []):
        yield offset, row | {"text": text, "entities": None if row["entities"] is None else entities}


READER = Reader("ner", records_of, to_corpus, _divide, MAX_CHARACTERS)


def read(source: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """Read texts and their entities.

    Args:
        source: a file, a corpus by name (`sample`, `chisiec`), one split (`c-clue:dev`) or chapter (`shiji:5.21`).
        layout: `text_column` and `sheet` say where to look in a file whose headers do not settle it.
            `sentences=True` cuts paragraphs and cells into sentences, and `wrapped=True` joins hard-wrapped lines.
            `encoding` names the file's, `label_column` its field of spans, and `labels={"name": "PER"}` renames types.

    Returns:
        A row for each text, with `text`, `entities` and the source's other columns.
    """
    return READER.read(source, Layout(**layout)).corpus


def corrections(path: str | os.PathLike[str] = "corrections-ner.jsonl") -> Corrections:
    """The sentences whose entities were corrected in `EntityFinder`."""
    return Corrections(READER, "entities", path)


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return SONG if CORPORA[SONG].is_present() else "sample"
