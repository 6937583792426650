"""Which rows of a corpus are for training, for choosing the epoch, and for the test.

Every command imports this package, and `doctor` must start even if pandas is broken, so pandas is imported late.
"""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from sagelib.errors import UserError, excerpt
from sagelib.formats.layout import NAMES, Record, as_word, listed, one_of, option
from sagelib.formats.sentences import cut
from sagelib.formats.text import bare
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
IN_DEV = "in_dev"
FEW = 300  # sentences; a tenth of fewer says too little about which epoch is best
TENTH = f"{16**10 // 10:x}"  # a tenth of all the keys of texts sort before this


def select(corpus: pd.DataFrame, split: str) -> pd.DataFrame:
    """The rows of one split. Where there is no dev split, `dev` is the tenth of train that training holds out."""
    if split not in SPLITS:
        raise UserError(f"there is no split {split!r}; choose from {', '.join(SPLITS)}")
    rows = train_and_dev(corpus)[1] if split == "dev" else corpus[_splits(corpus) == split]
    return rows.reset_index(drop=True)


def train_and_dev(corpus: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to learn from, and the rows to choose the epoch on. A text of dev or test is never learned from.

    With no dev split, about a tenth is held out. It is chosen by a hash of each text alone, so it depends on neither
    the labels, the seed nor the other rows. A source may name these rows itself, in the column `in_dev`.
    """
    splits, keys = _splits(corpus), corpus["text"].map(text_key).astype(object)
    is_train, is_dev = (splits == "train") & ~keys.isin(keys[splits != "train"]), splits == "dev"
    if not is_train.any():  # dev may be a copy of all of train, to check that a model can overfit
        is_train = (splits == "train") & ~keys.isin(keys[splits == "test"])
    if not is_dev.any():
        named = corpus.reindex(columns=[IN_DEV])[IN_DEV].map(as_word).astype(object)
        is_held = (named == "true") | ((named != "false") & (keys < TENTH))
        held, distinct = set(keys[is_train & is_held]), sorted(set(keys[is_train]))
        if len(held) in (0, len(distinct)):  # by chance, in a very small corpus
            held = set(distinct[:1] if len(distinct) > 1 else [])
        is_train, is_dev = is_train & ~keys.isin(held), is_train & keys.isin(held)
    return corpus[is_train], corpus[is_dev]


def text_key(text: str) -> str:
    """Return a short hash, which is the same for copies of a sentence whatever their spaces."""
    return digest(bare(text))[:10]


def sentence_keys(text: str) -> frozenset[str]:
    """Return the key of each sentence in a text, by which it is known again whether or not it was cut."""
    return frozenset(text_key(sentence) for _, sentence in cut(text))


def training_rows(corpus: pd.DataFrame, keep_few: bool = False) -> pd.DataFrame:
    """Return the train rows and then the dev rows, each with its `split`.

    With `keep_few`, a small corpus gets no dev rows, unless it names enough itself. Nothing else is then held out.
    """
    import pandas as pd

    train, dev = train_and_dev(corpus)
    if copies := (_splits(corpus) != "test").sum() - len(train) - len(dev):
        log.info("Sentences that are also in dev or test are left out of training (%d).", copies)
    names_dev = IN_DEV in corpus or (_splits(corpus) == "dev").any()
    if needs_no_dev := keep_few and len(train) + len(dev) < FEW and not (names_dev and len(dev) >= FEW // 10):
        train, dev = train if names_dev else pd.concat([train, dev]).sort_index(), dev[:0]
    if train.empty:
        raise UserError("none of the sentences is in the train split" + ", but copies of test sentences" * bool(copies))
    if dev.empty and not needs_no_dev:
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


def with_checked_split(row: Record) -> Record:
    return row | {"split": one_of(SPELLINGS, row["split"], "split")} if "split" in row else row


def without_blank_splits(corpus: pd.DataFrame, answers: list[str], meaning: str | None) -> pd.DataFrame:
    """Give the blank splits this meaning. With none, refuse a labelled row that names no split where others do."""
    if meaning:
        split = one_of(SPELLINGS, meaning, f"split for {option('blank_split')}")
        return corpus.assign(split=corpus["split"].fillna(split) if "split" in corpus else split)
    if "split" in corpus and corpus["split"].notna().any():
        blank = corpus["text"][corpus["split"].isna() & corpus.filter(answers).notna().any(axis=1)]
        if len(blank):
            raise UserError(
                f"{len(blank)} of its {len(corpus)} rows have a label and no split, such as {excerpt(blank.iloc[0])}. "
                "Are they train, dev or test? Fill them in, or say so with --blank-split train "
                '(in Python, give `read` blank_split="train")'
            )
    return corpus


def _splits(corpus: pd.DataFrame) -> pd.Series:
    return corpus["split"].fillna("train") if "split" in corpus else corpus.assign(split="train")["split"]
