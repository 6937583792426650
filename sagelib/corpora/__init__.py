"""Corpora: the public ones, reading any source, and their splits. A corpus is a DataFrame with a `text` column."""

from sagelib.corpora.splits import labelled, select, train_and_dev, training_rows

__all__ = ["labelled", "select", "train_and_dev", "training_rows"]
