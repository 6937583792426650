"""Entity corpora as DataFrames: `text`, and `entities`, a sorted list of `Entity` (or None for unlabelled text)."""

import os

import pandas as pd

from sagelib.corpora.public import CORPORA, SONG
from sagelib.corpora.sources import Reader
from sagelib.formats.layout import Layout
from sagelib.ner.formats import records_of, to_corpus

READER = Reader("ner", records_of, to_corpus)


def read(source: str | os.PathLike[str], **layout: str | None) -> pd.DataFrame:
    """Read texts and their entities.

    Args:
        source: a file, a corpus by name (`sample`, `song-gaoseng-zhuan`, `c-clue`), or one split (`c-clue:dev`).
        layout: `text_column` and `sheet` say where to look in a file whose headers do not settle it.

    Returns:
        A row for each text, with `text`, `entities` and the source's other columns.
    """
    return READER.read(source, Layout(**layout)).corpus


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return SONG if CORPORA[SONG].is_present() else "sample"
