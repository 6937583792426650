"""Predictions beside what a reader has made of them: corrected labels, categories and notes."""

import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.export import beside
from sagelib.metaphor import corpus
from sagelib.metaphor.scores import confusion, macro_f1
from sagelib.notes import Note, Notes


def reviewed(rows: pd.DataFrame, notes: Notes | None = None, corrections: Corrections | None = None) -> pd.DataFrame:
    """`rows` with `corrected_label`, `category` and `note`, which are empty where there is none.

    `label` stays as it is. By default they come from the files that the error browser writes.
    """
    right, noted = (corrections or corpus.corrections()).load(), (notes or Notes()).load()
    added = [(right.get(text, ""), *noted.get(text, Note())) for text in rows["text"]]
    table = pd.DataFrame(added, columns=["corrected_label", *Note._fields])
    return beside(rows.reset_index(drop=True), table).set_axis(rows.index)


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
