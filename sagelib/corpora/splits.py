"""Which rows of a corpus are for training, for choosing the epoch, and for the test.

Every command imports this package, and `doctor` must start even if pandas is broken, so pandas is imported late.
"""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from sagelib.errors import UserError
from sagelib.formats.layout import NAMES, listed, one_of, option
from sagelib.storage.files import digest

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

SPELLINGS = {
    "train": ("train", "training", "训练", "训练集", "訓練", "訓練集"),
    "dev": ("dev", "development", "val", "valid", "validation", "验证", "验证集", "开发集", "驗證", "驗證集", "開發集"),
    "test": ("test", "testing", "测试", "测试集", "測試", "測試集"),
}
SPLITS = tuple(SPELLINGS)


def select(corpus: pd.DataFrame, split: str) -> pd.DataFrame:
    """The rows of one split. Where there is no dev split, `dev` is the tenth of train that training holds out."""
    if split not in SPLITS:
        raise UserError(f"there is no split {split!r}; choose from {', '.join(SPLITS)}")
    rows = train_and_dev(corpus)[1] if split == "dev" else corpus[_splits(corpus) == split]
    return rows.reset_index(drop=True)


def train_and_dev(corpus: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to learn from, and the rows to choose the epoch on. Test rows are in neither.

    With no dev split, a tenth is held out, of each class if there are classes. It is chosen by a hash of the text, so
    that it depends on neither the seed nor the order of the rows, and copies of a sentence stay on one side.
    """
    splits = _splits(corpus)
    train, dev = corpus[splits == "train"], corpus[splits == "dev"]
    if dev.empty:
        held = set()
        classes = train["label"].map(str, na_action="ignore") if "label" in train else _splits(train)
        for _, texts in train["text"].groupby(classes):
            distinct = sorted(set(texts), key=digest)
            held.update(distinct[: max(1, round(len(distinct) / 10))] if len(distinct) > 1 else [])
        train, dev = train[~train["text"].isin(held)], train[train["text"].isin(held)]
    return train, dev


def training_rows(corpus: pd.DataFrame) -> pd.DataFrame:
    """The train rows and then the dev rows, each with its `split`."""
    import pandas as pd

    train, dev = train_and_dev(corpus)
    if train.empty:
        raise UserError("none of the sentences is in the train split")
    if dev.empty:
        raise UserError(f"too few sentences ({len(train)}) to hold some out for choosing the epoch; add more")
    return pd.concat([train.assign(split="train"), dev.assign(split="dev")], ignore_index=True)


def labelled(corpus: pd.DataFrame, column: str = "label", otherwise: str = "") -> pd.DataFrame:
    """The rows that have an answer in `column` or in `otherwise`, with a warning about any that have none."""
    rows = corpus[corpus.filter([column, *filter(None, [otherwise])]).notna().any(axis=1)]
    if rows.empty:
        others = [name for name in corpus if name not in (*NAMES, "tree")] if column != "metaphors" else []
        remedy = f"; if it is among {listed(others)}, name it with {option('label_column')}" if others else ""
        raise UserError(f"none of the sentences has a label, in a field named {' or '.join(NAMES[column])}{remedy}")
    if len(rows) < len(corpus):
        log.warning("%d of the %d sentences have no label and are left out.", len(corpus) - len(rows), len(corpus))
    return rows


def checked_split(value: object) -> str | None:
    return one_of(SPELLINGS, value, "split")


def _splits(corpus: pd.DataFrame) -> pd.Series:
    return corpus["split"].fillna("train") if "split" in corpus else corpus.assign(split="train")["split"]
