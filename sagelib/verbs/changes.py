"""Telling a user what further training did to a model that finds spans."""

from typing import Any

import pandas as pd

from sagelib.corpora.sources import Reader
from sagelib.corpora.splits import select
from sagelib.errors import excerpt
from sagelib.skeleton.model import TaskModel
from sagelib.skeleton.replay import spared

MOST = 100  # sentences of each kind, since both models read them
NAMED = 3  # sentences that are quoted


def what_changed(start: TaskModel, model: TaskModel, rows: pd.DataFrame, reader: Reader) -> str:
    """Compare the two models on the user's labelled sentences, and on their unlabelled ones or else the sample's."""
    column, rows = reader.answers[0], select(rows, "train")
    own, others = rows.dropna(subset=column)[:MOST], list(rows["text"][rows[column].isna()][:MOST])
    whose = "of your unlabelled sentences" if others else "other sentences, from the sample"
    texts = [*own["text"], *(others or spared(reader.read("sample")))]
    before, after = (list(map(_units, each.predict(texts)["predicted"])) for each in (start, model))
    right = list(map(_units, own[column]))
    wrong_before = [texts[n] for n, answer in enumerate(right) if before[n] != answer]
    wrong = [texts[n] for n, answer in enumerate(right) if after[n] != answer]
    changed = [texts[n] for n in range(len(own), len(texts)) if before[n] != after[n]]
    return (
        f"Of {len(own)} of your labelled sentences, it marked {len(own) - len(wrong_before)} exactly as you did, "
        f"and now marks {len(own) - len(wrong)} so.{_quoted('It still differs in', wrong)}\n"
        f"Of {len(texts) - len(own)} {whose}, its marks changed in {len(changed)}.{_quoted('Among them:', changed)}"
    )


def _units(finds: list[Any]) -> set[Any]:
    """Return each entity's span and type, or each metaphor's spans and kind."""
    return {find[:3] for find in finds}


def _quoted(lead: str, texts: list[str]) -> str:
    return f" {lead} {', '.join(map(excerpt, texts[:NAMED]))}." if texts else ""
