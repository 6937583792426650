"""Entity corpora as DataFrames: `text`, and `entities`, a sorted list of `Entity` (or None for unlabelled text)."""

import logging
import os
from xml.etree import ElementTree

import pandas as pd

from sagelib import paths
from sagelib.corpora import read_source
from sagelib.downloads import CORPORA
from sagelib.layout import Layout
from sagelib.ner import tei
from sagelib.ner.formats import read_file
from sagelib.ner.tags import from_tags

log = logging.getLogger(__name__)

SONG = "song-gaoseng-zhuan"


def read(source: str | os.PathLike[str], **layout: str | None) -> pd.DataFrame:
    """A file, a corpus by name (`sample`, `song-gaoseng-zhuan`, `c-clue`), or one split of a corpus."""
    return read_source(source, {"sample": _sample, SONG: _song, "c-clue": _c_clue}, read_file, Layout(**layout))


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return SONG if CORPORA[SONG].is_present() else "sample"


def _sample() -> pd.DataFrame:
    return read_file(paths.bundled("data") / "sample" / "ner.jsonl")


def _song() -> pd.DataFrame:
    """It has no official split. Of every ten biographies, we give the ninth to dev and the tenth to test."""
    folder, rows = CORPORA[SONG].checked_folder(), []
    for number, file in enumerate(sorted(CORPORA[SONG].files)):
        split = {8: "dev", 9: "test"}.get(number % 10, "train")
        rows += [(*sentence, split) for sentence in tei.sentences(ElementTree.parse(folder / file).getroot())]
    return pd.DataFrame(rows, columns=["text", "entities", "split"], dtype=object)


def _c_clue() -> pd.DataFrame:
    folder, rows, skipped = CORPORA["c-clue"].checked_folder() / "data_ner", [], []
    files = {"train": ("source", "target"), "dev": ("dev", "dev-label"), "test": ("test1", "test_tgt")}
    for split, names in files.items():
        sides = ([line.split() for line in (folder / f"{name}.txt").read_text("utf-8").splitlines()] for name in names)
        for number, (characters, tags) in enumerate(zip(*sides, strict=True), 1):
            if len(characters) == len(tags):
                rows.append(("".join(characters), from_tags(characters, tags), split))
            else:
                skipped.append(f"{split} line {number}")
    log.warning("c-clue: skipping %s, which have more tags than characters.", " and ".join(skipped))
    return pd.DataFrame(rows, columns=["text", "entities", "split"], dtype=object)
