"""Public corpora share sentences. What is taken from one must not be what a model is scored on in another."""

from collections.abc import Iterable

import pandas as pd

from sagelib.storage.files import digest

SHARED_RUN = 8  # characters in a row, punctuation apart, that make one sentence a near copy of another


def without_near_copies(rows: pd.DataFrame, held_out: Iterable[str]) -> pd.DataFrame:
    taken = {run for text in held_out for run in _runs(text)}
    return rows[rows["text"].map(lambda text: taken.isdisjoint(_runs(text)))]


def in_hash_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Its first rows are a sample that does not depend on the seed."""
    return rows.sort_values("text", key=lambda texts: texts.map(digest))


def _runs(text: str) -> set[str]:
    bare = "".join(filter(str.isalnum, text))
    return {bare[start : start + SHARED_RUN] for start in range(max(1, len(bare) - SHARED_RUN + 1))}
