"""Whether one model beats another, when both were trained with several seeds and scored on the same sentences."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sagelib import paths
from sagelib.errors import UserError
from sagelib.intervals import RESAMPLES, combined_interval
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.scores import macro_f1


def stored_probabilities(variant: str, ids: Iterable[str], folder: str | os.PathLike[str] | None = None) -> np.ndarray:
    """[seeds, sentences, 3] for these test sentences, from our runs on ccl2018 or from a folder of `compare`."""
    runs = Path(folder or paths.bundled("data") / "results" / "ccl2018", variant)
    if not (files := sorted(runs.glob("seed*.csv"), key=lambda file: int(file.stem.removeprefix("seed")))):
        raise UserError(f"{runs} holds no test predictions")
    ids = list(ids)
    return np.stack([pd.read_csv(file, dtype={"id": str}).set_index("id").loc[ids, PROBABILITIES] for file in files])


def mean_f1(gold: np.ndarray, answers: np.ndarray) -> float:
    """The mean over runs of macro-F1, in points. Classes are numbers: [sentences], and [seeds, sentences]."""
    k = len(LABELS)
    return 100 * float(
        np.mean([macro_f1(np.bincount(k * gold + run, minlength=k * k).reshape(k, k)) for run in answers])
    )


def resampled_gains(gold: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return by how much `a` beats `b` in each of many resamples of the sentences. Both get the same sentences.

    The seeds are held fixed. For an interval over seeds too, use `gain_interval`.
    """
    if a.shape != b.shape:
        raise UserError(f"both sides need the same seeds and sentences, and these have {a.shape} and {b.shape}")
    rng, gains = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        rows = rng.integers(len(gold), size=len(gold))
        gains.append(mean_f1(gold[rows], a[:, rows]) - mean_f1(gold[rows], b[:, rows]))
    return np.array(gains)


def gain_interval(gold: np.ndarray, a: np.ndarray, b: np.ndarray) -> list[float]:
    """A 95% interval over seeds and sentences for what `a` gains over `b`. Both are [seeds, sentences]."""
    over_sentences = np.percentile(resampled_gains(gold, a, b), [2.5, 97.5])
    by_seed = [mean_f1(gold, x[None]) - mean_f1(gold, y[None]) for x, y in zip(a, b, strict=True)]
    return combined_interval(by_seed, over_sentences)
