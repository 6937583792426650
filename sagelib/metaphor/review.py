"""Predictions beside what a reader has made of them: corrected labels, categories and notes."""

import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.export import beside
from sagelib.metaphor import METAPHOR, corpus
from sagelib.metaphor.scores import confusion, macro_f1
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees


def corrected(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a corpus with the labels that were corrected in the widgets, and the trees if it has trees.

    If its labels do not give a metaphor's kind, a correction to `verb` or `noun` counts as `metaphor`.
    """
    right = corpus.corrections().apply(rows)
    if set(rows["label"]) & {METAPHOR, "verb", "noun"} == {METAPHOR}:
        right["label"] = right["label"].mask(right["label"].isin(["verb", "noun"]), METAPHOR)
    return EditedTrees().apply(right) if "tree" in right else right


def reviewed(rows: pd.DataFrame, notes: Notes | None = None, corrections: Corrections | None = None) -> pd.DataFrame:
    """`rows` with `corrected_label`, `category` and `note`, which are empty where there is none.

    By default they come from the files that the error browser writes. Every column of `rows` stays as it is, so if one
    is named `note` already, the new one is `note (2)`.
    """
    right, noted = (corrections or corpus.corrections()).load(), (notes or Notes()).load()
    added = [(right.get(text, ""), *noted.get(text, Note())) for text in rows["text"]]
    table = pd.DataFrame(added, columns=["corrected_label", *Note._fields])
    return beside(rows.reset_index(drop=True), table).set_axis(rows.index)


def is_reviewed(rows: pd.DataFrame) -> pd.Series:
    """Return True for each row that has a corrected label, a category or a note from the error browser."""
    return reviewed(rows[["text"]]).drop(columns="text").ne("").any(axis=1)


def corrected_scores(rows: pd.DataFrame, corrections: Corrections | None = None) -> pd.DataFrame:
    """The accuracy and macro-F1 of some predictions, from 0 to 1, against the labels as given and as corrected."""
    table, right = {}, (corrections or corpus.corrections()).apply(rows)
    for name, labels in {"as given": rows["label"], "corrected": right["label"]}.items():
        known = labels.notna()
        counts = confusion(labels[known], rows["predicted"][known])
        table[name] = {
            "labels changed": int((known & (labels != rows["label"])).sum()),
            "accuracy": counts.trace() / counts.sum(),
            "macro_f1": macro_f1(counts),
        }
    return pd.DataFrame.from_dict(table, orient="index")
