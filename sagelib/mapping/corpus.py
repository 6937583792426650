"""Mapping corpora as DataFrames: `text`, and `metaphors`, a list of `Metaphor` (or None for unlabelled text)."""

import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.public import CORPORA
from sagelib.corpora.sources import Reader, without_label
from sagelib.formats.layout import Layout, Record
from sagelib.formats.sentences import cut
from sagelib.formats.text import MAX_CHARACTERS
from sagelib.mapping.formats import records_of, to_corpus
from sagelib.mapping.metaphors import Metaphor, Span


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    """A source stays in one sentence with its target."""
    metaphors = row["metaphors"] or []
    reach = [(min(m.spans).start_idx, max(span.end_idx for span in m.spans)) for m in metaphors]
    sentences = cut(row["text"], reach)
    for offset, text in sentences:
        here = [_moved(m, -offset) for m in metaphors if 0 <= m.source.start_idx - offset < len(text)]
        kept = without_label(row, "figurative") if len(sentences) > 1 else row
        yield offset, kept | {"text": text, "metaphors": None if row["metaphors"] is None else here}


def _moved(metaphor: Metaphor, by: int) -> Metaphor:
    source, *target = (Span(start + by, end + by, words) for start, end, words in metaphor.spans)
    return metaphor._replace(source=source, target=target[0] if target else None)


READER = Reader("mapping", records_of, to_corpus, _divide, MAX_CHARACTERS)


def read(source: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """Read sentences and their metaphors.

    Args:
        source: a file, a corpus by name (`sample`, `cmre`, `configure`, `csr`), or one split (`cmre:dev`).
        layout: `text_column` and `sheet` say where to look in a file whose headers do not settle it.
            `sentences=True` cuts paragraphs and cells into sentences, and `wrapped=True` joins hard-wrapped lines.
            `encoding` names the file's. `label_column` and `labels` read a column of labels as `figurative`.

    Returns:
        A row for each sentence, with `text`, `metaphors` and the source's other columns.
    """
    return READER.read(source, Layout(**layout)).corpus


def corrections(path: str | os.PathLike[str] = "corrections-mapping.jsonl") -> Corrections:
    """The sentences whose metaphors were corrected in `MetaphorFinder`."""
    return Corrections(READER, "metaphors", path)


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return "cmre" if CORPORA["cmre"].is_present() else "sample"
