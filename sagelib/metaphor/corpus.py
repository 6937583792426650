"""Metaphor corpora as DataFrames: `text` and `label`, with `id`, `split`, `tree` and others where a source has them."""

from functools import partial
from typing import Any

import pandas as pd

from sagelib.corpora import public
from sagelib.corpora.corrections import Corrections
from sagelib.corpora.sources import Reader
from sagelib.corpora.splits import with_checked_split
from sagelib.errors import UserError
from sagelib.formats.annotation_tools import one_label
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Record, as_word, one_of, option
from sagelib.formats.records import Records, SourceFile
from sagelib.formats.text import MAX_CHARACTERS, MAX_PARAGRAPH, check_text
from sagelib.metaphor import METAPHOR
from sagelib.syntax.conllu import placed_sentences
from sagelib.syntax.parsers import with_trees
from sagelib.syntax.tree import Tree

__all__ = ["READER", "available", "corrections", "read", "with_trees"]

SPELLINGS = {
    "literal": ("literal", "0", "3", "非隐喻", "非隱喻"),  # CCL's files say 0, and its README says 3
    "verb": ("verb", "1", "动词隐喻", "動詞隱喻"),
    "noun": ("noun", "2", "名词隐喻", "名詞隱喻"),
    METAPHOR: (METAPHOR, "隐喻", "隱喻"),
}
REMEDY = ", or say what yours mean: --labels yes=metaphor,no=literal (in Python, labels=)"


def _records_of(file: SourceFile) -> Records:
    """With each label as the user says that it is meant."""
    meanings, seen = file.layout.meanings(), set()
    for meaning in meanings.values():
        one_of(SPELLINGS, meaning, f"meaning for {option('labels')}")

    def as_meant(record: Record) -> Record:
        seen.add(word := as_word(label := one_label(record.get("label"))))
        return record | {"label": meanings.get(word, label)}

    yield from (records := list(each(as_meant, file.records())))
    is_whole = not any(isinstance(record, UserError) for _, record in records)  # if not, its faults are said first
    is_ccl = file.ending == ".xml"  # whose numbers are known
    if is_whole and not is_ccl and "1" not in meanings and {"1"} <= seen <= {"", "0", "1"}:
        raise UserError(
            "has no labels but 0 and 1. Does 1 mean a metaphor of any kind, or a verb metaphor, as in ccl2018? "
            'Say so with --labels 1=metaphor or --labels 1=verb (in Python, give `read` labels="1=metaphor")'
        )


def _to_corpus(records: Records) -> pd.DataFrame:
    return pd.DataFrame([row for _, row in faultless(each(_checked, records))], dtype=object)


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    check_text(record["text"], MAX_PARAGRAPH)
    if not isinstance(record.get("tree"), Tree | None):
        raise UserError("has a field named tree; rename it, as trees are read only from CoNLL-U")
    row = {"text": record["text"], "label": None, **record}
    return with_checked_split(row | {"label": one_of(SPELLINGS, row["label"], "label", REMEDY)})


READER = Reader(placed_sentences, "metaphor", ["label"], _records_of, _to_corpus, limit=MAX_CHARACTERS)
read, corrections, available = READER.read, partial(Corrections, READER), partial(public.available, "ccl2018")
