"""Treebanks as DataFrames: `text`, and `tree`, which is None for a sentence that has none."""

from dataclasses import replace

import pandas as pd

from sagelib.corpora.sources import Reader, texts_alone
from sagelib.corpora.splits import with_checked_split
from sagelib.errors import UserError
from sagelib.formats.exports import TREE_FIELDS
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Record
from sagelib.formats.records import Records, parsed_json
from sagelib.formats.text import MAX_CHARACTERS, MAX_PARAGRAPH, check_text
from sagelib.syntax.conllu import placed_sentences
from sagelib.syntax.tree import Tree, scheme_of


def _to_corpus(records: Records) -> pd.DataFrame:
    return pd.DataFrame([row for _, row in faultless(each(_checked, records))], dtype=object)


def _checked(record: Record) -> Record:
    check_text(text := record["text"], MAX_PARAGRAPH)
    tree = _tree(text, record["tree"]) if record.get("tree") else None
    return with_checked_split({"text": text} | record | {"tree": tree and replace(tree, scheme=scheme_of(tree))})


def _tree(text: str, cell: object) -> Tree:
    """Return the tree in a cell: as it came from CoNLL-U, or as JSON holds it."""
    if isinstance(cell, Tree):
        return cell
    fields = parsed_json(cell) if isinstance(cell, str) else cell
    for name in TREE_FIELDS:
        values, kind = fields.get(name) if isinstance(fields, dict) else None, int if name == "heads" else str
        if not (isinstance(values, list) and all(type(value) is kind for value in values)):
            raise UserError(f"a tree needs a list of {name}, of {'whole numbers' if kind is int else 'strings'}")
    return Tree(text, **{name: fields[name] for name in TREE_FIELDS})  # type: ignore[index]


def _texts_and_trees(records: Records) -> pd.DataFrame:
    """A tree that a treebank or a JSON file holds counts, even if no task is named."""

    def with_tree(record: Record) -> Record:
        cell = record.get("tree")
        is_ours = isinstance(cell, dict | str) and all(name in cell for name in TREE_FIELDS)
        return record | {"tree": _checked({"text": record["text"], "tree": cell})["tree"]} if is_ours else record

    return texts_alone(each(with_tree, records))


TEXTS = Reader(placed_sentences, to_corpus=_texts_and_trees)  # for no task
READER = Reader(placed_sentences, "syntax", ["tree"], to_corpus=_to_corpus, limit=MAX_CHARACTERS)
