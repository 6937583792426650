"""Metaphor corpora as DataFrames: `text` and `label`, with `id`, `split`, `tree` and others where a source has them."""

import logging
import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.public import CORPORA
from sagelib.corpora.sources import Reader, without_label
from sagelib.corpora.splits import checked_split
from sagelib.errors import UserError
from sagelib.formats.annotation_tools import one_label
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Layout, Record, as_word, one_of, option, unused
from sagelib.formats.records import Records, SourceFile
from sagelib.formats.sentences import cut
from sagelib.formats.text import MAX_CHARACTERS, MAX_PARAGRAPH, check_text
from sagelib.metaphor import METAPHOR
from sagelib.syntax.parsers import Parser
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

SPELLINGS = {
    "literal": ("literal", "0", "3", "非隐喻", "非隱喻"),  # CCL's files say 0, and its README says 3
    "verb": ("verb", "1", "动词隐喻", "動詞隱喻"),
    "noun": ("noun", "2", "名词隐喻", "名詞隱喻"),
    METAPHOR: (METAPHOR, "隐喻", "隱喻"),
}
REMEDY = ", or say what yours mean: --labels yes=metaphor,no=literal (in Python, labels=)"


def read(source: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """Read sentences and their labels.

    Args:
        source: a file, a corpus by name (`sample`, `ccl2018`, `csr`), or one split of a corpus (`ccl2018:test`).
        layout: `text_column`, `label_column` and `sheet` say where to look in a file whose headers do not settle it.
            `sentences=True` cuts paragraphs and cells into sentences, and `wrapped=True` joins hard-wrapped lines.
            `encoding` names the file's, and `labels={"yes": "metaphor", "no": "literal"}` says what its labels mean.

    Returns:
        A row for each sentence, with `text`, `label` (None where there is none) and the source's other columns.
    """
    return READER.read(source, Layout(**layout)).corpus


def corrections(path: str | os.PathLike[str] = "corrections-metaphor.jsonl") -> Corrections:
    """The labels that were corrected in the error browser."""
    return Corrections(READER, "label", path)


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


def _records_of(file: SourceFile) -> Records:
    """With each label as the user says that it is meant."""
    meanings, seen = file.layout.meanings(), set()
    for meaning in meanings.values():
        one_of(SPELLINGS, meaning, f"meaning for {option('labels')}")

    def as_meant(record: Record) -> Record:
        if file.layout.unlabelled and not isinstance(record.get("tree"), Tree):
            return {unused(key, ["tree"]): value for key, value in record.items()}
        seen.add(word := as_word(label := one_label(record.get("label"))))
        return record | {"label": meanings.get(word, label)}

    yield from each(as_meant, file.records())
    if not meanings and {"1"} <= seen <= {"", "0", "1"}:
        log.warning(
            "%s: only the labels 0 and 1 occur, and 1 is read as verb. If it means a metaphor of either kind, add "
            '--labels 1=metaphor (in Python, labels="1=metaphor").',
            file.path,
        )


def _to_corpus(records: Records) -> pd.DataFrame:
    return pd.DataFrame([row for _, row in faultless(each(_checked, records))], dtype=object)


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    check_text(record["text"], MAX_PARAGRAPH)
    if "tree" in record and not isinstance(record["tree"], Tree):
        raise UserError("has a field named tree; rename it, as trees are read only from CoNLL-U")
    row = {"text": record["text"], "label": None, **record}
    row["label"] = one_of(SPELLINGS, row["label"], "label", REMEDY)
    if "split" in row:
        row["split"] = checked_split(row["split"])
    return row


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    sentences = cut(row["text"])
    for offset, text in sentences:
        yield offset, (without_label(row, "label") if len(sentences) > 1 else row) | {"text": text}


READER = Reader("metaphor", _records_of, _to_corpus, _divide, MAX_CHARACTERS)
