"""Metaphor corpora as DataFrames: `text` and `label`, with `id`, `split`, `tree` and others where a source has them."""

import os
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from sagelib import paths
from sagelib.corpora import SPLITS, checked_split, one_of, read_source
from sagelib.downloads import CCL_FOLDER, CORPORA
from sagelib.errors import UserError, located
from sagelib.layout import AS_HEADED, Layout
from sagelib.records import read_records
from sagelib.syntax.parsers import Parser
from sagelib.syntax.tree import Tree
from sagelib.text import check_text

SPELLINGS = {
    "literal": ("literal", "0", "3", "非隐喻", "非隱喻"),  # CCL's files say 0, and its README says 3
    "verb": ("verb", "1", "动词隐喻", "動詞隱喻"),
    "noun": ("noun", "2", "名词隐喻", "名詞隱喻"),
}


def read(source: str | os.PathLike[str], **layout: str | None) -> pd.DataFrame:
    """A file, a corpus by name (`sample`, `ccl2018`, `csr`), or one split of a corpus (`ccl2018:test`).

    `text_column`, `label_column` and `sheet` say where to look in a file whose headers do not settle it.
    """
    return read_source(source, {"sample": _sample, "ccl2018": _ccl2018, "csr": _csr}, _read_file, Layout(**layout))


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return "ccl2018" if CORPORA["ccl2018"].is_present() else "sample"


def with_trees(corpus: pd.DataFrame, parser: str = "auto") -> pd.DataFrame:
    """A copy with a `tree` in every row. A tree that is there already wins over the parser's."""
    trees: list[Any] = list(corpus["tree"]) if "tree" in corpus else [None] * len(corpus)
    texts = list(corpus["text"])
    if missing := [row for row, tree in enumerate(trees) if pd.isna(tree)]:
        for row, tree in zip(missing, Parser.named(parser).parse([texts[row] for row in missing]), strict=True):
            trees[row] = tree
    for text, tree in zip(texts, trees, strict=True):
        if tree.text != text:
            raise UserError(f"the row with the text {text!r} has the tree of {tree.text!r}")
    return corpus.assign(tree=trees)


def _read_file(path: Path, layout: Layout = AS_HEADED) -> pd.DataFrame:
    rows = []
    with located(path):
        for place, record in read_records(path, layout):
            with located(place):
                rows.append(_checked(record))
        if not rows:
            raise UserError("holds no sentences")
    return pd.DataFrame(rows, dtype=object)


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    check_text(record["text"])
    if "tree" in record and not isinstance(record["tree"], Tree):
        raise UserError("has a field named tree; rename it, as trees are read only from CoNLL-U")
    row = {"text": record["text"], "label": None, **record}
    row["label"] = one_of(SPELLINGS, row["label"], "label")
    if "split" in row:
        row["split"] = checked_split(row["split"])
    return row


def _sample() -> pd.DataFrame:
    return _read_file(paths.bundled("data") / "sample" / "metaphor.jsonl")


def _ccl2018() -> pd.DataFrame:
    folder = CORPORA["ccl2018"].checked_folder() / CCL_FOLDER
    files = {"train": "train.xml", "test": "test_with_label.csv"}
    return pd.concat(
        [_read_file(folder / name).assign(split=split) for split, name in files.items()], ignore_index=True
    )


def _csr() -> pd.DataFrame:
    """A simile is a noun metaphor. The rest may be literal or hold a verb metaphor, so they have no label."""
    rows = []
    with zipfile.ZipFile(CORPORA["csr"].checked_folder() / "Chinese-Simile-Recognition-Dataset.zip") as archive:
        for split in SPLITS:
            content = archive.read(f"Chinese-Simile-Recognition-Dataset-{split.title()}.tsv").decode("utf-8")
            for block in content.strip().split("\r\n\r\n"):
                kind, *tokens = block.split("\r\n")
                text = "".join(token.rpartition("\t")[0] for token in tokens)
                rows.append({"text": text, "label": "noun" if kind == "simile" else None, "split": split})
    return pd.DataFrame(rows, dtype=object)
