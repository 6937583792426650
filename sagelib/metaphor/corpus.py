"""Metaphor corpora as DataFrames: `text` and `label`, with `id`, `split`, `tree` and others where a source has them."""

import logging
import os
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from sagelib import paths
from sagelib.downloads import CCL_FOLDER, CORPORA
from sagelib.errors import UserError, located
from sagelib.files import digest
from sagelib.records import plain, read_records
from sagelib.syntax.parsers import Parser
from sagelib.syntax.tree import Tree
from sagelib.text import check_text

log = logging.getLogger(__name__)

SPLITS = ("train", "dev", "test")
SPELLINGS = {
    "literal": ("literal", "0", "3", "非隐喻"),  # CCL's files say 0, and its README says 3
    "verb": ("verb", "1", "动词隐喻"),
    "noun": ("noun", "2", "名词隐喻"),
}


def read(source: str | os.PathLike[str]) -> pd.DataFrame:
    """A file, a corpus by name (`sample`, `ccl2018`, `csr`), or one split of a corpus (`ccl2018:test`)."""
    named = {"sample": _sample, "ccl2018": _ccl2018, "csr": _csr}
    name, _, split = str(source).partition(":")
    if name in named and isinstance(source, str):
        with located(source):
            return select(named[name](), split) if split else named[name]()
    if not Path(source).expanduser().is_file():
        raise UserError(f"{source} is neither a file nor a corpus ({', '.join(named)})")
    return _read_file(Path(source).expanduser())


def available() -> str:
    """The name of the real corpus where it is present, and of the sample where it is not."""
    return "ccl2018" if CORPORA["ccl2018"].is_present() else "sample"


def select(corpus: pd.DataFrame, split: str) -> pd.DataFrame:
    """The rows of one split. Where there is no dev split, `dev` is the tenth of train that training holds out."""
    if split not in SPLITS:
        raise UserError(f"there is no split {split!r}; choose from {', '.join(SPLITS)}")
    rows = train_and_dev(corpus)[1] if split == "dev" else corpus[_splits(corpus) == split]
    return rows.reset_index(drop=True)


def train_and_dev(corpus: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to learn from, and the rows to choose the epoch on. Test rows are in neither.

    With no dev split, a tenth of each class is held out. It is chosen by a hash of the text, so that it depends on
    neither the seed nor the order of the rows, and copies of a sentence stay on one side.
    """
    splits = _splits(corpus)
    train, dev = corpus[splits == "train"], corpus[splits == "dev"]
    if dev.empty:
        held = set()
        for _, texts in train.groupby("label")["text"]:
            distinct = sorted(set(texts), key=digest)
            held.update(distinct[: max(1, round(len(distinct) / 10))] if len(distinct) > 1 else [])
        train, dev = train[~train["text"].isin(held)], train[train["text"].isin(held)]
    return train, dev


def labelled(corpus: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a label, with a warning about any that have none."""
    rows = corpus[corpus["label"].notna()] if "label" in corpus else corpus[:0]
    if rows.empty:
        raise UserError("none of the sentences has a label")
    if len(rows) < len(corpus):
        log.warning("%d of the %d sentences have no label and are left out.", len(corpus) - len(rows), len(corpus))
    return rows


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


def _splits(corpus: pd.DataFrame) -> pd.Series:
    return corpus["split"].fillna("train") if "split" in corpus else pd.Series("train", index=corpus.index)


def _read_file(path: Path) -> pd.DataFrame:
    rows = []
    with located(path):
        for place, record in read_records(path):
            with located(place):
                rows.append(_checked(record))
        if not rows:
            raise UserError("holds no sentences")
    return pd.DataFrame(rows, dtype=object)


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    if record.get("text") is None:
        raise UserError("has no text")
    check_text(record["text"])
    if "tree" in record and not isinstance(record["tree"], Tree):
        raise UserError("has a field named tree; rename it, as trees are read only from CoNLL-U")
    row = {"text": record["text"], "label": None, **record}
    row["label"] = _one_of(SPELLINGS, row["label"], "label")
    if "split" in row:
        row["split"] = _one_of({split: (split,) for split in SPLITS}, row["split"], "split")
    return row


def _one_of(spellings: dict[str, tuple[str, ...]], value: object, what: str) -> str | None:
    word = "" if value is None else plain(str(value)).removesuffix(".0")  # pandas writes 2 as 2.0
    for meaning, words in spellings.items():
        if word in words:
            return meaning
    if word:
        choices = ", ".join("/".join(words) for words in spellings.values())
        raise UserError(f"{value!r} is not a {what}; use {choices}")
    return None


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
